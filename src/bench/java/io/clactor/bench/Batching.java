package io.clactor.bench;

import io.clactor.graph.Batcher;
import io.clactor.memory.ElementType;
import java.util.List;

/** Write-launch-read requests of 4 KiB, through a batcher with its default limits. */
final class Batching implements Workload {
  private static final Target TARGET =
      Target.speed(
          "batcher",
          "4 KiB requests through the batcher: throughput against blocking JOCL",
          8,
          Target.Where.GPU);
  private static final int BYTES = 4 << 10;

  @Override
  public List<Target> targets() {
    return List.of(TARGET);
  }

  @Override
  public void run(Rig rig) throws Exception {
    List<Payload> payloads = Payload.many(rig, rig.scale().of(1024), BYTES);
    JoclRequests jocl = rig.own(new JoclRequests(rig.jocl(), payloads));
    float by = rig.random().nextFloat();
    Batcher<float[], float[]> batcher =
        rig.own(
            Batcher.builder(
                    rig.subject().shifting().with("by", by),
                    "x",
                    ElementType.FLOAT,
                    "y",
                    ElementType.FLOAT)
                .start(rig.subject().device()));
    Contender batched =
        Contender.inFlight(
            "clactor",
            payloads.size(),
            slot -> {
              Payload payload = payloads.get(slot);
              return batcher
                  .submit(payload.input())
                  .thenAccept(result -> payload.accept(result, by));
            });
    List<Sample> samples =
        rig.interleave(
            Requests.verified(batched, payloads),
            Requests.verified(Contender.repeating("jocl", 1, jocl::next), payloads));
    rig.compare(TARGET, samples.get(0), samples.get(1));
  }
}
