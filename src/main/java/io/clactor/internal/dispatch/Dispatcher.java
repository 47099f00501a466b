package io.clactor.internal.dispatch;

import io.clactor.command.ExecutionStatus;
import io.clactor.command.Priority;
import io.clactor.error.ClactorException;
import io.clactor.internal.command.Work;
import io.clactor.internal.connection.Connection;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.fair.FairQueue;
import io.clactor.internal.fair.Share;
import io.clactor.internal.program.TimedKernel;
import io.clactor.internal.support.Counters;
import io.clactor.internal.support.Doorbell;
import io.clactor.internal.support.Settings;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Gives one open device its operations: it chooses the next by priority and share, puts it on a
 * lane, and reports its end.
 */
public final class Dispatcher {
  /** The most operations that share an event. */
  private static final int LONGEST_RUN = 32;

  /** The same for the steps of a graph call that another process runs. */
  private static final int LONGEST_REMOTE_RUN = 4096;

  /** An operation on a lane with this much to do gets an event of its own. */
  private static final long LONGEST_RUN_NANOS = 2_000_000;

  /**
   * After this many operations and the rest of their run, the actor looks at the device and the
   * other stages again. With many transfers under way, a look at the device costs more than an
   * operation.
   */
  private static final int ROUND = 8;

  /** How long the device's window stays short after tenants or priorities last competed. */
  private static final long CONTENDED_FOR_NANOS = 1_000_000_000;

  /** What a transfer costs besides its bytes. */
  private static final long OVERHEAD_NANOS = 5_000;

  /** Overlap can make a kernel look cheap, so one that may not be brief costs at least this. */
  private static final long LEAST_DOUBTFUL_NANOS = 250_000;

  private final Driver driver;
  private final Doorbell doorbell;
  private final Lanes lanes;
  private final Completions completions;
  private final RangeTurns turns;
  private final FairQueue<PendingOperation> ready = new FairQueue<>();
  private final long bytesPerNano;

  /** The last operation of a run that stays open for a follower. */
  private @Nullable PendingOperation leader;

  /**
   * Whether the driver has refused an issued operation, so that the rest must end before more go.
   */
  private boolean draining;

  private @Nullable Share lastShare;
  private Priority lastPriority = Priority.NORMAL;
  private long contendedUntil = System.nanoTime();

  public Dispatcher(
      Connection connection, Settings settings, Counters counters, Doorbell doorbell) {
    this.driver = connection.driver;
    this.doorbell = doorbell;
    this.turns = new RangeTurns(driver);
    this.lanes = new Lanes(connection, settings, counters);
    this.completions = new Completions(connection, settings, lanes, doorbell, this::confirmed);
    this.bytesPerNano = driver.traits().usesHostCores() ? 4 : 32;
  }

  /**
   * Queues an operation that waits for nothing but issued ones, or moves it to its new priority.
   */
  public void add(PendingOperation operation) {
    assert doorbell.isActor();
    if (lastShare != null
        && (operation.share() != lastShare || operation.priority() != lastPriority)) {
      contendedUntil = System.nanoTime() + CONTENDED_FOR_NANOS;
    }
    lastShare = operation.share();
    lastPriority = operation.priority();
    operation.parked = false;
    ready.add(operation);
  }

  /**
   * Issues some operations, and says whether it did anything.
   *
   * @param refill adds those that have become ready; it is called after each
   */
  public boolean dispatch(Runnable refill) {
    assert doorbell.isActor();
    boolean worked = false;
    for (int round = 0; round < ROUND || leader != null; round++) {
      PendingOperation next = leader == null ? null : leader.follower();
      leader = null;
      boolean follows = next != null && next.isQueued();
      next = follows ? next : ready.peek();
      if (next == null || !advance(next, follows)) {
        break;
      }
      worked = true;
      refill.run();
    }
    lanes.closeRun();
    return worked;
  }

  /** Moves an operation out of the queue, or returns false if the device has no room for it. */
  private boolean advance(PendingOperation operation, boolean follows) {
    draining = draining && isBusy();
    if (draining
        || (!(follows && isRemoteStep(operation))
            && competes(operation)
            && lanes.isFullFor(operation.priority()))) {
      return false;
    }
    PendingOperation.Readiness readiness = operation.prepare();
    if (readiness != PendingOperation.Readiness.READY) {
      return readiness == PendingOperation.Readiness.GONE;
    }
    boolean brief = isBrief(operation.launch(), operation.kernel(), operation.bytes());
    Lanes.Lane lane =
        turns.parks(operation) ? null : lanes.place(operation, brief && operation.launch() != null);
    if (lane == null && !operation.parked) {
      return false;
    }
    FairQueue.leave(operation);
    if (lane != null && operation.start()) {
      issue(operation, lane, brief);
    }
    return true;
  }

