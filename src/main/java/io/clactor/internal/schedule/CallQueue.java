package io.clactor.internal.schedule;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Runs calls that never throw on an executor, one at a time and in order. Adding and starting are
 * two steps, so that a caller can fix the order under a lock and use the executor outside it.
 */
final class CallQueue {
  private final Queue<Runnable> calls = new ConcurrentLinkedQueue<>();
  private final AtomicInteger started = new AtomicInteger();
  private final Executor executor;

  CallQueue(Executor executor) {
    this.executor = executor;
  }

  /** Gives a call its place. One {@link #start} must follow. */
  void add(Runnable call) {
    calls.add(call);
  }

  void start() {
    if (started.getAndIncrement() == 0) {
      executor.execute(this::drain);
    }
  }

  /** How many calls are started and not done. */
  int backlog() {
    return started.get();
  }

  private void drain() {
    do {
      calls.remove().run();
    } while (started.decrementAndGet() > 0);
  }
}
