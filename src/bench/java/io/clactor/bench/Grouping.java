package io.clactor.bench;

import io.clactor.Device;
import io.clactor.RequestRunner;
import io.clactor.ScopeOptions;
import io.clactor.graph.DeviceGroup;
import io.clactor.graph.Graph;
import io.clactor.platform.DeviceType;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiFunction;

/** Graph calls on a group of the device and another, slower one, against the device alone. */
final class Grouping implements Workload {
  private static final Target TARGET =
      Target.speed(
          "group",
          "A GPU and a CPU in one group: throughput against the GPU alone",
          0.95,
          Target.Where.GPU);
  private static final int IN_FLIGHT = 64;

  @Override
  public List<Target> targets() {
    return List.of(TARGET);
  }

  @Override
  public void run(Rig rig) throws Exception {
    Device device = rig.subject().device();
    Optional<Device> cpu =
        rig.clactor().devices(DeviceType.CPU).stream()
            .filter(other -> !other.equals(device))
            .findFirst();
    if (cpu.isEmpty()) {
      rig.skip(TARGET, "it needs a second device, a CPU");
      return;
    }
    Spin spin = new Spin(64 * Subject.GROUP, rig.scale().of(4096));
    int[] seeds = rig.random().ints(spin.items()).toArray();
    int[][] results = new int[IN_FLIGHT][seeds.length];
    Graph graph = spin.graph(rig.subject()).with("x", seeds);
    graph.call(cpu.get()).join();
    long start = System.nanoTime();
    graph.call(cpu.get()).join();
    double cpuMillis = (double) (System.nanoTime() - start) / 1e6;

    DeviceGroup group = rig.own(DeviceGroup.of(List.of(device, cpu.get())));
    long before = cpu.get().stats().completed();
    BiFunction<String, RequestRunner, Contender> contender =
        (name, runner) ->
            Contender.inFlight(
                name,
                IN_FLIGHT,
                slot -> {
                  int i = ThreadLocalRandom.current().nextInt(seeds.length);
                  int expected = spin.expected(seeds[i], 1);
                  results[slot][i] = ~expected;
                  return runner
                      .request(ScopeOptions.defaults(), graph.with("y", results[slot])::call)
                      .thenRun(
                          () ->
                              Rig.check(
                                  results[slot][i] == expected, "a call gave a wrong result"));
                });
    List<Sample> samples =
        rig.interleave(contender.apply("group", group), contender.apply("alone", device));
    Arrays.stream(results).forEach(result -> spin.verify(seeds, 1, result));
    rig.report(
        TARGET,
        samples.get(1).micros() / samples.get(0).micros(),
        samples,
        String.format(
            Locale.ROOT,
            "%s takes %.1f ms a call and ran %d commands",
            cpu.get().info().name(),
            cpuMillis,
            cpu.get().stats().completed() - before));
  }
}
