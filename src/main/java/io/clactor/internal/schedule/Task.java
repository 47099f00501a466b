package io.clactor.internal.schedule;

import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.command.ExecutionStatus;
import io.clactor.command.Priority;
import io.clactor.error.ClactorException;
import io.clactor.internal.command.Access;
import io.clactor.internal.command.Order;
import io.clactor.internal.command.Work;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.memory.Allocation;
import io.clactor.internal.memory.Staging;
import io.clactor.internal.program.TimedKernel;
import io.clactor.internal.support.Quota;
import java.util.Comparator;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * One submission of a command. Whichever thread first moves it out of "pending" decides its fate:
 * the actor by starting it, or anyone by aborting it. The fields below the line belong to the
 * actor.
 */
public final class Task {
  /** Where the actor has it. */
  enum Phase {
    UNLINKED,
    WAITING,
    READY,
    PARKED,
    ISSUED,
    ACTIVE,
    GHOST,
    DONE
  }

  /** How it runs: not at all, as one operation on a lane, or as a {@link Job}. */
  enum Kind {
    NOTHING,
    STEP,
    JOB
  }

  /** A dependency. It is met when {@code from} is on the device, or else when it has ended. */
  static final class Edge {
    final Task from;
    final Task to;
    final @Nullable Edge nextOut;
    final @Nullable Edge nextIn;

    /** Whether {@code to} reads what {@code from} writes, and so fails with it. */
    boolean carriesData;

    /** Whether the host takes part, so that the device's own ordering is not enough. */
    boolean needsEnd;

    boolean met;

    Edge(Task from, Task to) {
      this.from = from;
      this.to = to;
      this.nextOut = from.out;
      this.nextIn = to.in;
    }
  }

  private enum Fate {
    STARTED,
    SUCCEEDED,
    FAILED
  }

  /** By the time of submission. */
  public static final Comparator<Task> NEWEST_FIRST =
      (a, b) -> Long.signum(b.submittedAt - a.submittedAt);

  private static final AtomicReferenceFieldUpdater<Task, Object> FATE =
      AtomicReferenceFieldUpdater.newUpdater(Task.class, Object.class, "fate");
  private static final AtomicIntegerFieldUpdater<Task> GATES =
      AtomicIntegerFieldUpdater.newUpdater(Task.class, "gates");
  static final Order BLANK = new Order(new Work.Nothing(CommandType.MARKER, new Access[0]));

  final Station station;
  final Tenant tenant;
  final @Nullable Account account;
  final @Nullable Receipt receipt;
  final long submittedAt = System.nanoTime();

  /** Null while pending, then a {@link Fate} or the exception that aborted it. */
  private volatile @Nullable Object fate;

  private volatile int gates;
  private volatile @Nullable Future<?> deadline;

  /** Replaced by {@link #BLANK} when it is done, so that a kept future keeps no array. */
  Order order;

  /** Its place in its {@link Batch}. */
  int index;

  /** Whether it holds a permit. */
  boolean admitted;

  /** Whether it holds its allocations. */
  boolean retained;

  // ---------------------------------------------------------------------------------------------

  Phase phase = Phase.UNLINKED;
  Kind kind = Kind.NOTHING;
  Priority priority;
  long sequence;
  @Nullable Task older;
  @Nullable Task newer;
  @Nullable Edge in;
  @Nullable Edge out;

  /** Edges into it that are not met, and predecessors that have not ended. */
  int unmet;

  int unfinished;

  /** What else it waits for: memory, or a build. */
  int holds;

  /** Whether its memory is bound and any zeroing is ahead of it. */
  boolean prepared;

  /** Whether the driver has once refused it for want of memory. */
  boolean retried;

  /** Whether it stands in for the zeroing of a new buffer, which is due again if it fails. */
  boolean zeroes;

  /** Whether it takes a slice at offset 0 as a sub-buffer, to run beside other slices. */
  boolean slicesAtZero;

  @Nullable TimedKernel kernel;
  @Nullable Run run;
  Staging.@Nullable Piece piece;
  Driver.@Nullable Signal signal;

  /** For one step of a job: what to enqueue, and who to tell. */
  Job.@Nullable Step step;

  long estimate;
  long dispatchedAt;

