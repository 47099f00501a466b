package io.clactor.internal.schedule;

import io.clactor.error.ClactorException;
import io.clactor.error.DeadlineException;
import io.clactor.error.OverloadedException;
import io.clactor.internal.command.Access;
import io.clactor.internal.command.Order;
import io.clactor.internal.memory.Allocation;
import io.clactor.internal.memory.Heap;
import io.clactor.internal.memory.View;
import io.clactor.internal.support.Causes;
import io.clactor.internal.support.Quota;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The one step, on the caller's thread, that gives commands their place in the order, holds their
 * memory and charges their permits. Commands that it refuses spoil, at their place, what they would
 * have written.
 */
public final class Admission {

  /** The limit on commands that have failed and still hold a place is never less than this. */
  private static final int FEWEST_GHOSTS = 1024;

  private final Station station;
  private final Backlog order;
  private final long mostGhosts;
  private volatile @Nullable Supplier<ClactorException> shut;

  Admission(Station station) {
    this.station = station;
    this.order = station.inbox.submitted;
    this.mostGhosts = Math.max(FEWEST_GHOSTS, station.settings.pendingCommands);
  }

  /** Refuses all later work. When it returns, all admitted work is in the inbox. */
  void shut(Supplier<ClactorException> reason) {
    synchronized (order) {
      shut = reason;
    }
  }

  /** Why the device takes no more work, if so. */
  public @Nullable ClactorException refusal() {
    Supplier<ClactorException> reason = shut;
    return reason == null ? null : reason.get();
  }

  /**
   * Admits all of the tasks or none, and if none, fails them.
   *
   * @param optional whether a limit just turns them away, with no outcome and nothing spoiled
   * @return false if they were turned away
   */
  public boolean admit(Account account, boolean optional, Task... tasks) {
    // Once a task is in the inbox the actor may finish it, and forget its order.
    Order[] waiting = null;
    for (int i = 0; i < tasks.length; i++) {
      if (tasks[i].order.deadline() >= 0 || !tasks[i].order.gates().isEmpty()) {
        waiting = waiting == null ? new Order[tasks.length] : waiting;
        waiting[i] = tasks[i].order;
      }
    }
    ClactorException failure = account.refusal();
    synchronized (order) {
      failure = failure != null ? failure : refusal();
      failure = failure != null ? failure : hold(tasks);
      failure = failure != null ? failure : charge(account, tasks);
      if (optional && failure instanceof OverloadedException) {
        Arrays.stream(tasks).forEach(task -> task.release(task.order));
        station.counters.refused.incrementAndGet();
        return false;
      }
      for (Task task : tasks) {
        if (failure == null) {
          order.add(task);
        } else {
          refuse(task, failure);
        }
      }
    }
    station.inbox.wake();
    for (int i = 0; i < tasks.length && failure == null; i++) {
      if (waiting != null && waiting[i] != null) {
        watch(tasks[i], waiting[i]);
      }
      account.admitted(tasks[i]);
    }
    return true;
  }

  private void refuse(Task task, ClactorException failure) {
    task.release(task.order);
    task.abortQuietly(failure);
    if (shut == null) {
      order.spoil(task, Objects.requireNonNull(task.abortion()));
    }
    task.order = Task.BLANK;
  }

  private @Nullable ClactorException hold(Task[] tasks) {
    for (Task task : tasks) {
      Access[] accesses = task.order.work().accesses();
      for (int i = 0; i < accesses.length; i++) {
        ClactorException failure =
            accesses[i].source() instanceof View view ? hold(task, view) : null;
        if (failure != null) {
          for (Access held : Arrays.copyOf(accesses, i)) {
            if (held.resource() instanceof Allocation allocation) {
              allocation.release();
            }
          }
          return failure;
        }
      }
      task.retained = true;
    }
    return null;
  }

