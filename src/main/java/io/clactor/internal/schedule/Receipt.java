package io.clactor.internal.schedule;

import io.clactor.command.Event;
import io.clactor.error.ClactorException;

/**
 * Where a task's outcome goes. Any thread may call it, the actor too, so it runs no user's code.
 */
public interface Receipt {
  void succeeded(Task task, Event event);

  void failed(Task task, ClactorException failure);
}
