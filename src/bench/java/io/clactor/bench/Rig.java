package io.clactor.bench;

import com.typesafe.config.ConfigFactory;
import io.clactor.Clactor;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.HdrHistogram.AtomicHistogram;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** What one workload runs on and reports to. Closing it closes what the workload {@link #own}s. */
final class Rig implements AutoCloseable {
  private final Clactor clactor;
  private final Subject subject;
  private final Jocl jocl;
  private final Scale scale;
  private final Consumer<Row> rows;
  private final Deque<AutoCloseable> owned = new ArrayDeque<>();
  private final SplittableRandom random = new SplittableRandom();

  Rig(Clactor clactor, Subject subject, Jocl jocl, Scale scale, Consumer<Row> rows) {
    this.clactor = clactor;
    this.subject = subject;
    this.jocl = jocl;
    this.scale = scale;
    this.rows = rows;
  }

  Clactor clactor() {
    return clactor;
  }

  /** The device under test, with default settings. */
  Subject subject() {
    return subject;
  }

  /** The same device in a Clactor of its own, with these settings. */
  Subject start(String settings) {
    Clactor other = own(Clactor.start(ConfigFactory.parseString("clactor { " + settings + " }")));
    return Subject.on(other.devices().get(clactor.devices().indexOf(subject.device())));
  }

  /** The same device through JOCL alone. */
  Jocl jocl() {
    return jocl;
  }

  Scale scale() {
    return scale;
  }

  SplittableRandom random() {
    return random;
  }

  float[] randomFloats(int length) {
    float[] values = new float[length];
    for (int i = 0; i < length; i++) {
      values[i] = random.nextFloat();
    }
    return values;
  }

  <T extends AutoCloseable> T own(T resource) {
    owned.push(resource);
    return resource;
  }

  ExecutorService threads(int count) {
    ExecutorService pool = Executors.newFixedThreadPool(count);
    owned.push(pool::shutdownNow);
    return pool;
  }

  List<Sample> interleave(Contender... contenders) throws Exception {
    return interleave(scale.rounds(), List.of(contenders));
  }

  /** Warms each contender up, then runs them in turn, each round starting with the next one. */
  List<Sample> interleave(int rounds, List<Contender> contenders) throws Exception {
    int count = contenders.size();
    List<Histogram> latencies = Stream.generate(Rig::histogram).limit(count).toList();
    double[][] nanos = new double[count][rounds];
    for (Contender contender : contenders) {
      contender.round().run(scale.warmUp().toNanos(), histogram());
    }
    for (int round = 0; round < rounds; round++) {
      for (int turn = 0; turn < count; turn++) {
        int i = (round + turn) % count;
        nanos[i][round] = contenders.get(i).round().run(scale.round().toNanos(), latencies.get(i));
      }
    }
    List<Sample> samples = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      Arrays.sort(nanos[i]);
      double median = (nanos[i][(rounds - 1) / 2] + nanos[i][rounds / 2]) / 2;
      Histogram histogram = latencies.get(i);
      samples.add(
          new Sample(
              contenders.get(i).name(),
              median / 1e3,
              micros(histogram, 50),
              micros(histogram, 99)));
    }
    return samples;
  }

  private static Histogram histogram() {
    return new AtomicHistogram(TimeUnit.HOURS.toNanos(1), 3);
  }

  private static @Nullable Double micros(Histogram histogram, double percentile) {
    return histogram.getTotalCount() == 0
        ? null
        : (double) histogram.getValueAtPercentile(percentile) / 1e3;
  }

  /** Reports a ratio of times or of speeds, whichever the target is about. */
  void compare(Target target, Sample ours, Sample baseline) {
    double time = ours.micros() / baseline.micros();
    report(target, target.atLeast() ? 1 / time : time, List.of(ours, baseline), "");
  }

  void report(Target target, double value, List<Sample> samples, String note) {
    check(Double.isFinite(value), "nothing was measured for " + target.name());
    Row.Verdict verdict = target.isMetBy(value) ? Row.Verdict.MET : Row.Verdict.MISSED;
    boolean applies = target.where().includes(subject.device().info().type());
    rows.accept(new Row(target, applies ? verdict : Row.Verdict.NO_TARGET, value, samples, note));
  }

  void skip(Target target, String why) {
    rows.accept(new Row(target, Row.Verdict.SKIPPED, null, List.of(), why));
  }

  static void check(boolean right, String otherwise) {
    if (!right) {
      throw new IllegalStateException(otherwise);
    }
  }

  @Override
  public void close() {
    while (!owned.isEmpty()) {
      try {
        owned.pop().close();
      } catch (Exception e) {
        throw new IllegalStateException("cannot clean up after the workload", e);
      }
    }
  }
}
