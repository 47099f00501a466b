package io.clactor.bench.soak;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * What became of a workload's commands, and where the device departed from the model. For one
 * thread.
 */
public final class Tally {
  private static final int PROBLEMS_KEPT = 10;

  private final Map<String, Long> failures = new TreeMap<>();
  private final List<String> problems = new ArrayList<>();
  private long commands;
  private long bytesChecked;
  private long wrongBytes;
  private long wrongOutcomes;
  private long hungFutures;

  /** The commands that were submitted. */
  public long commands() {
    return commands;
  }

  /** How many commands failed, by the simple name of the exception. */
  public Map<String, Long> failures() {
    return Collections.unmodifiableMap(failures);
  }

  /** The bytes that were read back and compared with the model's. */
  public long bytesChecked() {
    return bytesChecked;
  }

  /** Those that differed. */
  public long wrongBytes() {
    return wrongBytes;
  }

  /** Commands that succeeded on spoiled bytes, or failed for no reason. */
  public long wrongOutcomes() {
    return wrongOutcomes;
  }

  /** Commands that got no outcome. */
  public long hungFutures() {
    return hungFutures;
  }

  /** The first few departures from the model, in words. Empty if there was none. */
  public List<String> problems() {
    return Collections.unmodifiableList(problems);
  }

  void submitted() {
    commands++;
  }

  void failed(Throwable failure) {
    failures.merge(failure.getClass().getSimpleName(), 1L, Long::sum);
  }

  void checked(int bytes, int wrong, Supplier<String> where) {
    bytesChecked += bytes;
    wrongBytes += wrong;
    if (wrong > 0) {
      problem(where.get() + " read " + wrong + " wrong bytes");
    }
  }

  void wrongOutcome(String what) {
    wrongOutcomes++;
    problem(what);
  }

  void hung(String where) {
    hungFutures++;
    problem(where + " got no outcome");
  }

  private void problem(String what) {
    if (problems.size() < PROBLEMS_KEPT) {
      problems.add(what);
    }
  }
}
