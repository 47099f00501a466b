package io.clactor.internal.task;

import io.clactor.command.Event;
import io.clactor.command.Priority;
import io.clactor.error.ClactorException;
import io.clactor.internal.account.Tenant;
import io.clactor.internal.command.Access;
import io.clactor.internal.command.CommandRecord;
import io.clactor.internal.command.Commands;
import io.clactor.internal.command.Work;
import io.clactor.internal.memory.Allocation;
import io.clactor.internal.memory.View;
import io.clactor.internal.support.OutOfMemory;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * One submission of a command, and the owner of its state. Every change of state is one atomic step
 * in this class, so exactly one thread decides each, and gives the outcome.
 *
 * <pre>
 *            start               succeed
 *  PENDING ─────────▶ RUNNING ───────────▶ SUCCEEDED
 *     │ abort, refuse    │ fail
 *     ▼                  ▼
 *  ABORTED, REFUSED    FAILED
 * </pre>
 *
 * <p>Any thread may abort, which is how cancellation, deadlines and failed gates work while the
 * actor is busy. Only the actor starts a task. A running task is failed by another thread only if
 * the actor is stuck or the device is lost.
 *
 * <p>Each stage keeps what else it knows of a task in a type of its own. docs/architecture.md
 * follows a task through them.
 */
public final class Task {
  /**
   * The caller's side of an admitted task. Any thread may call it, once, so it avoids allocating: a
   * full heap would cut the call short.
   */
  public interface Owner {
    void succeeded(Task task, Event event);

    void failed(Task task, CommandRecord command, ClactorException failure);

    /** The actor is done with an aborted task. */
    void tombstoneRemoved(Task task);
  }

  /**
   * Where the outcome goes. Any thread may call it, the actor too, so it runs no user's code. A
   * call that runs out of memory is made again.
   */
  public interface Result {
    /** Says that the task is about to start, unless its caller has withdrawn it with others. */
    default boolean claimStart() {
      return true;
    }

    /** Whether a thread waits for the outcome, and so will deliver it by itself. */
    default boolean isAwaited() {
      return false;
    }

    void succeeded(Task task, Event event);

    void failed(Task task, ClactorException failure);
  }

  /** Hears, on any thread, that a task was aborted or that its last gate opened. */
  public interface Watcher {
    void changed();
  }

  private enum Phase {
    PENDING,
    RUNNING,
    SUCCEEDED,
    FAILED,
    ABORTED,
    REFUSED
  }

  /** The phase and its failure are one value, so that they change in one step. */
  private record State(Phase phase, @Nullable ClactorException failure) {}

  private static final State PENDING = new State(Phase.PENDING, null);
  private static final State RUNNING = new State(Phase.RUNNING, null);
  private static final State SUCCEEDED = new State(Phase.SUCCEEDED, null);
  private static final State FAILED = new State(Phase.FAILED, null);

  private static final AtomicReferenceFieldUpdater<Task, State> STATE =
      AtomicReferenceFieldUpdater.newUpdater(Task.class, State.class, "state");
  private static final AtomicIntegerFieldUpdater<Task> GATES =
      AtomicIntegerFieldUpdater.newUpdater(Task.class, "gates");
  private static final AtomicReferenceFieldUpdater<Task, Runnable> CLEANUP =
      AtomicReferenceFieldUpdater.newUpdater(Task.class, Runnable.class, "cleanup");

  /** Stands in for the clean-up steps once they have run. */
  @SuppressWarnings("UnnecessaryLambda") // It is known by its identity.
  private static final Runnable RELEASED = () -> {};

  private static final CommandRecord NO_COMMAND = Commands.user();

  private final Tenant tenant;
  private final Priority priority;
  private final @Nullable Owner owner;
  private final @Nullable Result result;
  private final long submittedAt = System.nanoTime();

  // Any thread may change these four, each in one atomic step.
  private volatile State state = PENDING;
  private volatile int gates;
  private volatile @Nullable Runnable cleanup;
  private volatile @Nullable Watcher watcher;

  /**
   * Retiring replaces it, so that a kept future keeps no array. It needs no lock: it is immutable,
   * and another thread reads it before the change of state that would let the actor retire.
   */
  private CommandRecord command;

  /**
   * How many of the command's accesses hold their memory. It needs no lock: it passes with the task
   * from the submitter to the actor, and from there to whoever takes over from a failed actor.
   */
  private int retained;

  /** A task of a caller's. Without an owner and a result, it is the scheduler's own. */
  public Task(
      CommandRecord command,
      Tenant tenant,
      Priority priority,
      @Nullable Owner owner,
      @Nullable Result result) {
    this.command = command;
    this.tenant = tenant;
    this.priority = priority;
    this.owner = owner;
    this.result = result;
  }

  public CommandRecord command() {
    return command;
  }

  public Work work() {
    return command.work();
  }

  public Tenant tenant() {
    return tenant;
  }

  public Priority priority() {
    return priority;
  }

  public @Nullable Owner owner() {
    return owner;
  }

  /** Whether both were submitted together, and so share their future. */
  public boolean sharesResultWith(Task other) {
    return result != null && result == other.result;
  }

