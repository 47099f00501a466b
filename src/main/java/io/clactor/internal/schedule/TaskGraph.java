package io.clactor.internal.schedule;

import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.error.ClactorException;
import io.clactor.error.SpoiledException;
import io.clactor.internal.command.Access;
import io.clactor.internal.command.Order;
import io.clactor.internal.command.Work;
import io.clactor.internal.memory.Allocation;
import io.clactor.internal.memory.View;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The tasks that have no outcome yet, with their dependencies. Only the actor calls it.
 *
 * <p>A step is released when its predecessors are on the device, which keeps their order from there
 * on. Any other task is released when they have ended.
 *
 * <p>A task that fails before it starts has its outcome at once, but stays as a ghost until its
 * predecessors have ended: later tasks depend on them only through it. Its failure spreads along
 * the edges that carry data, and stays in the ledgers for readers that are yet to be submitted.
 */
final class TaskGraph implements Ledger.Edges {
  final Contention contention = new Contention();

  private final Station station;
  private final boolean tracking;
  private final Hazards hazards;
  private final MemoryQueue memory;
  private final Deque<Task> released = new ArrayDeque<>();
  private final Deque<Task> pending = new ArrayDeque<>();
  private final TaskList all = new TaskList();
  private @Nullable Task barrier;
  private long sequence;
  private int ghosts;

  TaskGraph(Station station, boolean tracking) {
    this.station = station;
    this.tracking = tracking;
    this.hazards = new Hazards(station, this);
    this.memory = new MemoryQueue(station);
  }

  boolean isEmpty() {
    return all.newest() == null;
  }

  /** Adds the next task in the order of submission. */
  void submit(Task task) {
    ClactorException failure = task.abortion();
    if (failure == null && (failure = obstacle(task)) != null) {
      task.abortQuietly(failure);
    }
    if (failure != null) {
      hazards.spoil(task, false, Objects.requireNonNull(task.abortion()));
      task.release(task.order);
      retire(task);
      return;
    }
    contention.submitted(task);
    task.kind = Steps.kindOf(task.order.work());
    hazards.fence(task);
    Task previous = all.newest();
    append(task);
    hazards.enter(task);
    followQueue(task, previous);
    contention.inherit(task, released);
    task.holds += memory.request(task) ? 0 : 1;
    check(task);
  }

  private @Nullable ClactorException obstacle(Task task) {
    for (Access access : task.order.work().accesses()) {
      if (access.source() instanceof View view && view.allocation().loss() != null) {
        return Objects.requireNonNull(view.allocation().loss()).refuse(task.order.toString(), view);
      }
    }
    ClactorException first = hazards.spoiler(task);
    return first == null ? null : new SpoiledException(task.order.toString(), first);
  }

  private void followQueue(Task task, @Nullable Task previous) {
    if (task.order.work() instanceof Work.Marker marker) {
      for (Task earlier = previous; earlier != null; earlier = earlier.older) {
        connect(earlier, task, false, true);
        if (earlier.order.work() instanceof Work.Marker) {
          break;
        }
      }
      if (marker.type() == CommandType.BARRIER) {
        barrier = task;
      }
    } else if (!station.settings.outOfOrder && previous != null) {
      // The scheduler's own tasks stand in the list too, and wait for nothing.
      for (Task earlier = previous;
          earlier != null;
          earlier = earlier.receipt == null ? earlier.older : null) {
        connect(earlier, task, false, false);
      }
    } else if (barrier != null) {
      connect(barrier, task, false, true);
    }
  }

  private void append(Task task) {
    task.phase = Task.Phase.WAITING;
    if (task.receipt != null) {
      task.sequence = ++sequence;
    }
    all.add(task);
  }

  @Override
  public Task join(Task owner) {
    Task join = new Task(owner, Task.BLANK);
    append(join);
    // It is checked once the ledger has given it its edges.
    pending.add(join);
    return join;
  }

