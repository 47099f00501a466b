package io.clactor.bench.http;

import io.clactor.command.DeviceStats;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * The outcome of one run at twice the capacity.
 *
 * @param capacity right answers a second with the service kept just busy
 * @param offeredSeconds how long the clients sent
 * @param seconds the time until the last response
 * @param early the peak in the first third of the run
 * @param late the peak in its last third
 */
record Report(
    String device,
    boolean batching,
    double capacity,
    double offeredSeconds,
    double seconds,
    Tally tally,
    long heapBefore,
    long heapAfter,
    Usage early,
    Usage late,
    DeviceStats before,
    DeviceStats after) {
  private static final long MIB = 1 << 20;

  /** The promises that the service broke. Pools may fill up to their bounds, hence the margins. */
  List<String> faults() {
    List<String> faults = new ArrayList<>();
    if (tally.wrong.sum() > 0) {
      faults.add(tally.wrong.sum() + " wrong responses; the first: " + tally.firstWrong.get());
    }
    if (tally.answered.getTotalCount() == 0) {
      faults.add("no request was answered");
    }
    if (heapAfter > heapBefore + 32 * MIB) {
      faults.add("the heap grew");
    }
    // The pool keeps the matrix that was replaced for a while. That one is not in use at the end.
    long margin = before.openBytes() + (early.deviceBytes() - before.openBytes()) / 2 + 16 * MIB;
    if (late.deviceBytes() > early.deviceBytes() + margin
        || Usage.bytesInUse(after) > Usage.bytesInUse(before)) {
      faults.add("device memory grew");
    }
    if (late.threads() > early.threads() + 4 + Runtime.getRuntime().availableProcessors() / 2) {
      faults.add("the number of threads grew");
    }
    if (after.liveBuffers() != 1
        || after.openBytes() != before.openBytes()
        || after.pendingCommands() != 0
        || after.leaks() != 0) {
      faults.add("more than the matrix is left on the device");
    }
    return faults;
  }

  /** Whether the run was the trial that it should be, which a busy machine can prevent. */
  boolean wasOverloaded() {
    return offered() >= 1.9 * capacity
        && tally.unavailable.sum() > 0
        && tally.disconnected.sum() > 0;
  }

  private double offered() {
    return (double) tally.sent.sum() / offeredSeconds;
  }

  String describe() {
    return String.format(
        Locale.ROOT,
        """
        %s, batching %s
          capacity       %.0f requests/s
          offered        %.0f requests/s (%.2f times that) for %.0f s
          answered       %.0f requests/s, p50 %.1f ms, p99 %.1f ms
          responses      %d right, %d 503, %d disconnected, %d wrong
          live heap      %d MiB before, %d MiB after
          device memory  %d MiB at most in the first third, %d MiB in the last
          threads        %d at most in the first third, %d in the last
          in the service %d requests at most in the first third, %d in the last
          live buffers   %d at the end, of %d MiB
        """,
        device,
        batching ? "on" : "off",
        capacity,
        offered(),
        offered() / capacity,
        offeredSeconds,
        (double) tally.answered.getTotalCount() / seconds,
        (double) tally.answered.getValueAtPercentile(50) / 1e3,
        (double) tally.answered.getValueAtPercentile(99) / 1e3,
        tally.answered.getTotalCount(),
        tally.unavailable.sum(),
        tally.disconnected.sum(),
        tally.wrong.sum(),
        heapBefore / MIB,
        heapAfter / MIB,
        early.deviceBytes() / MIB,
        late.deviceBytes() / MIB,
        early.threads(),
        late.threads(),
        early.requests(),
        late.requests(),
        after.liveBuffers(),
        after.openBytes() / MIB);
  }
}
