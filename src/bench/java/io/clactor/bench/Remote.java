package io.clactor.bench;

import io.clactor.cluster.ModelCluster;
import io.clactor.graph.Graph;
import io.clactor.graph.Values;
import io.clactor.memory.ElementType;
import io.clactor.model.Model;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import scala.concurrent.ExecutionContext;

/**
 * A model and a device on another node, beside a bare Pekko ask that the same node echoes. The node
 * is a child JVM on loopback, without TLS.
 */
final class Remote implements Workload {
  private static final Target MODEL_CALL =
      Target.time(
          "remote-model-call",
          "Remote model call of 4 KiB: time against an echo plus the local call",
          1.3,
          Target.Where.GPU);
  private static final Target SMALL =
      Target.speed(
          "remote-model-small",
          "Remote model calls of 4 KiB, 1,024 in flight: throughput against an echo",
          0.7,
          Target.Where.GPU);
  private static final Target LARGE =
      Target.speed(
          "remote-model-large",
          "Remote model calls of 1 MiB, 16 in flight: throughput against an echo",
          0.7,
          Target.Where.GPU);
  private static final Target GRAPH_CALL =
      Target.time(
          "remote-graph-call",
          "Graph call of 4 KiB on a remote device: time against an echo plus the local call",
          2,
          Target.Where.GPU);

  private static final int ROW_BYTES = BenchNode.WIDTH * Float.BYTES;

  /**
   * Pekko drops a message of more than 256 KiB, so the echo takes 1 MiB in pieces. Five are the
   * fewest that fit, and nine are the fewest that each fit its 128 KiB buffer for reading TCP.
   */
  private static final List<Integer> LARGE_PIECES = List.of(5, 9);

  /** With more calls in flight, they would share batches and so leave a lone call's path cold. */
  private static final int WARMING_CALLS = 4;

  @Override
  public List<Target> targets() {
    return List.of(SMALL, LARGE, MODEL_CALL, GRAPH_CALL);
  }

  @Override
  public void run(Rig rig) {
    BenchNode node =
        rig.own(new BenchNode(rig.clactor().devices().indexOf(rig.subject().device())));
    Model local = rig.own(BenchNode.model(rig.subject()));
    BenchNode.Offers offers = node.await();
    Rig.check(
        offers.device().info().name().equals(rig.info().name()), "the node has another device");
    Model remote = ModelCluster.find(node.system, BenchNode.MODEL).join();
    Echo echo = new Echo("echo", offers.echo(), 1, ExecutionContext.fromExecutor(Runnable::run));
    // With cores to spare, it may pay to keep the next ask off the thread that reads the network.
    Echo pooled = new Echo("echo on a pool", offers.echo(), 1, node.system.executionContext());

    rig.compare(throughput(rig, SMALL, remote, List.of(echo, pooled), rig.scale().of(1024), 1));
    rig.compare(
        throughput(rig, LARGE, remote, LARGE_PIECES.stream().map(echo::in).toList(), 16, 256));

    List<Payload> payloads = Payload.many(rig, WARMING_CALLS, ROW_BYTES);
    Payload payload = payloads.get(0);
    rig.attempt(
        List.of(MODEL_CALL),
        () -> {
          compile(rig, i -> call(remote, payloads.get(i)));
          latency(rig, MODEL_CALL, echo, () -> await(remote, payload), () -> await(local, payload));
          payload.verify();
        });
    rig.attempt(
        List.of(GRAPH_CALL),
        () -> {
          Graph far = Subject.on(offers.device()).shifting();
          Graph near = rig.subject().shifting();
          compile(rig, i -> payloads.get(i).call(far, offers.device()));
          latency(
              rig,
              GRAPH_CALL,
              echo,
              () -> payload.call(far, offers.device()).join(),
              () -> payload.call(near, rig.subject().device()).join());
          payload.verify();
        });
  }

  /** Both JVMs compile a path only after some 20,000 calls, which one at a time would take long. */
  private static void compile(Rig rig, IntFunction<CompletableFuture<?>> call) {
    rig.rounds().warmed(Contender.inFlight("remote", WARMING_CALLS, call), 16);
  }

  private static Match throughput(
      Rig rig, Target target, Model model, List<Echo> echoes, int inFlight, int rows) {
    return new Match(
        target,
        Lazy.of(
            () -> {
              List<Payload> payloads = Payload.many(rig, inFlight, rows * ROW_BYTES);
              return warm(
                  rig,
                  Contender.inFlight("remote model", inFlight, i -> call(model, payloads.get(i)))
                      .checked(() -> payloads.forEach(Payload::verify)));
            }),
        Lazy.of(
            () ->
                rig.rounds()
                    .fastest(
                        echoes.stream()
                            .map(echo -> warm(rig, echo.inFlight(inFlight, rows * ROW_BYTES)))
                            .toList())));
  }

  /** The node is a new JVM, whose compiler this one cannot watch, so it gets a fixed time. */
  private static Contender warm(Rig rig, Contender contender) {
    return rig.rounds().warmed(contender, 5);
  }

  private static void latency(
      Rig rig, Target target, Echo echo, Contender.Operation remote, Contender.Operation local)
      throws Exception {
    byte[] bytes = new byte[ROW_BYTES];
    List<Sample> samples =
        rig.interleave(
            warm(rig, Contender.repeating("remote", 1, remote)),
            warm(rig, Contender.repeating("echo", 1, () -> echo.ask(bytes).join())),
            rig.rounds().untilCompiled(Contender.repeating("local", 1, local)));
    double baseline = samples.get(1).micros() + samples.get(2).micros();
    rig.report(target, samples.get(0).micros() / baseline, samples, "");
  }

  private static CompletableFuture<?> call(Model model, Payload payload) {
    return model
        .call(Map.of("x", payload.input()))
        .thenAccept(answer -> payload.accept(answer.array("y", ElementType.FLOAT), 1));
  }

  private static void await(Model model, Payload payload) {
    Values answer = model.call(Map.of("x", payload.input())).join();
    payload.accept(answer.array("y", ElementType.FLOAT), 1);
  }
}