  @Override
  public void add(Task from, Task to, boolean carriesData, boolean needsEnd) {
    if (tracking) {
      connect(from, to, carriesData, needsEnd);
    }
  }

  private static void connect(Task from, Task to, boolean carriesData, boolean needsEnd) {
    if (from == to || from.phase == Task.Phase.DONE) {
      return;
    }
    Task.Edge edge = from.out;
    if (edge == null || edge.to != to) {
      edge = new Task.Edge(from, to);
      from.out = edge;
      to.in = edge;
      to.unfinished++;
      edge.met = from.phase == Task.Phase.ISSUED;
      to.unmet += edge.met ? 0 : 1;
    }
    edge.carriesData |= carriesData;
    edge.needsEnd |= needsEnd;
    if (needsEnd && edge.met) {
      edge.met = false;
      to.unmet++;
    }
  }

  void apply(MarkChanges changes) {
    try {
      // Earlier failures must have left their marks, even those whose notices are yet to come.
      pending.addAll(changes.overwritten(hazards::ledgerOf));
      drain();
    } finally {
      changes.apply(hazards::ledgerOf);
    }
  }

  /** The next task that waits for nothing in the graph. It may have been given before. */
  @Nullable Task nextReleased() {
    for (Task granted = memory.grant(); granted != null; granted = memory.grant()) {
      unhold(granted);
    }
    drain();
    Task task;
    do {
      task = released.poll();
    } while (task != null && task.phase != Task.Phase.READY);
    return task;
  }

  /** Looks again at a task that another thread has aborted or whose gates have opened. */
  void check(Task task) {
    switch (task.phase) {
      case WAITING, READY, PARKED -> {
        ClactorException failure = task.abortion();
        if (failure != null) {
          drop(task, failure);
        } else if (task.phase == Task.Phase.WAITING
            && task.holds == 0
            && !task.isGated()
            && (task.kind == Task.Kind.STEP ? task.unmet : task.unfinished) == 0) {
          task.phase = Task.Phase.READY;
          released.add(task);
        }
      }
      case GHOST -> {
        if (task.unfinished == 0) {
          station.ghosts = --ghosts;
          end(task);
        }
      }
      default -> {}
    }
  }

  /**
   * Works through the tasks that others' ends have affected, without recursion: a chain can be very
   * long.
   */
  void drain() {
    for (Task task = pending.poll(); task != null; task = pending.poll()) {
      check(task);
    }
  }

  /** Takes back a released task until {@link #unhold}. */
  void hold(Task task) {
    task.phase = Task.Phase.WAITING;
    task.holds++;
  }

  void unhold(Task task) {
    task.holds--;
    check(task);
  }

  /** Takes back a released task that may have new reasons to wait. */
  void reconsider(Task task) {
    task.phase = Task.Phase.WAITING;
    check(task);
  }

  /**
   * Makes a released task wait for the zeroing of an allocation, starting that if it is due, and
   * says whether there is one.
   */
  boolean zeroBefore(Task task, Allocation allocation) {
    Ledger ledger = hazards.ledgerOf(allocation);
    if (allocation.dirty) {
      allocation.dirty = false;
      Task fill = new Task(task, new Order(new Work.Zero(allocation)));
      fill.retained = allocation.retain();
      fill.kind = Task.Kind.STEP;
      fill.prepared = true;
      fill.zeroes = true;
      append(fill);
      ledger.users++;
      ledger.zeroing = fill;
      check(fill);
    }
    Task zeroing = ledger.zeroing;
    if (zeroing == null || zeroing.phase == Task.Phase.DONE) {
      ledger.zeroing = null;
      return false;
    }
    connect(zeroing, task, true, false);
    return true;
  }

  /** A step is on the device. */
  void issued(Task task) {
    task.phase = Task.Phase.ISSUED;
    for (Task.Edge edge = task.out; edge != null; edge = edge.nextOut) {
      if (!edge.needsEnd && !edge.met) {
        edge.met = true;
        edge.to.unmet--;
        check(edge.to);
      }
    }
  }

