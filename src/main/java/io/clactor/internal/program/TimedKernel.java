package io.clactor.internal.program;

import io.clactor.internal.driver.Driver;

/**
 * A kernel on one open device, with what the actor has learned of its speed. It keeps its program
 * alive.
 */
public final class TimedKernel {
  /** What a launch is taken to cost before one has been timed. */
  private static final long UNKNOWN_NANOS = 1_000_000;

  /** Up to this time, a launch costs about as much as an event of its own would. */
  public static final long BRIEF_NANOS = 50_000;

  /** How late a busy actor may notice that a launch has ended. */
  private static final long NOTICE_NANOS = 50_000;

  /**
   * After this many brief launches with different integer arguments, the arguments are taken not to
   * matter.
   */
  private static final int SHAPES_TO_TRUST = 8;

  final BuiltProgram program;
  public final Driver.Entry entry;

  private long nanos = -1;
  private long items;
  private int briefShape;
  private int briefShapes;

  TimedKernel(BuiltProgram program, Driver.Entry entry) {
    this.program = program;
    this.entry = entry;
  }

  /** The device time that a launch of this many work-items is likely to take. */
  public long estimate(long workItems) {
    return nanos < 0
        ? UNKNOWN_NANOS
        : workItems <= items
            ? nanos
            : (long) Math.min(1e12, (double) nanos * (double) workItems / (double) items);
  }

  /** Whether such a launch is known to be so brief that others can wait behind it. */
  public boolean isBrief(long workItems, int shape) {
    return briefShapes > 0
        && (shape == briefShape || briefShapes >= SHAPES_TO_TRUST)
        && estimate(workItems) < BRIEF_NANOS;
  }

  /**
   * Learns from a launch.
   *
   * @param share its part of the device's time, which overlap makes smaller
   * @param elapsed its time on its lane, which waiting makes longer
   */
  public void record(long workItems, int shape, long share, long elapsed) {
    nanos = Math.min(elapsed, nanos < 0 || workItems != items ? share : (3 * nanos + share) / 4);
    items = workItems;
    if (elapsed < BRIEF_NANOS + NOTICE_NANOS) {
      briefShapes +=
          briefShapes == 0 || (shape != briefShape && briefShapes < SHAPES_TO_TRUST) ? 1 : 0;
      briefShape = shape;
    } else if (share > 20 * BRIEF_NANOS) {
      briefShapes = 0;
    }
  }
}
