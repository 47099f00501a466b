package io.clactor.internal.schedule;

import java.util.ArrayList;
import java.util.List;

/**
 * A list of tasks that drops those that are done, often enough to stay short. Only the actor calls
 * it.
 */
final class Users {
  private static final int FIRST_PRUNE = 16;

  private final List<Task> tasks = new ArrayList<>(4);
  private int pruneAt = FIRST_PRUNE;

  void add(Task task) {
    if (tasks.size() >= pruneAt) {
      pruneAt = Math.max(FIRST_PRUNE, 2 * pending().size());
    }
    tasks.add(task);
  }

  /** The tasks that are not done, as a list that the caller may change. */
  List<Task> pending() {
    tasks.removeIf(task -> task.phase == Task.Phase.DONE);
    return tasks;
  }
}