  /** A started task has succeeded. */
  void succeeded(Task task, Event event) {
    if (task.order.work() instanceof Work.Copy copy
        && copy.from().isOnDevice() != copy.to().isOnDevice()) {
      (copy.to().isOnDevice() ? station.counters.bytesWritten : station.counters.bytesRead)
          .addAndGet(copy.bytes());
    }
    task.release(task.order);
    task.succeed(event);
    end(task);
  }

  /** Fails a task, whether it has started or not. Nothing of it may still be running. */
  void failed(Task task, ClactorException failure) {
    if (task.hasStarted()) {
      Order order = task.order;
      drop(task, failure);
      task.fail(order, failure);
    } else {
      task.abortQuietly(failure);
      check(task);
    }
  }

  private void drop(Task task, ClactorException failure) {
    spoil(task, failure);
    ClactorException first = Failures.firstOf(failure);
    boolean zeroing = task.order.work() instanceof Work.Zero;
    for (Task.Edge edge = task.out; edge != null; edge = edge.nextOut) {
      if (edge.carriesData && edge.to.abortion() == null) {
        edge.to.abortQuietly(
            zeroing ? failure : new SpoiledException(edge.to.order.toString(), first));
        pending.add(edge.to);
      }
    }
    memory.remove(task);
    task.release(task.order);
    task.phase = Task.Phase.GHOST;
    station.ghosts = ++ghosts;
    pending.add(task);
  }

  private void spoil(Task task, ClactorException failure) {
    if (task.zeroes) {
      for (Access access : task.order.work().accesses()) {
        if (access.has(Access.WRITES) && access.resource() instanceof Allocation allocation) {
          allocation.dirty = true;
        }
      }
    }
    if (task.receipt != null) {
      hazards.spoil(task, true, failure);
    }
  }

  private void end(Task task) {
    for (Task.Edge edge = task.out; edge != null; edge = edge.nextOut) {
      edge.to.unfinished--;
      edge.to.unmet -= edge.met ? 0 : 1;
      edge.met = true;
      pending.add(edge.to);
    }
    all.remove(task);
    if (barrier == task) {
      barrier = null;
    }
    Order order = task.order;
    retire(task);
    hazards.leave(order);
  }

  private static void retire(Task task) {
    task.phase = Task.Phase.DONE;
    task.order = Task.BLANK;
    task.in = task.out = null;
    task.older = task.newer = null;
    task.run = null;
    task.kernel = null;
  }

  /**
   * A started task that has left the graph, and needs its outcome once nothing of it can still run.
   */
  record Orphan(Task task, Order order, ClactorException failure) {}

  /**
   * Fails every task, trusting nothing but the list of them, and returns those that had started.
   */
  List<Orphan> clear(Function<Task, ClactorException> failures) {
    List<Task> tasks = all.toList();
    List<Orphan> orphans = new ArrayList<>();
    List<Order> orders = new ArrayList<>();
    for (Task task : tasks) {
      ClactorException failure = task.abortion() != null ? task.abortion() : failures.apply(task);
      if (task.phase != Task.Phase.GHOST) {
        spoil(task, failure);
      }
      memory.remove(task);
      if (task.hasStarted()) {
        orphans.add(new Orphan(task, task.order, failure));
      } else {
        task.release(task.order);
        task.abortQuietly(failure);
      }
      orders.add(task.order);
    }
    tasks.forEach(TaskGraph::retire);
    orders.forEach(hazards::leave);
    all.clear();
    barrier = null;
    released.clear();
    pending.clear();
    station.ghosts = ghosts = 0;
    return orphans;
  }

  /** The tasks, oldest first. Another thread may ask while the actor is stuck in the driver. */
  List<Task> tasks() {
    return all.toList();
  }
}
