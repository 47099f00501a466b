package io.clactor.bench;

import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** The heap that all threads allocate for a launch, by JMH's profiler. Public for JMH. */
public class HeapPerLaunch implements Workload {
  private static final Target TARGET =
      Target.limit(
          "heap-per-launch",
          "Heap allocated per launch, on all threads",
          1024,
          "bytes",
          Target.Where.EVERYWHERE);
  private static final int LAUNCHES = 1_000;

  /** JMH runs in this JVM, on the device that is open, and makes its own instance of this class. */
  private static final AtomicReference<@Nullable Counter> COUNTER = new AtomicReference<>();

  /** Makes and submits launches, and waits for the last. */
  @Benchmark
  @OperationsPerInvocation(LAUNCHES)
  public void launches() {
    Objects.requireNonNull(COUNTER.get()).pipeline(LAUNCHES);
  }

  @Override
  public List<Target> targets() {
    return List.of(TARGET);
  }

  @Override
  public void run(Rig rig) throws RunnerException {
    Counter counter = rig.own(new Counter(rig.subject()));
    COUNTER.set(counter);
    // JMH's lock keeps timings apart. This counts bytes.
    System.setProperty("jmh.ignoreLock", "true");
    RunResult result =
        new Runner(
                new OptionsBuilder()
                    .include(Pattern.quote(HeapPerLaunch.class.getName()))
                    .forks(0)
                    .warmupIterations(1)
                    .warmupTime(TimeValue.nanoseconds(rig.scale().warmUp().toNanos()))
                    .measurementIterations(rig.scale().fewRounds())
                    .measurementTime(TimeValue.nanoseconds(rig.scale().round().toNanos()))
                    .addProfiler(GCProfiler.class)
                    .shouldFailOnError(true)
                    .verbosity(VerboseMode.SILENT)
                    .build())
            .runSingle();
    counter.verify();
    double bytes =
        Objects.requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm")).getScore();
    rig.report(TARGET, bytes, List.of(), "");
  }
}
