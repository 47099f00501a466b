package io.clactor.internal.schedule;

import io.clactor.command.ExecutionStatus;
import io.clactor.error.ClactorException;
import io.clactor.internal.driver.Connector;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.support.Settings;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * A device's logical queue: the loop that its actor runs. Each pass takes what has been submitted,
 * starts what it can and collects what has ended. With nothing to do it spins briefly, because
 * waking a thread costs more than a small command does; then it waits for a callback, or polls ever
 * more slowly, or sleeps if the device is idle. Only the actor calls it, except where a method says
 * otherwise.
 */
public final class CommandQueue {
  /** How long the actor keeps one message, so that it hears soon if it is to stop. */
  private static final long TURN_NANOS = 2_000_000;

  private static final long LONGEST_POLL_NANOS = 1_000_000;

  /** How often a busy actor asks about every lane, and not just the oldest. */
  private static final long SWEEP_NANOS = 100_000;

  private static final long LONGEST_TRANSFER_SPIN_NANOS = 3_000_000;

  /** What a long pause of the JVM may take without the actor counting as stuck. */
  private static final long STUCK_MARGIN_NANOS = 10_000_000_000L;

  private static final int MOST_TAKEN = 4096;

  public final Admission admission;
  public final Lifecycle lifecycle;
  private final Station station;
  private final Settings settings;
  private final Inbox inbox;
  private final TaskGraph graph;
  private final AtomicBoolean watching = new AtomicBoolean();
  private final Runnable requestPoll = this::requestPoll;
  private volatile long heartbeat;
  private volatile boolean awaitingCallback;
  private long lastWork = System.nanoTime();
  private long lastSweep = lastWork;
  private boolean pollRequested;

  /**
   * A queue whose device is not yet open.
   *
   * @param tracking whether to infer dependencies, which only a test of the tests turns off
   */
  public CommandQueue(Station station, Connector connector, boolean tracking) {
    this.station = station;
    this.settings = station.settings;
    this.inbox = station.inbox;
    this.graph = new TaskGraph(station, tracking);
    this.admission = new Admission(station);
    this.lifecycle = new Lifecycle(station, connector, graph, admission);
  }

  /**
   * Works for a short while, and says whether the actor must call again without waiting to be
   * woken.
   */
  public boolean turn() {
    long start = System.nanoTime();
    heartbeat = start;
    watch();
    try {
      for (long now = start; now - start < TURN_NANOS; now = System.nanoTime()) {
        if (pass(now)) {
          lastWork = System.nanoTime();
        } else if (rest(now)) {
          return false;
        }
      }
    } catch (DeviceFault fault) {
      lifecycle.lose(fault);
    } catch (ClactorException e) {
      lifecycle.lose(new DeviceFault("its driver failed", e));
    } catch (RuntimeException | Error e) {
      lifecycle.crashed(e);
      throw new IllegalStateException("the actor of " + station.name() + " crashed", e);
    }
    return true;
  }

  private boolean pass(long now) {
    boolean worked = take();
    Dispatcher dispatcher = lifecycle.dispatcher;
    if (dispatcher != null) {
      worked |= dispatcher.dispatch();
      if (!dispatcher.lanes.busy.isEmpty()) {
        worked |= collect(dispatcher.completions, worked, now);
      }
    }
    graph.drain();
    lifecycle.endIfDrained();
    return worked;
  }

  private void requestPoll() {
    pollRequested = true;
  }

  private boolean take() {
    int taken = 0;
    for (Object next; taken < MOST_TAKEN && (next = inbox.notices.poll()) != null; taken++) {
      if (next instanceof Task task) {
        graph.check(task);
      } else {
        ((Runnable) next).run();
      }
    }
    for (Object next; taken < 2 * MOST_TAKEN && (next = inbox.submitted.poll()) != null; taken++) {
      if (next instanceof Task task) {
        graph.submit(task);
      } else {
        graph.apply((MarkChanges) next);
      }
    }
    return taken > 0;
  }

  private boolean collect(Completions completions, boolean busy, long now) {
    boolean ended = false;
    if (settings.completion != Settings.Completion.CALLBACKS || pollRequested) {
      boolean all = pollRequested || !busy || now - lastSweep > SWEEP_NANOS;
      lastSweep = all ? now : lastSweep;
      ended = completions.poll(all);
    }
    pollRequested = false;
    completions.checkProgress(now);
    if (settings.completion == Settings.Completion.CALLBACKS) {
      completions.arm(requestPoll);
    }
    return ended;
  }

  /** Waits a little, or returns true if the actor can wait for a message. */
  private boolean rest(long now) {
    long idle = now - lastWork;
    if (idle < settings.spin) {
      station.pause();
      return false;
    }
    Dispatcher dispatcher = lifecycle.dispatcher;
    if (dispatcher != null && !dispatcher.lanes.busy.isEmpty()) {
      boolean cheapCallbacks =
          Objects.requireNonNull(lifecycle.current()).driver.traits().cheapCallbacks();
      if (settings.completion == Settings.Completion.POLLING
          || (settings.completion == Settings.Completion.AUTO && !cheapCallbacks)) {
        // The next part of a large transfer is due within a few milliseconds, and a park overshoots
        // by 5% of that.
        if (settings.spin > 0
            && !station.sharesCores
            && idle < Math.min(LONGEST_TRANSFER_SPIN_NANOS, dispatcher.lanes.transferNanos())) {
          station.pause();
        } else {
          inbox.park(Math.min(LONGEST_POLL_NANOS, idle / 16));
        }
        return false;
      }
      dispatcher.completions.arm(requestPoll);
      awaitingCallback = true;
    } else {
      awaitingCallback = false;
    }
    return inbox.sleep();
  }

  /** Keeps the watchdog going. It stops by itself when the device is idle. */
  private void watch() {
    if (watching.compareAndSet(false, true)) {
      station.threads.after(settings.watchdogInterval, this::checkUp);
    }
  }

  /**
   * On the timer's thread: polls for callbacks that never came, and notices an actor that is stuck
   * in the driver.
   */
  private void checkUp() {
    if (System.nanoTime() - heartbeat
            > settings.timeLimit + 2 * settings.watchdogInterval + STUCK_MARGIN_NANOS
        && inbox.isAwake()) {
      watching.set(false);
      lifecycle.stuck();
      return;
    }
    watching.set(false);
    if (inbox.isAwake() || awaitingCallback) {
      inbox.post(requestPoll);
      watch();
    }
  }

  /** The actor has stopped for good. */
  public void stopped() {
    lifecycle.end();
  }

  /** How far a task has come. Any thread may ask; {@code answer} runs on the actor. */
  public void statusOf(Task task, Consumer<ExecutionStatus> answer) {
    inbox.post(() -> answer.accept(statusOf(task)));
  }

  private ExecutionStatus statusOf(Task task) {
    Connection connection = lifecycle.current();
    if (task.hasEnded()) {
      return task.outcome();
    } else if (!task.hasStarted()) {
      return ExecutionStatus.WAITING;
    } else if (task.run == null || connection == null) {
      return ExecutionStatus.RUNNING;
    }
    // An end that is not yet confirmed counts as running.
    return switch (connection.driver.status(
        task.signal != null ? task.signal : Objects.requireNonNull(task.run.end))) {
      case Driver.QUEUED -> ExecutionStatus.QUEUED;
      case Driver.SUBMITTED -> ExecutionStatus.SUBMITTED;
      default -> ExecutionStatus.RUNNING;
    };
  }
}