  private @Nullable ClactorException hold(Task task, View view) {
    Heap home = view.allocation().heap();
    if (home != station.heap) {
      return new ClactorException(
          task.order
              + " was submitted to "
              + station.name()
              + ", but "
              + view
              + " belongs to another device, "
              + home.device().name()
              + "; bring it over with a Command.copy of its own");
    }
    return view.isOpen() && view.allocation().retain() ? null : view.notOpen(task.order.toString());
  }

  private @Nullable ClactorException charge(Account account, Task[] tasks) {
    if (station.ghosts > mostGhosts) {
      return new OverloadedException(
          station.ghosts + " cancelled or failed commands still wait behind others",
          "clactor.limits.pending-commands");
    } else if (order.exceeds(station.settings.pendingCommands + mostGhosts)) {
      return new OverloadedException(
          "over "
              + mostGhosts
              + " cancelled or expired commands wait for the actor of "
              + station.name()
              + ", which may be stuck in its driver",
          "clactor.limits.pending-commands");
    }
    long temporary =
        tasks.length > 0 && tasks[0].receipt instanceof Batch ? temporaryBytes(tasks) : 0;
    Quota.Limit refused = temporary == 0 ? null : account.memory().refuses(temporary);
    if (refused != null) {
      return refused.refusal("a graph call", temporary);
    }
    for (int i = 0; i < tasks.length; i++) {
      refused = tasks[i].quota().take(1);
      if (refused != null) {
        for (int j = 0; j < i; j++) {
          tasks[j].quota().give(1);
        }
        return refused.refusal(
            tasks.length == 1 ? tasks[0].order.toString() : "a batch of commands", tasks.length);
      }
    }
    for (Task task : tasks) {
      task.admitted = true;
    }
    station.counters.admitted.addAndGet(tasks.length);
    return null;
  }

  private static long temporaryBytes(Task[] tasks) {
    Set<Allocation> seen = new HashSet<>();
    long bytes = 0;
    for (Task task : tasks) {
      for (Access access : task.order.work().accesses()) {
        if (access.resource() instanceof Allocation allocation
            && allocation.isTemporary()
            && seen.add(allocation)) {
          bytes += allocation.bytes();
        }
      }
    }
    return bytes;
  }

  /** Starts a task's deadline and gates. They work while the actor is busy or restarting. */
  private void watch(Task task, Order what) {
    if (what.deadline() >= 0) {
      task.watch(station.threads.after(what.deadline(), () -> task.abort(Failures.expired(what))));
    }
    for (int i = 0; i < what.gates().size(); i++) {
      Order.Gate gate = what.gates().get(i);
      long timeout =
          gate.timeout() >= 0 || gate.stage() instanceof Receipt
              ? gate.timeout()
              : station.settings.afterTimeout;
      await(
          task,
          what.toString(),
          gate.stage() instanceof Outcome<?> command && command instanceof Receipt
              ? command.verdict()
              : gate.stage(),
          timeout);
    }
  }

  private void await(Task task, String name, CompletionStage<?> stage, long timeout) {
    CompletableFuture<Boolean> passed = new CompletableFuture<>();
    try {
      stage.whenComplete(
          (value, error) -> {
            if (error != null) {
              task.abort(Failures.ofStage(name, Causes.unwrap(error)));
            } else if (passed.complete(true) && task.openGate()) {
              station.inbox.recheck(task);
            }
          });
    } catch (Throwable e) { // The stage may be of the user's own class.
      task.abort(Failures.ofStage(name, e));
      return;
    }
    if (timeout >= 0 && !passed.isDone()) {
      Future<?> timer =
          station.threads.after(
              timeout,
              () -> {
                if (passed.complete(false)) {
                  task.abort(
                      new DeadlineException(
                          name
                              + " did not run: a stage that it waited for took more than "
                              + Duration.ofNanos(timeout),
                          false));
                }
              });
      passed.thenRun(() -> timer.cancel(false));
      if (task.receipt instanceof Outcome<?> outcome) {
        outcome.verdict().whenComplete((value, error) -> timer.cancel(false));
      }
    }
  }
}
