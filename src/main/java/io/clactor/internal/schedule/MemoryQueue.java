package io.clactor.internal.schedule;

import io.clactor.internal.command.Access;
import io.clactor.internal.memory.Allocation;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reserves device memory for tasks strictly in the order of submission. Only the actor calls it.
 *
 * <p>That order is what rules out deadlock. When a task was submitted, the open handles fitted the
 * budget. All other reserved memory belongs to closed handles, whose tasks are earlier, have their
 * memory already, and so will end.
 */
final class MemoryQueue {
  private final Station station;
  private final Set<Task> waiting = new LinkedHashSet<>();
  private final Set<Allocation> needed = new HashSet<>();

  MemoryQueue(Station station) {
    this.station = station;
  }

  /** Reserves a task's memory and returns true, or keeps the task for {@link #grant}. */
  boolean request(Task task) {
    if (!needsMemory(task) || (waiting.isEmpty() && reserve(task))) {
      return true;
    }
    waiting.add(task);
    station.starved = true;
    return false;
  }

  /** The next waiting task, if its memory could now be reserved. */
  @Nullable Task grant() {
    if (waiting.isEmpty()) {
      return null;
    }
    Task first = waiting.iterator().next();
    if (!reserve(first)) {
      return null;
    }
    remove(first);
    return first;
  }

  void remove(Task task) {
    if (!waiting.isEmpty() && waiting.remove(task)) {
      station.starved = !waiting.isEmpty();
    }
  }

  private static boolean needsMemory(Task task) {
    for (Access access : task.order.work().accesses()) {
      if (access.resource() instanceof Allocation allocation && allocation.needsReservation()) {
        return true;
      }
    }
    return false;
  }

  private boolean reserve(Task task) {
    Batch batch = task.receipt instanceof Batch whole && !whole.reserved ? whole : null;
    for (Task member : batch == null ? new Task[] {task} : batch.tasks()) {
      for (Access access : member.order.work().accesses()) {
        if (access.resource() instanceof Allocation allocation) {
          needed.add(allocation);
        }
      }
    }
    boolean granted = station.heap.reserve(needed);
    needed.clear();
    if (batch != null) {
      batch.reserved = granted;
    }
    return granted;
  }
}
