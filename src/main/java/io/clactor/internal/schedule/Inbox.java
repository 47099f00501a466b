package io.clactor.internal.schedule;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * What waits for a device's actor, and the way to wake it. It lies outside the actor, so a restart
 * loses nothing, and a busy actor is sent no message at all. Any thread may add to it.
 */
public final class Inbox {
  private static final int ASLEEP = 0;
  private static final int AWAKE = 1;
  private static final int PARKED = 2;

  final Backlog submitted;

  /** Steps to run on the actor, and tasks that were aborted or whose gates opened. */
  final Queue<Object> notices = new ConcurrentLinkedQueue<>();

  private final AtomicInteger state = new AtomicInteger(ASLEEP);
  private volatile Runnable alarm = () -> {};
  private volatile @Nullable Thread parked;

  Inbox(int mostMarks) {
    this.submitted = new Backlog(mostMarks);
  }

  /** Sets how to send the actor its wake-up message. */
  public void wakeWith(Runnable send) {
    alarm = send;
  }

  /** Runs a step on the actor. */
  public void post(Runnable step) {
    notices.add(step);
    wake();
  }

  /** Has the actor look again at a task that was aborted, or whose gates opened. */
  void recheck(Task task) {
    notices.add(task);
    wake();
  }

  void wake() {
    int now = state.get();
    if (now == PARKED) {
      LockSupport.unpark(parked);
    } else if (now == ASLEEP && state.compareAndSet(ASLEEP, AWAKE)) {
      alarm.run();
    }
  }

  boolean isEmpty() {
    return submitted.isEmpty() && notices.isEmpty();
  }

  boolean isAwake() {
    return state.get() != ASLEEP;
  }

  /** Lets the actor wait for a short time, or until something is added. */
  void park(long nanos) {
    parked = Thread.currentThread();
    state.set(PARKED);
    if (isEmpty()) {
      LockSupport.parkNanos(this, nanos);
    }
    state.set(AWAKE);
  }

  /**
   * Lets the actor go idle, and returns true, unless something has come that no message will
   * announce.
   */
  boolean sleep() {
    state.set(ASLEEP);
    return isEmpty() || !state.compareAndSet(ASLEEP, AWAKE);
  }
}
