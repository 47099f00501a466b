package io.clactor.bench;

import java.util.List;

/** Many tiny kernels, submitted without waiting. */
final class Pipelined implements Workload {
  private static final Target JOCL =
      Target.time(
          "pipelined",
          "20,000 launches: time against JOCL with an event each",
          1.1,
          Target.Where.GPU);
  private static final Target PLAIN =
      Target.speed("pipelined-plain", "20,000 launches: speed against plain", 3, Target.Where.CPU);

  @Override
  public List<Target> targets() {
    return List.of(JOCL, PLAIN);
  }

  @Override
  public void run(Rig rig) throws Exception {
    int launches = rig.scale().of(20_000);
    Counter counter = rig.own(new Counter(rig.subject()));
    JoclCounter jocl = rig.own(new JoclCounter(rig.jocl()));
    Plain plain = rig.own(new Plain(rig.jocl()));
    List<Sample> samples =
        rig.interleave(
            Contender.repeating("clactor", launches, () -> counter.pipeline(launches)),
            Contender.repeating("jocl", launches, () -> jocl.pipeline(launches)),
            Contender.repeating("plain", launches, () -> plain.pipeline(launches)));
    counter.verify();
    jocl.verify();
    plain.verify();
    rig.compare(JOCL, samples.get(0), samples.get(1));
    rig.compare(PLAIN, samples.get(0), samples.get(2));
  }
}
