package io.clactor.internal.schedule;

import io.clactor.command.Priority;
import io.clactor.error.ClactorException;
import io.clactor.error.DriverException;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.Operation;
import io.clactor.internal.support.Counters;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What is on the device. A lane is a chain of steps that run one after the other: an in-order
 * queue, or a chain of events on the shared out-of-order queue. A dependant stays on its
 * predecessor's lane, and independent work takes an idle one, so nothing waits behind a long kernel
 * that it has no need of. Only the actor calls it.
 */
final class Lanes {
  /** Extra lanes that only high-priority work takes. */
  static final int EXPRESS = 2;

  /** How much a lane may hold behind the step that is running, in estimated time and in steps. */
  private static final long WINDOW_NANOS = 1_000_000;

  private static final int WINDOW_STEPS = 128;

  /** How much the whole device may hold while tenants or priorities compete, beyond a few steps. */
  private static final long CONTENDED_NANOS = 2_000_000;

  private static final Operation MARKER = new Operation.Marker();

  static final class Lane {
    final int index;
    final Driver.Queue queue;
    final Deque<Run> runs = new ArrayDeque<>();
    @Nullable Task tail;
    int steps;
    long backlog;
    long lastEnd = System.nanoTime();

    /** The steps that the current poll found to have ended, and the time that they took. */
    int endedSteps;

    long endedNanos;

    Lane(int index, Driver.Queue queue) {
      this.index = index;
      this.queue = queue;
    }

    boolean hasRoom() {
      return steps <= 1 || (backlog < WINDOW_NANOS && steps < WINDOW_STEPS);
    }
  }

  private final Driver driver;
  private final Counters counters;
  private final boolean shared;
  private final boolean everyEvent;
  private final int leastSteps;
  private final int count;
  private final int express;
  private final Deque<Lane> idle = new ArrayDeque<>();

  /** The lanes with work, in the order in which they got it. */
  final List<Lane> busy = new ArrayList<>();

  private final List<Driver.Signal> waits = new ArrayList<>();
  private final List<Run> waitedRuns = new ArrayList<>();
  private final long[] nanosByPriority = new long[Priority.values().length];
  private final int[] stepsByPriority = new int[Priority.values().length];
  private @Nullable Run open;
  private long transferNanos;

  Lanes(Station station, Connection connection) {
    driver = connection.driver;
    counters = station.counters;
    shared = connection.sharedQueue;
    everyEvent = shared || station.settings.profiling;
    leastSteps = driver.traits().usesHostCores() ? 2 : 4;
    count = connection.queues.size();
    express = station.settings.outOfOrder ? EXPRESS : 0;
    for (Driver.Queue queue : connection.queues) {
      idle.addLast(new Lane(idle.size(), queue));
    }
  }

  /** Whether work of this priority would make more urgent or more deserving work wait long. */
  boolean isFullFor(Priority priority) {
    long nanos = 0;
    int steps = 0;
    for (int slot = slot(priority); slot < stepsByPriority.length; slot++) {
      nanos += nanosByPriority[slot];
      steps += stepsByPriority[slot];
    }
    return steps >= leastSteps && nanos >= CONTENDED_NANOS;
  }

  private static int slot(Priority priority) {
    return priority == Priority.LOW ? 0 : priority == Priority.NORMAL ? 1 : 2;
  }

  /**
   * Chooses a step's lane. Null means that it must wait: parked on a run if its phase says so, else
   * until any lane is idle.
   *
   * @param brief whether it may join the open run although it does not depend on it
   */
  @Nullable Lane place(Task task, boolean brief) {
    Run awaited = null;
    for (Task.Edge edge = task.in; edge != null; edge = edge.nextIn) {
      Run run = edge.from.run;
      if (run != null && run.lane.tail == edge.from) {
        if (run == open || run.lane.hasRoom()) {
          return run.lane;
        }
        run.lane.runs.element().park(task);
        return null;
      }
      awaited = run != null ? run : awaited;
    }
    if (awaited != null && idle.size() <= count / 2) {
      awaited.park(task);
      return null;
    } else if (awaited == null && brief && open != null) {
      return open.lane;
    }
    return idle.size() > (task.priority == Priority.HIGH ? 0 : express) ? idle.peek() : null;
  }

