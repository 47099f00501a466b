package io.clactor.internal.nap;

/**
 * Chooses how a polling actor waits for the device. Each poll costs CPU time and each nap adds to
 * the latency, so it naps until shortly before the next run should end, and spins from there.
 */
public final class Naps {
  /** A nap overshoots by about a hundred microseconds. */
  private static final long MARGIN_NANOS = 200_000;

  /**
   * The part of a run's time by which it may end early or late without a nap getting in the way.
   */
  private static final int JITTER = 64;

  private static final long LONGEST_MARGIN_NANOS = 2_000_000;

  /** In the rest of a wider margin it takes short naps, which are nothing beside so long a run. */
  private static final long LONGEST_SPIN_NANOS = 400_000;

  private static final long LONGEST_BLIND_NAP_NANOS = 1_000_000;
  private static final long LONGEST_NAP_NANOS = 5_000_000;

  /** The next part of a large transfer is due so soon that a nap would leave the bus idle. */
  private static final long LONGEST_TRANSFER_SPIN_NANOS = 3_000_000;

  /** How long it stays awake for more submissions even if the device will be busy for long. */
  private static final long SHORTEST_SPIN_NANOS = 20_000;

  private Naps() {}

  /** How long before and after a run's expected end the actor watches closely. */
  private static long margin(long idle) {
    return Math.min(LONGEST_MARGIN_NANOS, MARGIN_NANOS + idle / JITTER);
  }

  /** How long before and after a run's expected end the actor spins. */
  public static long spinMargin(long idle) {
    return Math.min(LONGEST_SPIN_NANOS, margin(idle));
  }

  /**
   * The nanoseconds to nap for, or 0 to spin.
   *
   * @param idle the time since the actor last had something to do
   * @param spin the setting, or 0 if kernels need the actor's core
   * @param left the time until the next expected end, which is negative once that has passed
   * @param blind whether some run's end cannot be foreseen
   * @param transfers the expected time of the transfers on the device
   */
  public static long length(long idle, long spin, long left, boolean blind, long transfers) {
    long margin = margin(idle);
    boolean farOff = !blind && left > 4 * margin;
    if (idle < (farOff ? Math.min(spin, SHORTEST_SPIN_NANOS) : spin)
        || (spin > 0 && Math.abs(left) <= spinMargin(idle))
        || (spin > 0 && idle < Math.min(LONGEST_TRANSFER_SPIN_NANOS, transfers))) {
      return 0;
    } else if (spin > 0 && Math.abs(left) <= margin) {
      return MARGIN_NANOS;
    }
    // Naps stay short against the time so far, in case this run is much quicker than the last.
    long nap =
        blind || left < 0
            ? Math.min(LONGEST_BLIND_NAP_NANOS, idle / 16)
            : Math.min(LONGEST_NAP_NANOS, Math.max(MARGIN_NANOS, idle / 2));
    return Math.max(1, left > margin ? Math.min(nap, left - margin) : nap);
  }
}
