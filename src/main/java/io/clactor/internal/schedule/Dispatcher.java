package io.clactor.internal.schedule;

import io.clactor.error.CancelledException;
import io.clactor.error.ClactorException;
import io.clactor.internal.command.Work;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Starts released tasks on one open device, and reports their ends to the graph. Only the actor
 * calls it.
 */
final class Dispatcher implements Completions.Sink {
  /** The most steps that share an event. */
  private static final int LONGEST_RUN = 32;

  /** A step on a lane with this much to do gets an event of its own. */
  private static final long LONGEST_RUN_NANOS = 2_000_000;

  /** How many steps to start before looking at the device and the inbox again. */
  private static final int ROUND = 2;

  final Lanes lanes;
  final Completions completions;
  final Jobs jobs;

  private final TaskGraph graph;
  private final Connection connection;
  private final Steps steps;
  private final Preparer preparer;
  private final RangeTurns turns;
  private final ReadyQueue ready = new ReadyQueue(Task.Kind.STEP);

  /** The step that the open run is waiting for. */
  private @Nullable Task follower;

  Dispatcher(Station station, TaskGraph graph, Connection connection) {

    this.graph = graph;
    this.connection = connection;
    this.steps = new Steps(connection);
    this.turns = new RangeTurns(connection.driver);
    this.lanes = new Lanes(station, connection);
    this.completions = new Completions(station, connection, lanes, this);
    this.jobs = new Jobs(station, graph, connection, ready);
    this.preparer = new Preparer(station, graph, connection, steps, jobs.guard);
  }

  /** Starts some tasks, and says whether it did anything. */
  boolean dispatch() {
    boolean worked = route();
    for (int round = 0; round < ROUND || follower != null; round++) {
      Task task =
          follower != null && follower.phase == Task.Phase.READY && follower.kind == Task.Kind.STEP
              ? follower
              : ready.peek();
      follower = null;
      if (task == null || !advance(task)) {
        break;
      }
      worked = true;
      route();
    }
    lanes.closeRun();
    return worked;
  }

  private boolean route() {
    boolean worked = false;
    while (true) {
      Task task = graph.nextReleased();
      if (task == null) {
        Task job = jobs.next();
        if (job == null) {
          return worked;
        } else if (preparer.prepare(job) && start(job)) {
          jobs.start(job);
        }
      } else if (task.kind == Task.Kind.STEP) {
        ready.add(task);
      } else if (task.kind == Task.Kind.JOB) {
        jobs.add(task);
      } else if (start(task)) {
        graph.succeeded(task, EventRecord.of(task, -1, task.dispatchedAt, 0, null));
      }
      worked = true;
    }
  }

  /** Moves the next step on, or returns false if the device has no room for it. */
  private boolean advance(Task task) {
    long now = System.nanoTime();
    if (ready.isMixed()) {
      graph.contention.seen(now);
    }
    if (task.abortion() != null) {
      graph.check(task);
      return true;
    } else if ((competes(task, now) && lanes.isFullFor(task.priority))
        || (Steps.isStaged(task) && !connection.staging.hasSmall())) {
      return false;
    } else if (!preparer.prepare(task) || turns.parks(task)) {
      return true;
    }
    boolean brief = steps.isBrief(task);
    Lanes.Lane lane = lanes.place(task, brief && task.kernel != null);
    if (lane != null && start(task)) {
      issue(task, lane, brief);
    }
    return task.phase != Task.Phase.READY;
  }

  /**
   * Whether something that should go before this task may yet come, so that the window must stay
   * short.
   */
  private boolean competes(Task task, long now) {
    return switch (task.priority) {
      case LOW -> true;
      case NORMAL -> graph.contention.isRecent(now);
      case HIGH -> ready.hasUrgentRivals();
    };
  }

  /** Takes a task out of its caller's reach. If it returns false, the task has failed instead. */
  private boolean start(Task task) {
    if (task.retried && task.hasStarted()) {
      return true;
    }
    task.dispatchedAt = System.nanoTime();
    if (task.step == null
        && task.order.deadline() >= 0
        && task.dispatchedAt - task.submittedAt >= task.order.deadline()) {
      graph.failed(task, Failures.expired(task.order));
      return false;
    } else if (!task.start()) {
      // Either it is aborted, or its batch is cancelled and is about to abort it.
      graph.failed(task, new CancelledException("the command was cancelled"));
      return false;
    }
    return true;
  }

  private void issue(Task task, Lanes.Lane lane, boolean brief) {
    task.phase = Task.Phase.ACTIVE;
    task.estimate = steps.estimate(task);
    Task next =
        lanes.openSteps(lane) < LONGEST_RUN - 1
                && lane.backlog + task.estimate < LONGEST_RUN_NANOS
                && (brief || task.receipt instanceof Batch)
            ? followerOf(task, brief && lane.hasRoom())
            : null;
    try {
      lanes.issue(task, lane, steps.operationOf(task), next != null);
    } catch (ClactorException e) {
      steps.unstage(task, false);
      if (preparer.retries(task, e)) {
        return;
      } else if (task.step != null) {
        task.phase = Task.Phase.DONE;
        task.step.job().refused(task.step, e);
      } else {
        graph.failed(task, Failures.of(task.order, e, false));
      }
      return;
    }
    if (task.step != null) {
      task.step.job().issued(task.step);
    }
    Objects.requireNonNull(task.run).brief &= brief;
    turns.issued(task);
    task.tenant.charge(task.estimate);
    follower = next;
    if (next == null) {
      lanes.closeRun();
    }
    graph.issued(task);
  }

  /**
   * A step that can follow this one at once, so that one event serves both: a brief one after a
   * brief one, or one with the same future.
   */
  private @Nullable Task followerOf(Task task, boolean brief) {
    Task top = ready.peek();
    if (top != null && top.priority.compareTo(task.priority) > 0) {
      return null;
    }
    Task.Edge edge = task.out;
    for (int seen = 0; edge != null && seen < 4; seen++, edge = edge.nextOut) {
      Task next = edge.to;
      if (!edge.needsEnd
          && next.unmet == 1
          && next.kind == Task.Kind.STEP
          && next.phase == Task.Phase.WAITING
          && next.holds == 0
          && !next.isGated()
          && ((task.receipt instanceof Batch && next.receipt == task.receipt)
              || (brief && steps.isBrief(next)))) {
        return next;
      }
    }
    boolean loneLaunch =
        top != null && top.unfinished == 0 && top.order.work() instanceof Work.Launch;
    return top != null && loneLaunch && brief && task.kernel != null && steps.isBrief(top)
        ? top
        : null;
  }

  @Override
  public void confirmed(
      Task task, int lane, long now, long deviceNanos, EventRecord.@Nullable Times times) {
    List<Task> next = turns.ended(task);
    if (!next.isEmpty()) { // Spares each command an iterator and a lambda.
      next.forEach(this::unpark);
    }
    if (task.step != null) {
      task.phase = Task.Phase.DONE;
      task.step.job().confirmed(task.step, lane, deviceNanos, times);
      return;
    }
    steps.unstage(task, true);

    graph.succeeded(task, EventRecord.of(task, lane, now, deviceNanos, times));
  }

  @Override
  public void unpark(Task task) {
    if (task.phase == Task.Phase.PARKED) {
      graph.reconsider(task);
    }
  }
}
