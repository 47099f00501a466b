package io.clactor.bench;

import java.util.List;

/** One tiny kernel at a time. */
final class RoundTrip implements Workload {
  private static final Target JOIN =
      Target.time(
          "round-trip", "Round trip with join: time against blocking JOCL", 1.7, Target.Where.GPU);
  private static final Target CONTINUATION =
      Target.time(
          "round-trip-continuation",
          "Round trip by continuation: time against plain",
          0.4,
          Target.Where.GPU);
  private static final Target JOIN_PLAIN =
      Target.time(
          "round-trip-plain", "Round trip with join: time against plain", 1, Target.Where.CPU);

  @Override
  public List<Target> targets() {
    return List.of(JOIN, CONTINUATION, JOIN_PLAIN);
  }

  @Override
  public void run(Rig rig) throws Exception {
    Counter counter = rig.own(new Counter(rig.subject()));
    JoclCounter jocl = rig.own(new JoclCounter(rig.jocl()));
    Plain plain = rig.own(new Plain(rig.jocl()));
    List<Sample> samples =
        rig.interleave(
            Contender.repeating("clactor", 1, () -> counter.launch().join()),
            Contender.repeating("jocl", 1, jocl::roundTrip),
            Contender.inFlight("clactor", 1, slot -> counter.launch()),
            Contender.inFlight("plain", 1, slot -> plain.launch()),
            Contender.repeating("plain", 1, () -> plain.launch().join()));
    counter.verify();
    jocl.verify();
    plain.verify();
    rig.compare(JOIN, samples.get(0), samples.get(1));
    rig.compare(CONTINUATION, samples.get(2), samples.get(3));
    rig.compare(JOIN_PLAIN, samples.get(0), samples.get(4));
  }
}