  /** How many steps the open run of this lane has. */
  int openSteps(Lane lane) {
    return open != null && open.lane == lane ? open.tasks.size() : 0;
  }

  /**
   * Enqueues a step, and ends its run with it unless {@code more} follow. If it throws, nothing was
   * enqueued.
   */
  void issue(Task task, Lane lane, Operation operation, boolean more) {
    if (open != null && open.lane != lane) {
      closeRun();
    }
    Run run = open != null ? open : new Run(lane, task.priority);
    collectWaits(task, lane, run);
    task.signal = enqueue(run, operation, everyEvent || !more);
    for (int i = 0; i < waitedRuns.size(); i++) {
      run.waitFor(waitedRuns.get(i));
    }
    if (lane.runs.isEmpty()) {
      idle.remove(lane);
      busy.add(lane);
    }
    if (run != open) {
      run.openedAt = System.nanoTime();
      lane.runs.add(run);
    }
    open = run;
    run.tasks.add(task);
    run.estimate += task.estimate;
    task.run = run;
    lane.tail = task;
    count(run, 1, task.estimate);
    if (task.kernel == null) {
      run.transferNanos += task.estimate;
      transferNanos += task.estimate;
    }
  }

  private void collectWaits(Task task, Lane lane, Run run) {
    waits.clear();
    waitedRuns.clear();
    if (shared && lane.tail != null) {
      waits.add(Objects.requireNonNull(lane.tail.signal));
    }
    for (Task.Edge edge = task.in; edge != null; edge = edge.nextIn) {
      Run other = edge.from.run;
      if (other != null
          && other.lane != lane
          && !waitedRuns.contains(other)
          && !run.after.contains(other)) {
        waitedRuns.add(other);
        waits.add(Objects.requireNonNull(other.end));
      }
    }
  }

  private Driver.@Nullable Signal enqueue(Run run, Operation operation, boolean wanted) {
    Driver.Signal signal = driver.enqueue(run.lane.queue, operation, waits, wanted);
    if (signal != null) {
      run.signals.add(signal);
      counters.liveEvents.incrementAndGet();
    }
    return signal;
  }

  /** Ends the open run, and sends it on its way. */
  void closeRun() {
    Run run = open;
    if (run == null) {
      return;
    }
    open = null;
    try {
      run.end = Objects.requireNonNull(run.lane.tail).signal;
      if (run.end == null) {
        run.end = mark(run);
      }
      driver.flush(run.lane.queue);
    } catch (ClactorException e) {
      throw new DeviceFault("its queue stopped taking commands", e);
    }
  }

  private Driver.@Nullable Signal mark(Run run) {
    waits.clear();
    try {
      return enqueue(run, MARKER, true);
    } catch (DriverException refusedOnce) {
      return enqueue(run, MARKER, true);
    }
  }

  /** Takes the oldest run off its lane. */
  void remove(Run run) {
    Lane lane = run.lane;
    lane.runs.remove();
    transferNanos -= run.transferNanos;
    count(run, -run.tasks.size(), -run.estimate);
    if (lane.runs.isEmpty()) {
      lane.tail = null;
      busy.remove(lane);
      idle.push(lane);
    }
  }

  private void count(Run run, int steps, long nanos) {
    run.lane.steps += steps;
    run.lane.backlog += nanos;
    stepsByPriority[slot(run.priority)] += steps;
    nanosByPriority[slot(run.priority)] += nanos;
  }

  /**
   * The estimated time of the steps that only move bytes, which unlike a kernel's is sure to be
   * near the truth.
   */
  long transferNanos() {
    return transferNanos;
  }

  /** The runs on the device. */
  List<Run> runs() {
    return busy.stream().flatMap(lane -> lane.runs.stream()).toList();
  }

  /** Whether a run that may take long is on the device, and has not just ended. */
  boolean hasLongRun() {
    for (Lane lane : busy) {
      Run last = lane.runs.getLast();
      if (!last.brief && !last.retired) {
        return true;
      }
    }
    return false;
  }
}
