package io.clactor.internal.schedule;

import io.clactor.command.Priority;
import io.clactor.internal.command.Order;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Notices when priorities or tenants compete, and then passes a task's priority on to what it waits
 * for. Only the actor calls it.
 */
final class Contention {
  /** How long the device's window stays short after tenants or priorities last competed. */
  private static final long RECENT_NANOS = 1_000_000_000;

  /** The priority and tenant of the newest task, and when they last differed from those before. */
  private @Nullable Tenant lastTenant;

  private Priority lastPriority = Priority.NORMAL;
  private long mixedAt;
  private boolean everMixed;

  /** Hears of the next task in the order of submission. */
  void submitted(Task task) {
    if (lastTenant != null && (task.tenant != lastTenant || task.priority != lastPriority)) {
      seen(task.submittedAt);
    }
    lastTenant = task.tenant;
    lastPriority = task.priority;
  }

  /** Says that tasks of several priorities or tenants are waiting now. */
  void seen(long now) {
    everMixed = true;
    mixedAt = now;
  }

  boolean isRecent(long now) {
    return everMixed && now - mixedAt < RECENT_NANOS;
  }

  /** Raises all that a task waits for to its priority, and releases again those that were ready. */
  void inherit(Task task, Deque<Task> released) {
    if (!everMixed) {
      return;
    }
    Deque<Task> raised = null;
    for (Task next = task; next != null; next = raised == null ? null : raised.poll()) {
      for (Task.Edge edge = next.in; edge != null; edge = edge.nextIn) {
        raised = raise(edge.from, task.priority, raised, released);
      }
      for (Order.Gate gate : next.order.gates()) {
        if (gate.stage() instanceof TaskFuture<?> awaited && awaited.task.station == task.station) {
          raised = raise(awaited.task, task.priority, raised, released);
        }
      }
    }
  }

  private static @Nullable Deque<Task> raise(
      Task task, Priority priority, @Nullable Deque<Task> raised, Deque<Task> released) {
    if (task.priority.compareTo(priority) >= 0 || task.phase == Task.Phase.DONE) {
      return raised;
    }
    task.priority = priority;
    if (task.phase == Task.Phase.READY) {
      released.add(task);
    }
    Deque<Task> more = raised == null ? new ArrayDeque<>() : raised;
    more.add(task);
    return more;
  }
}
