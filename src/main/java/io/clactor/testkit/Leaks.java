package io.clactor.testkit;

import io.clactor.Device;
import io.clactor.command.DeviceStats;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Checks that work on a device, real or simulated, has left nothing behind. */
public final class Leaks {
  private static final Duration PATIENCE = Duration.ofSeconds(5);
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

  private Leaks() {}

  /**
   * Blocks until the device has no pending command and no live buffer.
   *
   * @throws AssertionError if that takes over 5 seconds, or a handle ever became unreachable while
   *     open
   */
  public static void assertNone(Device device) {
    assertAtMost(device, 0, 0, PATIENCE);
  }

  /**
   * As {@link #assertNone(Device)}, but allows some buffers to stay, such as resident data, and
   * waits for as long as you say.
   */
  public static void assertNone(Device device, long residentBuffers, Duration patience) {
    assertAtMost(device, residentBuffers, 0, patience);
  }

  /** As {@link #assertNone(Device)}, apart from what was there before. */
  static void assertNoneSince(Device device, long liveBefore, long leaksBefore) {
    assertAtMost(device, liveBefore, leaksBefore, PATIENCE);
  }

  private static void assertAtMost(Device device, long live, long leaks, Duration patience) {
    long deadline = System.nanoTime() + patience.toNanos();
    DeviceStats stats = device.stats();
    while (stats.pendingCommands() > 0 || stats.liveBuffers() > live || stats.leaks() > leaks) {
      if (stats.leaks() > leaks || System.nanoTime() - deadline >= 0) {
        throw new AssertionError(
            String.format(
                Locale.ROOT,
                "%s is left with live buffers: %d (%d allowed, %d bytes open), pending commands: %d, handles that became unreachable while open: %d. Close each buffer, or allocate it in a scope",
                device.info().name(),
                stats.liveBuffers(),
                live,
                stats.openBytes(),
                stats.pendingCommands(),
                stats.leaks() - leaks));
      }
      LockSupport.parkNanos(POLL_NANOS);
      stats = device.stats();
    }
  }
}
