package io.clactor.bench;

import io.clactor.metrics.DeviceMeters;
import io.clactor.metrics.FlightEvents;
import io.clactor.metrics.Timeline;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;

/**
 * Pipelined launches with observation off, against a device that was never observed. Off means that
 * flight events are installed with no recording, and that meters and a timeline have come and gone.
 */
final class Observing implements Workload {
  private static final Target TARGET =
      Target.time(
          "metrics-off",
          "Launches with metrics off: time against a device that never had any",
          1.05,
          Target.Where.EVERYWHERE);

  @Override
  public List<Target> targets() {
    return List.of(TARGET);
  }

  @Override
  public void run(Rig rig) throws Exception {
    int launches = rig.scale().of(5_000);
    Subject observed = rig.start("");
    Counter off = rig.own(new Counter(observed));
    Counter never = rig.own(new Counter(rig.start("")));
    rig.own(FlightEvents.install(observed.device()));
    Timeline.start(observed.device()).close();
    Contender metered =
        Contender.repeating("with meters on", launches, () -> off.pipeline(launches));
    List<Sample> samples =
        rig.interleave(
            new Contender(
                metered.name(),
                (nanos, latencies) -> {
                  try (DeviceMeters meters = DeviceMeters.of(observed.device())) {
                    meters.bindTo(new SimpleMeterRegistry());
                    return metered.round().run(nanos, latencies);
                  }
                }),
            Contender.repeating("off", launches, () -> off.pipeline(launches)),
            Contender.repeating("never on", launches, () -> never.pipeline(launches)));
    off.verify();
    never.verify();
    rig.report(TARGET, samples.get(1).micros() / samples.get(2).micros(), samples, "");
  }
}
