package io.clactor.internal.schedule;

import io.clactor.error.ClactorException;
import io.clactor.error.DriverException;
import io.clactor.internal.command.Access;
import io.clactor.internal.command.Order;
import io.clactor.internal.command.Work;
import io.clactor.internal.memory.Allocation;
import io.clactor.internal.memory.View;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Gets a released task its kernel and its memory, bound and zeroed, on one open device. Only the
 * actor calls it.
 */
final class Preparer {
  /** {@code CL_MEM_OBJECT_ALLOCATION_FAILURE} and {@code CL_OUT_OF_RESOURCES}. */
  private static final Set<Integer> OUT_OF_MEMORY = Set.of(-4, -5);

  private final Station station;
  private final TaskGraph graph;
  private final Connection connection;
  private final Steps steps;

  /** Withdrawn when the dispatcher is given up. */
  private final Guard guard;

  Preparer(Station station, TaskGraph graph, Connection connection, Steps steps, Guard guard) {
    this.station = station;
    this.graph = graph;
    this.connection = connection;
    this.steps = steps;
    this.guard = guard;
  }

  /** Gets a task its kernel and memory. If it returns false, the task is no longer ready. */
  boolean prepare(Task task) {
    if (task.prepared) {
      return true;
    }
    try {
      if (!steps.findKernel(task)) {
        awaitBuild(task);
        return false;
      }
      boolean zeroing = false;
      for (Access access : task.order.work().accesses()) {
        if (access.resource() instanceof Allocation allocation
            && !allocation.isPinned()
            && access.start() < access.end()) {
          if (allocation.block == null) {
            connection.blocks.bind(allocation);
          }
          if (allocation.dirty && overwrites(task, access, allocation)) {
            allocation.dirty = false;
            task.zeroes = true;
          } else {
            zeroing |= graph.zeroBefore(task, allocation);
          }
        }
      }
      task.prepared = true;
      if (task.kind == Task.Kind.STEP && task.kernel != null && lacksSubBuffer(task)) {
        task.kind = Task.Kind.JOB;
      } else if (!zeroing) {
        return true;
      }
      graph.reconsider(task);
    } catch (ClactorException e) {
      if (!retries(task, e)) {
        graph.failed(task, Failures.of(task.order, e, false));
      }
    }
    return false;
  }

  /**
   * If more memory may cure the error, holds the task for a second try once the pool is empty, and
   * says so.
   */
  boolean retries(Task task, ClactorException error) {
    if (task.retried
        || !(error instanceof DriverException refused)
        || !OUT_OF_MEMORY.contains(refused.code())) {
      return false;
    }
    task.retried = true;
    graph.hold(task);
    connection.blocks.empty(
        () ->
            station.inbox.post(
                () -> {
                  if (!guard.isWithdrawn()) {
                    graph.unhold(task);
                  }
                }));
    return true;
  }

  /** Whether a task is known to write all of a new buffer before anything can read it. */
  private static boolean overwrites(Task task, Access access, Allocation allocation) {
    return access.mode() == Access.WRITES
        && access.end() - access.start() == allocation.bytes()
        && (task.order.work() instanceof Work.Copy || task.order.work() instanceof Work.Fill);
  }

  private static boolean lacksSubBuffer(Task task) {
    @Nullable Object[] args = Steps.launchOf(task).args();
    for (int i = 0; i < args.length; i++) {
      if (args[i] instanceof View view && Steps.lacksSubBuffer(task, i, view)) {
        return true;
      }
    }
    return false;
  }

  private void awaitBuild(Task task) {
    Order order = task.order;
    graph.hold(task);
    connection
        .programs
        .adopt(Steps.launchOf(task).kernel())
        .whenComplete(
            (program, error) -> {
              if (error == null) {
                station.inbox.post(() -> graph.unhold(task));
              } else {
                task.abort(Failures.of(order, error, false));
              }
            });
  }
}
