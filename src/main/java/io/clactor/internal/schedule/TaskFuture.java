package io.clactor.internal.schedule;

import io.clactor.command.Event;
import io.clactor.error.CancelledException;
import io.clactor.error.ClactorException;
import io.clactor.internal.command.Order;
import java.util.function.Function;

/** The future of one command. */
public class TaskFuture<T> extends Outcome<T> implements Receipt {
  public final Task task;
  private final Function<Event, T> result;

  @SuppressWarnings("this-escape") // The task is not admitted yet.
  public TaskFuture(Station station, Order order, Account account, Function<Event, T> result) {
    super(station);
    this.result = result;
    this.task = new Task(station, order, account, this);
  }

  @Override
  public void succeeded(Task ended, Event event) {
    resolve(result.apply(event));
  }

  @Override
  public void failed(Task ended, ClactorException failure) {
    reject(failure);
  }

  @Override
  protected final boolean withdraw(CancelledException reason) {
    return task.abort(reason);
  }
}
