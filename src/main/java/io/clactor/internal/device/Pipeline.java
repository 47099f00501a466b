package io.clactor.internal.device;

import io.clactor.command.ExecutionStatus;
import io.clactor.command.QueueInfo;
import io.clactor.error.ClactorException;
import io.clactor.internal.action.Actions;
import io.clactor.internal.connection.Connection;
import io.clactor.internal.dependency.DependencyGraph;
import io.clactor.internal.dependency.Node;
import io.clactor.internal.dispatch.Completions;
import io.clactor.internal.dispatch.Dispatcher;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.execute.TaskRunner;
import io.clactor.internal.execute.UnfinishedWork;
import io.clactor.internal.future.Completer;
import io.clactor.internal.listener.Listeners;
import io.clactor.internal.memory.Heap;
import io.clactor.internal.nap.IdleSpin;
import io.clactor.internal.nap.Naps;
import io.clactor.internal.spoil.SpoilLog;
import io.clactor.internal.submit.SubmissionQueue;
import io.clactor.internal.support.Doorbell;
import io.clactor.internal.support.Settings;
import io.clactor.internal.support.Spinner;
import io.clactor.internal.task.Task;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The loop that moves tasks through the stages. Each pass takes what has been submitted, starts
 * what it can and collects what has ended. With nothing to do it spins briefly, because waking a
 * thread costs more than a small command does. Then it waits for a callback, or polls between
 * {@link Naps}, or sleeps if the device is idle.
 *
 * <p>It outlives the actor's restarts. Only the actor calls it, except where a method says so.
 */
public final class Pipeline {
  /** How long one turn lasts at most, so that Pekko can soon stop the actor if it must. */
  private static final long TURN_NANOS = 2_000_000;

  /** How often a busy actor asks about every lane, and not just the oldest. */
  private static final long SWEEP_NANOS = 100_000;

  /** How many submissions, and how many changed tasks, one pass takes. */
  private static final int MOST_TAKEN = 4096;

  private final Settings settings;
  private final Heap heap;
  private final SubmissionQueue submitted;
  private final Doorbell doorbell;
  private final Completer completer;
  private final Spinner spinner;
  private final IdleSpin idleSpin;
  private final DependencyGraph graph;
  private final Function<Connection, TaskRunner> newRunner;

  /** The nodes whose tasks other threads have aborted, or whose gates they have opened. */
  private final Queue<Node> changed = new ConcurrentLinkedQueue<>();

  /** The watchdog asks for a poll with this, in case a callback never comes. */
  private final AtomicBoolean pollDue = new AtomicBoolean();

  // The watchdog reads these two.
  private volatile long turnStart;
  private volatile boolean awaitingCallback;

  /** Null unless the device can take work. */
  private @Nullable TaskRunner runner;

  private boolean usesCallbacks;
  private long lastWork = System.nanoTime();
  private long lastSweep = lastWork;

  /** Whether the actor has napped since it last had something to do. */
  private boolean napped;

  public Pipeline(
      Heap heap,
      QueueInfo queue,
      SubmissionQueue submitted,
      Completer completer,
      Listeners listeners,
      Doorbell doorbell) {
    this.settings = heap.settings();
    this.heap = heap;
    this.submitted = submitted;
    this.doorbell = doorbell;
    this.completer = completer;
    this.spinner = completer.spinner();
    this.idleSpin = new IdleSpin(settings.spin, settings.longestSpin);
    this.graph = new DependencyGraph(heap, node -> doorbell.post(changed, node));
    this.newRunner =
        connection ->
            new TaskRunner(
                graph,
                new Actions(connection, heap, queue, completer.threads(), doorbell),
                heap.account(),
                listeners);
  }

  /** Starts to run tasks on this connection. */
  void connect(Connection connection) {
    Driver.Traits traits = connection.driver.traits();
    runner = newRunner.apply(connection);
    usesCallbacks =
        settings.completion == Settings.Completion.CALLBACKS
            || (settings.completion == Settings.Completion.AUTO && traits.cheapCallbacks());
    spinner.setSharesCores(traits.usesHostCores());
    doorbell.ring();
  }

  /** Stops the jobs, and lists what is under way. {@link #failAll} must follow. */
  UnfinishedWork stop() {
    return new UnfinishedWork(runner, heap.counters());
  }

  /**
   * Fails every task in the graph, and runs no more until the next {@link #connect}. Those that
   * have started go to {@code unfinished}. If the heap is full, this can be called again.
   */
  void failAll(UnfinishedWork unfinished, Function<Task, ClactorException> failures) {
    assert doorbell.isActor();
    unfinished.adopt(graph.failAll(failures));
    graph.clear();
    runner = null;
    awaitingCallback = false;
  }

  /** Takes in all that has been submitted, so that {@link #failAll} includes it. */
  void takeAll() {
    while (take()) {
      graph.settle();
    }
  }

  boolean isEmpty() {
    return graph.isEmpty() && submitted.peek() == null;
  }

