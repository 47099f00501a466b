package io.clactor.cli;

/** Counts the time during which at least one activity is going on. Safe on any thread. */
final class BusyClock {
  private int active;
  private long nanos;

  synchronized void start() {
    if (active++ == 0) {
      nanos -= System.nanoTime();
    }
  }

  synchronized void stop() {
    if (--active == 0) {
      nanos += System.nanoTime();
    }
  }

  /** The total, once every activity has stopped. */
  synchronized double seconds() {
    return (double) nanos / 1e9;
  }
}