  Task(Station station, Order order, Account account, Receipt receipt) {
    this.station = station;
    this.order = order;
    this.account = account;
    this.receipt = receipt;
    this.tenant = order.tenant() == null ? account.tenant() : station.tenants.named(order.tenant());
    this.priority = order.priority() == null ? account.priority() : order.priority();
    this.gates = order.gates().size();
  }

  /** Work of the scheduler's own, on behalf of {@code owner}. */
  Task(Task owner, Order order) {
    this.station = owner.station;
    this.order = order;
    this.account = null;
    this.receipt = null;
    this.tenant = owner.tenant;
    this.priority = owner.priority;
    this.sequence = owner.sequence;
  }

  Quota quota() {
    return account != null && account.tenant() == tenant ? account.commands() : tenant.commands;
  }

  /** Whether it has its outcome. */
  public boolean hasEnded() {
    Object now = fate;
    return now != null && now != Fate.STARTED;
  }

  /** How it ended. */
  public ExecutionStatus outcome() {
    return fate == Fate.SUCCEEDED ? ExecutionStatus.COMPLETE : ExecutionStatus.FAILED;
  }

  public boolean isAdmitted() {
    return admitted;
  }

  public boolean belongsTo(Station other) {
    return station == other;
  }

  public boolean hasStarted() {
    return fate instanceof Fate;
  }

  /** What aborted it, if anything did. */
  @Nullable ClactorException abortion() {
    return fate instanceof ClactorException failure ? failure : null;
  }

  /** Fails it, from any thread, unless it has started or ended. */
  public boolean abort(ClactorException failure) {
    boolean first = abortQuietly(failure);
    if (first) {
      station.inbox.recheck(this);
    }
    return first;
  }

  /** As {@link #abort}, for a caller that tells the graph itself. */
  boolean abortQuietly(ClactorException failure) {
    Order what = order;
    if (!FATE.compareAndSet(this, null, failure)) {
      return false;
    }
    stopClock();
    deliver(what, failure, false);
    return true;
  }

  /** Starts it, unless it has been aborted. */
  boolean start() {
    if ((receipt instanceof Batch batch && !batch.start())
        || !FATE.compareAndSet(this, null, Fate.STARTED)) {
      return false;
    }
    stopClock();
    return true;
  }

  /** Gives a started task its outcome, unless it has one. */
  void succeed(Event event) {
    if (FATE.compareAndSet(this, Fate.STARTED, Fate.SUCCEEDED) && receipt != null) {
      returnPermit(true);
      station.counters.completed.incrementAndGet();
      station.listeners.completed(event);
      receipt.succeeded(this, event);
    }
  }

  /** Gives a started task its outcome, unless it has one. */
  void fail(Order what, ClactorException failure) {
    if (FATE.compareAndSet(this, Fate.STARTED, Fate.FAILED)) {
      deliver(what, failure, true);
    }
  }

  private void deliver(Order what, ClactorException failure, boolean started) {
    if (receipt == null) {
      return;
    }
    for (Access access : what.work().accesses()) {
      if (access.has(Access.WRITES) && access.resource() instanceof Allocation allocation) {
        allocation.suspect = true;
      }
    }
    returnPermit(started);
    (admitted ? station.counters.failed : station.counters.refused).incrementAndGet();
    station.listeners.failed(what, failure);
    receipt.failed(this, failure);
  }

  private void returnPermit(boolean started) {
    if (admitted && account != null) {
      quota().give(1);
      account.ended(this, started);
    }
  }

  /** Counts a stage that completed, and says whether it was the last. */
  boolean openGate() {
    return GATES.decrementAndGet(this) == 0;
  }

  boolean isGated() {
    return gates > 0;
  }

  /** Keeps the timer of its deadline, to stop it when it starts or is aborted. */
  void watch(Future<?> timer) {
    deadline = timer;
    if (fate != null) {
      stopClock();
    }
  }

  private void stopClock() {
    Future<?> timer = deadline;
    if (timer != null) {
      timer.cancel(false);
    }
  }

  /** Lets go of its allocations. */
  void release(Order what) {
    if (retained) {
      retained = false;
      for (Access access : what.work().accesses()) {
        if (access.resource() instanceof Allocation allocation) {
          allocation.release();
        }
      }
    }
  }
}