  /**
   * A graph call goes whole to another process's scheduler, which lets urgent work pass between its
   * steps. To hold some of them back here would only cost a round trip.
   */
  private boolean isRemoteStep(PendingOperation operation) {
    return driver.hasScheduler() && operation.isStep();
  }

  /** Whether work that should go first may yet come, so that the window must stay short. */
  private boolean competes(PendingOperation operation) {
    long now = System.nanoTime();
    if (ready.isMixed()) {
      contendedUntil = now + CONTENDED_FOR_NANOS;
    }
    return switch (operation.priority()) {
      case LOW -> true;
      case NORMAL -> now - contendedUntil < 0;
      case HIGH -> ready.hasUrgentRivals();
    };
  }

  /**
   * Whether a launch, or a transfer of these bytes, is sure to end so soon that others can wait.
   */
  public boolean isBrief(Work.@Nullable Launch launch, @Nullable TimedKernel kernel, long bytes) {
    if (launch == null) {
      return OVERHEAD_NANOS + bytes / bytesPerNano < TimedKernel.BRIEF_NANOS;
    }
    return kernel != null && kernel.isBrief(launch.items(), launch.shape());
  }

  private long estimate(PendingOperation operation, boolean brief) {
    Work.Launch launch = operation.launch();
    if (launch == null) {
      return OVERHEAD_NANOS + operation.bytes() / bytesPerNano;
    }
    long nanos = Objects.requireNonNull(operation.kernel()).estimate(launch.items());
    return Math.max(brief ? 1 : LEAST_DOUBTFUL_NANOS, nanos);
  }

  private void issue(PendingOperation operation, Lanes.Lane lane, boolean brief) {
    operation.estimate = estimate(operation, brief);
    boolean followed =
        isRemoteStep(operation)
            ? lanes.openOperations(lane) < LONGEST_REMOTE_RUN - 1 && operation.hasFollower(brief)
            : lanes.openOperations(lane) < LONGEST_RUN - 1
                && lane.backlog + operation.estimate < LONGEST_RUN_NANOS
                && isFollowed(operation, brief && lane.hasRoom());
    try {
      lanes.issue(operation, lane, followed).brief &= brief;
    } catch (ClactorException e) {
      operation.refused(e);
      return;
    }
    turns.issued(operation);
    operation.share().charge(operation.estimate);
    if (followed) {
      leader = operation;
    } else {
      lanes.closeRun();
    }
    operation.issued();
  }

  /** Whether another operation can follow this one at once, so that one event serves both. */
  private boolean isFollowed(PendingOperation operation, boolean brief) {
    PendingOperation top = ready.peek();
    if (top != null && top.priority().compareTo(operation.priority()) > 0) {
      return false;
    }
    return operation.hasFollower(brief)
        || (brief
            && top != null
            && operation.launch() != null
            && top.isIndependentLaunch()
            && isBrief(top.launch(), top.kernel(), 0));
  }

  private void confirmed(Run run, long now) {
    for (int i = 0; i < run.operations.size(); i++) {
      PendingOperation operation = run.operations.get(i);
      unpark(turns.ended(operation));
      draining |= operation.refusal != null;
      completions.report(operation, run, now);
    }
    unpark(run.waiters);
  }

  private void unpark(List<PendingOperation> waiters) {
    for (int i = 0; i < waiters.size(); i++) {
      PendingOperation operation = waiters.get(i);
      if (operation.parked) {
        operation.parked = false;
        ready.add(operation);
      }
    }
  }

  /** Whether several tenants or priorities wait for the device. */
  public boolean hasRivals() {
    return ready.isMixed();
  }

  /** Whether the driver has any operation. */
  public boolean isBusy() {
    return !lanes.busy.isEmpty();
  }

  /** The estimated time of the issued transfers, which unlike a kernel's is near the truth. */
  public long transferNanos() {
    return lanes.transferNanos();
  }

  public Completions completions() {
    return completions;
  }

  /** How far an issued operation has come. An end that is not yet confirmed counts as running. */
  public ExecutionStatus statusOf(PendingOperation operation) {
    Run run = Objects.requireNonNull(operation.run);
    return switch (driver.status(Objects.requireNonNullElse(operation.signal, run.end))) {
      case Driver.QUEUED -> ExecutionStatus.QUEUED;
      case Driver.SUBMITTED -> ExecutionStatus.SUBMITTED;
      default -> ExecutionStatus.RUNNING;
    };
  }

  /** The events that have been neither confirmed nor released. */
  public List<Driver.Signal> signals() {
    return lanes.runs().flatMap(run -> run.signals.stream()).toList();
  }

  /** The names of the kernels that the driver has, each once. */
  public List<String> kernels() {
    return lanes
        .runs()
        .flatMap(run -> run.operations.stream())
        .map(PendingOperation::launch)
        .filter(Objects::nonNull)
        .flatMap(Work::kernelNames)
        .distinct()
        .toList();
  }
}
