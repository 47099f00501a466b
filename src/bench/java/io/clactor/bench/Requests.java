package io.clactor.bench;

import io.clactor.Device;
import io.clactor.graph.Graph;
import io.clactor.memory.ElementType;
import io.clactor.memory.HostBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Write-launch-read requests of 1 MiB. All contenders go through the same 64 payloads. */
final class Requests implements Workload {
  static final int IN_FLIGHT = 64;
  static final int BYTES = 1 << 20;
  private static final int THREADS = 8;

  private static final Target ARRAYS =
      Target.speed(
          "requests-arrays",
          "1 MiB requests on arrays: throughput against blocking JOCL",
          3,
          Target.Where.GPU);
  private static final Target ARRAYS_THREADS =
      Target.speed(
          "requests-arrays-8",
          "1 MiB requests on arrays: throughput against JOCL on 8 threads",
          1.2,
          Target.Where.GPU);
  private static final Target PINNED =
      Target.speed(
          "requests-pinned",
          "1 MiB requests on HostBuffers: throughput against blocking JOCL",
          8,
          Target.Where.GPU);

  @Override
  public List<Target> targets() {
    return List.of(ARRAYS, ARRAYS_THREADS, PINNED);
  }

  @Override
  public void run(Rig rig) throws Exception {
    Device device = rig.subject().device();
    Graph graph = rig.subject().shifting();
    List<Payload> payloads = Payload.many(rig, IN_FLIGHT, rig.scale().of(BYTES));
    List<Pinned> pinned =
        Payload.many(rig, IN_FLIGHT, rig.scale().of(BYTES)).stream()
            .map(payload -> Pinned.of(rig, payload))
            .toList();
    JoclRequests single = rig.own(new JoclRequests(rig.jocl(), payloads));
    int share = IN_FLIGHT / THREADS;
    List<JoclRequests> several =
        IntStream.range(0, THREADS)
            .mapToObj(
                t ->
                    rig.own(
                        new JoclRequests(rig.jocl(), payloads.subList(t * share, (t + 1) * share))))
            .toList();

    List<Sample> samples =
        rig.interleave(
            verified(
                Contender.inFlight(
                    "clactor", IN_FLIGHT, slot -> payloads.get(slot).call(graph, device)),
                payloads),
            Contender.inFlight("clactor", IN_FLIGHT, slot -> pinned.get(slot).call(graph, device)),
            verified(Contender.repeating("jocl", 1, single::next), payloads),
            verified(
                Contender.onThreads(
                    "jocl on 8 threads", rig.threads(THREADS), THREADS, t -> several.get(t).next()),
                payloads));
    pinned.forEach(Pinned::verify);
    rig.compare(ARRAYS, samples.get(0), samples.get(2));
    rig.compare(ARRAYS_THREADS, samples.get(0), samples.get(3));
    rig.compare(PINNED, samples.get(1), samples.get(2));
  }

  /** The contender, with the whole of each payload's last result checked after each round. */
  static Contender verified(Contender contender, List<Payload> payloads) {
    return new Contender(
        contender.name(),
        (nanos, latencies) -> {
          double each = contender.round().run(nanos, latencies);
          payloads.forEach(Payload::verify);
          return each;
        });
  }

  private record Pinned(Payload payload, HostBuffer<float[]> input, HostBuffer<float[]> output) {
    static Pinned of(Rig rig, Payload payload) {
      Supplier<HostBuffer<float[]>> buffer =
          () ->
              rig.own(
                  rig.subject()
                      .device()
                      .allocateHost(ElementType.FLOAT, payload.input().length)
                      .join());
      Pinned pinned = new Pinned(payload, buffer.get(), buffer.get());
      pinned.input.put(payload.input());
      return pinned;
    }

    CompletableFuture<?> call(Graph graph, Device device) {
      return graph
          .with("x", input)
          .with("by", payload.nextShift())
          .with("y", output)
          .call(device)
          .thenRun(this::spotCheck);
    }

    private void spotCheck() {
      int i = ThreadLocalRandom.current().nextInt(payload.input().length);
      payload.check(i, output.slice(i, 1).get(new float[1])[0]);
    }

    void verify() {
      output.get(payload.output());
      payload.verify();
    }
  }
}
