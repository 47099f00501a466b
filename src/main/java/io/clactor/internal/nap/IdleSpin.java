package io.clactor.internal.nap;

/**
 * How long the actor of an idle device stays awake. A thread that has slept wakes late and with
 * cold caches, which can triple the time of a small call. So while commands keep coming just after
 * it would have gone to sleep, it waits for them.
 */
public final class IdleSpin {
  private final long least;
  private final long most;
  private long nanos;

  /** It starts at {@code least}, and never changes unless {@code most} is more. */
  public IdleSpin(long least, long most) {
    this.least = least;
    this.most = most;
    this.nanos = least;
  }

  public long nanos() {
    return nanos;
  }

  /**
   * Hears that a command has come after so long a pause. One that the least spin covers changes
   * nothing, since it may only be the next step of a request.
   */
  public void paused(long pause) {
    if (pause > least) {
      nanos = pause <= most ? most : least;
    }
  }
}
