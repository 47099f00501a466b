package io.clactor.internal.schedule;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Tasks in the order in which they were added, linked through their own fields. Only the actor
 * changes it.
 */
final class TaskList {
  private @Nullable Task oldest;
  private @Nullable Task newest;

  @Nullable Task newest() {
    return newest;
  }

  void add(Task task) {
    task.older = newest;
    if (newest == null) {
      oldest = task;
    } else {
      newest.newer = task;
    }
    newest = task;
  }

  void remove(Task task) {
    if (task.older == null) {
      oldest = task.newer;
    } else {
      task.older.newer = task.newer;
    }
    if (task.newer == null) {
      newest = task.older;
    } else {
      task.newer.older = task.older;
    }
  }

  void clear() {
    oldest = newest = null;
  }

  /** A copy, oldest first. */
  List<Task> toList() {
    List<Task> all = new ArrayList<>();
    for (Task task = oldest; task != null; task = task.newer) {
      all.add(task);
    }
    return all;
  }
}
