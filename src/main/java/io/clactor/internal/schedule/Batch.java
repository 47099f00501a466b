package io.clactor.internal.schedule;

import io.clactor.command.Event;
import io.clactor.error.CancelledException;
import io.clactor.error.ClactorException;
import io.clactor.internal.command.Order;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The one future of commands that were submitted together. */
public final class Batch extends Outcome<List<Event>> implements Receipt {
  private enum State {
    WAITING,
    STARTED,
    CANCELLED
  }

  private final AtomicReference<State> state = new AtomicReference<>(State.WAITING);
  private final Task[] tasks;
  private final Event[] events;
  private final List<? extends CompletableFuture<Event>> each;
  private int remaining;
  private int firstFailed = Integer.MAX_VALUE;
  private @Nullable ClactorException failure;

  /** Whether its memory is reserved. Only the actor uses it. */
  boolean reserved;

  public Batch(Station station, List<Order> orders, Account account) {
    this(station, orders, account, List.of());
  }

  /**
   * @param each futures for the commands one by one, or none; they complete on the actor, so they
   *     are not for users
   */
  public Batch(
      Station station,
      List<Order> orders,
      Account account,
      List<? extends CompletableFuture<Event>> each) {
    super(station);
    this.each = each;
    tasks = new Task[orders.size()];
    events = new Event[tasks.length];
    remaining = tasks.length;
    for (int i = 0; i < tasks.length; i++) {
      tasks[i] = new Task(station, orders.get(i), account, this);
      tasks[i].index = i;
    }
    if (remaining == 0) {
      resolve(List.of());
      settle();
    }
  }

  public Task[] tasks() {
    return tasks;
  }

  /** Says that a command is about to start, unless the batch is cancelled. */
  boolean start() {
    return state.get() == State.STARTED || state.compareAndSet(State.WAITING, State.STARTED);
  }

  @Override
  protected boolean withdraw(CancelledException reason) {
    if (!state.compareAndSet(State.WAITING, State.CANCELLED)) {
      return false;
    }
    for (Task task : tasks) {
      task.abort(reason);
    }
    return true;
  }

  @Override
  public void succeeded(Task task, Event event) {
    if (!each.isEmpty()) {
      each.get(task.index).complete(event);
    }
    synchronized (this) {
      events[task.index] = event;
      countDown();
    }
  }

  @Override
  public void failed(Task task, ClactorException cause) {
    if (!each.isEmpty()) {
      task.station.threads.complete(() -> each.get(task.index).completeExceptionally(cause));
    }
    record(task, cause);
  }

  private synchronized void record(Task task, ClactorException cause) {
    // A command that started tells more than one that did not: the caller must know that it may
    // have run.
    if (failure == null
        || (cause.mayHaveRun() == failure.mayHaveRun()
            ? task.index < firstFailed
            : cause.mayHaveRun())) {
      firstFailed = task.index;
      failure = cause;
    }
    countDown();
  }

  private void countDown() {
    if (--remaining > 0) {
      return;
    }
    if (failure == null) {
      resolve(List.of(events));
    } else {
      reject(failure);
    }
  }
}