  /** When it was made, by {@link System#nanoTime}. */
  public long submittedAt() {
    return submittedAt;
  }

  public boolean hasStarted() {
    State now = state;
    return now.phase != Phase.PENDING && now.failure == null;
  }

  public boolean hasEnded() {
    return state.phase.compareTo(Phase.RUNNING) > 0;
  }

  public boolean hasSucceeded() {
    return state.phase == Phase.SUCCEEDED;
  }

  public boolean isRefused() {
    return state.phase == Phase.REFUSED;
  }

  /** Why it will never start, if that is decided. */
  public @Nullable ClactorException abortCause() {
    return state.failure;
  }

  /** Starts it, unless it has been aborted. From here on its caller cannot withdraw it. */
  public boolean start() {
    return (result == null || result.claimStart()) && STATE.compareAndSet(this, PENDING, RUNNING);
  }

  /** Gives a running task its outcome, unless it has one. */
  public void succeed(Event event) {
    if (STATE.compareAndSet(this, RUNNING, SUCCEEDED)) {
      try {
        if (owner != null) {
          owner.succeeded(this, event);
        }
      } finally {
        deliver(event, null);
      }
    }
  }

  /** Gives a running task its outcome, unless it has one. Nothing of it may still be running. */
  public void fail(ClactorException failure) {
    CommandRecord what = command;
    if (STATE.compareAndSet(this, RUNNING, FAILED)) {
      report(what, failure);
    }
  }

  /** Fails it unless it has started or ended, and says whether this call did so. */
  public boolean abort(ClactorException failure) {
    CommandRecord what = command;
    if (!STATE.compareAndSet(this, PENDING, new State(Phase.ABORTED, failure))) {
      return false;
    }
    try {
      report(what, failure);
    } finally {
      notifyWatcher();
    }
    return true;
  }

  /** Fails a task that was never admitted. Its owner has charged nothing, and so is not told. */
  public void refuse(ClactorException failure) {
    if (STATE.compareAndSet(this, PENDING, new State(Phase.REFUSED, failure))) {
      deliver(null, failure);
    }
  }

  private void report(CommandRecord what, ClactorException failure) {
    try {
      if (owner != null) {
        owner.failed(this, what, failure);
      }
    } finally {
      deliver(null, failure);
    }
  }

  /** No other thread will come back to this task, so a full heap must not end the delivery. */
  private void deliver(@Nullable Event event, @Nullable ClactorException failure) {
    while (result != null) {
      try {
        if (failure == null) {
          result.succeeded(this, Objects.requireNonNull(event));
        } else {
          result.failed(this, failure);
        }
        return;
      } catch (VirtualMachineError e) {
        OutOfMemory.await(e);
      }
    }
  }

  /** Makes it wait for something besides other commands, until a matching {@link #openGate}. */
  public void addGate() {
    GATES.incrementAndGet(this);
  }

  public void openGate() {
    if (GATES.decrementAndGet(this) == 0) {
      notifyWatcher();
    }
  }

  public boolean isGated() {
    return gates > 0;
  }

  /** Sets who hears of later changes. The caller then looks for those that came before. */
  public void watch(Watcher newWatcher) {
    watcher = newWatcher;
  }

  public @Nullable Watcher watcher() {
    return watcher;
  }

  private void notifyWatcher() {
    Watcher current = watcher;
    if (current != null) {
      current.changed();
    }
  }

  /** Keeps the command's memory from being freed, or returns the view that is no longer open. */
  public @Nullable View retain() {
    for (Access[] all = work().accesses(); retained < all.length; retained++) {
      if (all[retained].source() instanceof View view
          && !(view.isOpen() && view.allocation().retain())) {
        return view;
      }
    }
    return null;
  }

  /** As {@link #retain}, for the scheduler's own work on memory that another task has retained. */
  public void retainFor(Allocation only) {
    retained = only.retain() ? 1 : 0;
  }

  /** Runs {@code step} when the task is released, or now if it has been. */
  public void whenReleased(Runnable step) {
    Runnable before;
    do {
      before = cleanup;
      if (before == RELEASED) {
        step.run();
        return;
      }
    } while (!CLEANUP.compareAndSet(this, before, before == null ? step : both(before, step)));
  }

  private static Runnable both(Runnable first, Runnable second) {
    return () -> {
      first.run();
      second.run();
    };
  }

  /** Lets go of its memory, its timers and its places in lines. Nothing of it may be running. */
  public void release() {
    Runnable steps = CLEANUP.getAndSet(this, RELEASED);
    if (steps != null) {
      OutOfMemory.retry(steps);
    }
    while (retained > 0) {
      if (work().accesses()[--retained].resource() instanceof Allocation allocation) {
        allocation.release();
      }
    }
  }

  /** Drops what a task that has ended refers to, once no stage will look at it again. */
  @SuppressWarnings("ReferenceEquality") // NO_COMMAND is known by its identity.
  public void retire() {
    watcher = null;
    if (command != NO_COMMAND) {
      command = NO_COMMAND;
      if (owner != null && state.phase == Phase.ABORTED) {
        owner.tombstoneRemoved(this);
      }
    }
  }

  public boolean isAwaited() {
    return result != null && result.isAwaited();
  }
}
