package io.clactor.internal.schedule;

import io.clactor.command.Priority;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Released tasks, in the order in which they should start: by priority, then by which tenant has
 * had least of its share, then oldest first. Only the actor calls it. A task leaves by changing its
 * phase or priority, and its entry is dropped when it is next seen.
 */
final class ReadyQueue {
  private static final int FIRST_SWEEP = 1024;
  private static final Comparator<Task> OLDEST_FIRST =
      Comparator.comparingLong(task -> task.sequence);

  /** The tasks of one tenant at one priority. */
  private static final class Flow {
    final Tenant tenant;
    final Priority priority;
    final PriorityQueue<Task> tasks = new PriorityQueue<>(OLDEST_FIRST);
    int sweepAt = FIRST_SWEEP;
    boolean idle = true;

    Flow(Tenant tenant, Priority priority) {
      this.tenant = tenant;
      this.priority = priority;
    }
  }

  private final Task.Kind kind;
  private final List<Flow> flows = new ArrayList<>();

  /**
   * How far the tenant that went last had been served. One that was idle starts here, with no
   * credit.
   */
  private double level;

  private boolean mixed;
  private int urgent;

  ReadyQueue(Task.Kind kind) {
    this.kind = kind;
  }

  void add(Task task) {
    Flow flow = flowOf(task);
    if (flow.idle) {
      flow.idle = false;
      task.tenant.served = Math.max(task.tenant.served, level);
    }
    if (flow.tasks.size() >= flow.sweepAt) {
      flow.tasks.removeIf(entry -> !belongs(entry, flow));
      flow.sweepAt = Math.max(FIRST_SWEEP, 2 * flow.tasks.size());
    }
    flow.tasks.add(task);
  }

  private Flow flowOf(Task task) {
    for (Flow flow : flows) {
      if (flow.tenant == task.tenant && flow.priority == task.priority) {
        return flow;
      }
    }
    flows.removeIf(flow -> flow.idle);
    Flow flow = new Flow(task.tenant, task.priority);
    flows.add(flow);
    return flow;
  }

  private boolean belongs(Task task, Flow flow) {
    return task.phase == Task.Phase.READY && task.priority == flow.priority && task.kind == kind;
  }

  /** The task that should go next. */
  @Nullable Task peek() {
    Flow best = null;
    mixed = false;
    urgent = 0;
    for (int i = 0; i < flows.size(); i++) {
      Flow flow = flows.get(i);
      while (!flow.tasks.isEmpty() && !belongs(flow.tasks.element(), flow)) {
        flow.tasks.remove();
      }
      flow.idle = flow.tasks.isEmpty();
      if (!flow.idle) {
        mixed |= best != null;
        urgent += flow.priority == Priority.HIGH ? 1 : 0;
        if (best == null
            || flow.priority.compareTo(best.priority) > 0
            || (flow.priority == best.priority && flow.tenant.served < best.tenant.served)) {
          best = flow;
        }
      }
    }
    if (best == null) {
      return null;
    }
    level = best.tenant.served;
    return best.tasks.peek();
  }

  /** Whether the last {@link #peek} chose between several priorities or tenants. */
  boolean isMixed() {
    return mixed;
  }

  /** Whether the last {@link #peek} found several tenants with high-priority tasks. */
  boolean hasUrgentRivals() {
    return urgent > 1;
  }
}