  /** Works for a short while, and says whether the actor must come back without being woken. */
  boolean turn() {
    assert doorbell.isActor();
    long start = System.nanoTime();
    turnStart = start;
    for (long now = start;
        now - start < TURN_NANOS && !doorbell.takeInterrupt();
        now = System.nanoTime()) {
      doorbell.answer();
      if (pass(now)) {
        lastWork = System.nanoTime();
        napped = false;
      } else if (rest(now)) {
        return false;
      }
    }
    return true;
  }

  private boolean pass(long now) {
    boolean worked = take();
    if (runner != null) {
      worked |= runner.run();
      if (runner.dispatcher().isBusy()) {
        worked |= collect(runner.dispatcher().completions(), worked, now);
      }
    }
    graph.settle();
    return worked;
  }

  private boolean take() {
    int taken = 0;
    for (Node node; taken < MOST_TAKEN && (node = changed.poll()) != null; taken++) {
      graph.check(node);
    }
    for (SubmissionQueue.Entry next;
        taken < 2 * MOST_TAKEN && (next = submitted.peek()) != null;
        taken++) {
      if (graph.isEmpty() && !usesCallbacks && !spinner.sharesCores()) {
        endPause(next.task());
      }
      SpoilLog log = next.log();
      if (log != null) {
        graph.apply(log);
        next.dropLog();
      }
      graph.add(next.task());
      submitted.remove(next);
    }
    return taken > 0;
  }

  /** Hears of the first task for a device that was idle, and whose actor has a core to poll on. */
  private void endPause(Task task) {
    long pause = System.nanoTime() - lastWork;
    idleSpin.paused(pause);
    if (spinner.nanos() > 0 && pause > spinner.nanos() / 2 && !task.isAwaited()) {
      // The completion threads have gone to sleep, and one can wake while the device works.
      completer.expectWithin(spinner.nanos());
    }
  }

  private boolean collect(Completions completions, boolean busy, long now) {
    boolean asked = completions.takeCallback();
    asked |= pollDue.get() && pollDue.getAndSet(false);
    boolean ended = false;
    if (settings.completion != Settings.Completion.CALLBACKS || asked) {
      boolean all = asked || !busy || now - lastSweep > SWEEP_NANOS;
      lastSweep = all ? now : lastSweep;
      ended = completions.poll(all);
    }
    ended |= completions.checkProgress(now);
    if (settings.completion == Settings.Completion.CALLBACKS) {
      completions.requestCallbacks();
    }
    return ended;
  }

  /** Waits a little, or returns true if the actor can wait for a message. */
  private boolean rest(long now) {
    long idle = now - lastWork;
    Dispatcher busy = runner != null && runner.dispatcher().isBusy() ? runner.dispatcher() : null;
    if (busy != null && !usesCallbacks) {
      waitToPoll(busy, now, idle);
      return false;
    } else if (idle < idleSpin.nanos()) {
      spinner.pause();
      return false;
    } else if (busy != null) {
      busy.completions().requestCallbacks();
    }
    awaitingCallback = busy != null;
    return doorbell.sleep();
  }

  private void waitToPoll(Dispatcher dispatcher, long now, long idle) {
    Completions completions = dispatcher.completions();
    long spin = spinner.sharesCores() && idle >= spinner.nanos() ? 0 : spinner.nanos();
    // Tenants are charged by the ends that the actor sees, so while they compete it trusts no
    // forecast.
    boolean competing = dispatcher.hasRivals();
    long left = competing ? Long.MAX_VALUE : completions.nanosToNextEnd(now);
    boolean blind = competing || completions.isBlind();
    long nap = Naps.length(idle, spin, left, blind, dispatcher.transferNanos());
    if (nap > 0) {
      napped = true;
      doorbell.park(nap);
      return;
    } else if (napped && left < Naps.spinMargin(idle)) {
      // The completion threads have gone to sleep meanwhile.
      napped = false;
      completer.expectWithin(2 * Naps.spinMargin(idle));
    }
    spinner.pause();
  }

  ExecutionStatus statusOf(Task task) {
    if (task.hasEnded()) {
      return task.hasSucceeded() ? ExecutionStatus.COMPLETE : ExecutionStatus.FAILED;
    } else if (!task.hasStarted()) {
      return ExecutionStatus.WAITING;
    }
    return runner == null ? ExecutionStatus.RUNNING : runner.statusOf(task);
  }

  // The watchdog calls the rest, from its own thread.

  /** When the latest turn began. */
  long turnStart() {
    return turnStart;
  }

  /** Whether the actor has work, or sleeps until a callback comes. */
  boolean isActive() {
    return doorbell.isAwake() || awaitingCallback;
  }

  /** Makes an actor that waits for a callback ask the driver instead. */
  void prompt() {
    pollDue.set(true);
    if (awaitingCallback) {
      doorbell.ring();
    }
  }

  /** The tasks that the actor has taken. The list is sound only while the actor is stuck. */
  List<Task> takenTasks() {
    return graph.tasks();
  }

  List<Task> submittedTasks() {
    return submitted.tasks();
  }
}
