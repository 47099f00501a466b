package io.clactor.internal.schedule;

import io.clactor.DeviceListener;
import io.clactor.DeviceState;
import io.clactor.error.ClactorException;
import io.clactor.error.ClosedException;
import io.clactor.error.DeviceLostException;
import io.clactor.internal.driver.Connector;
import io.clactor.internal.memory.Loss;
import io.clactor.internal.support.Threads;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens, restarts, loses and closes one device. Whatever happens, each task gets its outcome. The
 * public methods are for any thread and the rest for the actor; what blocks runs on a thread of its
 * own.
 */
public final class Lifecycle {
  private static final Logger LOG = LoggerFactory.getLogger(Lifecycle.class);

  /**
   * How long a closing device waits for an actor that is stuck in the driver, or a driver that is
   * stuck.
   */
  private static final long GRACE_NANOS = 3_000_000_000L;

  private final Station station;
  private final Connector connector;
  private final TaskGraph graph;
  private final Admission admission;
  private final Opener opener;
  private final Rescue rescue;
  private final AtomicBoolean used = new AtomicBoolean();
  private final AtomicBoolean closing = new AtomicBoolean();
  private final AtomicBoolean connectorOpen = new AtomicBoolean(true);
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
  private volatile DeviceState state = DeviceState.STARTING;
  private volatile CompletableFuture<Connection> awaited = new CompletableFuture<>();
  private volatile @Nullable Connection connection;

  /** Null unless the device can take work. */
  @Nullable Dispatcher dispatcher;

  /** What a crash left on the device, while it drains. */
  private volatile @Nullable Wreck wreck;

  private boolean recovering;
  private boolean ended;

  Lifecycle(Station station, Connector connector, TaskGraph graph, Admission admission) {
    this.station = station;
    this.connector = connector;
    this.graph = graph;
    this.admission = admission;
    this.opener = new Opener(station, connector, this::connected, this::lose);
    this.rescue = new Rescue(station, graph);
  }

  /** Opens the device, if this is its first use. */
  public void use() {
    if (!used.get() && used.compareAndSet(false, true)) {
      station.inbox.post(
          () -> {
            limitOutage(awaited);
            opener.open();
          });
    }
  }

  public DeviceState state() {
    return state;
  }

  /** The connection, once there is one. The future may complete on the actor. */
  public CompletableFuture<Connection> connection() {
    use();
    ClactorException refusal = admission.refusal();
    return refusal != null ? CompletableFuture.failedFuture(refusal) : awaited;
  }

  /** The connection, if there is one now. */
  public @Nullable Connection current() {
    return connection;
  }

  /** Adds a listener, which hears the present state and then each later one. */
  public synchronized void listen(DeviceListener listener) {
    station.listeners.add(listener, state);
  }

  private synchronized void enter(DeviceState next) {
    if (state != next
        && state != DeviceState.CLOSED
        && (state != DeviceState.CLOSING || next == DeviceState.CLOSED)) {
      state = next;
      station.supervision.room();
      station.listeners.inOrder(listener -> listener.stateChanged(next));
    }
  }

  private void connected(Connection opened) {
    connection = opened;
    dispatcher = new Dispatcher(station, graph, opened);
    station.sharesCores = opened.driver.traits().usesHostCores();
    enter(DeviceState.READY);
    awaited.complete(opened);
    if (recovering) {
      recovering = false;
      LOG.info("{} is back", station.name());
      station.listeners.inOrder(DeviceListener::recovered);
    }
  }

  /** Fails what has waited too long for the device, again and again while it stays away. */
  private void limitOutage(CompletableFuture<Connection> pending) {
    Future<?> timer =
        station.threads.after(
            station.settings.restartWait,
            () ->
                station.inbox.post(
                    () -> {
                      if (!pending.isDone() && !ended) {
                        DeviceLostException failure = stillAway();
                        graph.clear(task -> failure);
                        awaited = new CompletableFuture<>();
                        limitOutage(awaited);
                        pending.completeExceptionally(failure);
                      }
                    }));
    pending.whenComplete((opened, error) -> timer.cancel(false));
  }

  private DeviceLostException stillAway() {
    Throwable cause = opener.lastFailure();
    return new DeviceLostException(
        station.name()
            + " was not back within clactor.restart.wait, "
            + Duration.ofNanos(station.settings.restartWait)
            + (cause == null
                ? ""
                : "; the last try to open it failed: " + Failures.wrap(cause, false).getMessage()),
        List.of(),
        cause,
        false);
  }

  /** Fails all that is unconfirmed and invalidates the buffers. */
  void lose(DeviceFault fault) {
    Wreck remains = remains();
    boolean comesBack = connector.reopens() && !closing.get();
    String reason = station.name() + " was lost: " + fault.getMessage();
    DeviceLostException loss =
        new DeviceLostException(reason, remains.suspects(), fault.getCause(), false);
    DeviceLostException midway =
        new DeviceLostException(reason, remains.suspects(), fault.getCause(), true);
    LOG.error("{}", loss.getMessage());
    Connection lost = connection;
    if (comesBack && lost == null) {
      // It went while it was being opened, when no buffer was on it yet.
      opener.reopenLater();
      return;
    }
    CompletableFuture<Connection> pending = awaited;
    if (comesBack) {
      awaited = new CompletableFuture<>();
      limitOutage(awaited);
      recovering = true;
      station.counters.restarts.incrementAndGet();
    } else if (!closing.get()) {
      admission.shut(() -> new DeviceLostException(reason, loss.suspectKernels(), loss, false));
    }
    station.heap.lose(new Loss(reason, loss), comesBack);
    enter(comesBack ? DeviceState.RESTARTING : DeviceState.LOST);
    pending.completeExceptionally(loss);
    if (!comesBack) {
      takeInbox();
    }
    disconnect(remains, loss, task -> task.hasStarted() ? midway : loss);
    opener.forget();
    Threads.detach("abandon", () -> remains.abandon(lost));
    if (comesBack) {
      opener.reopenLater();
    }
  }

  private Wreck remains() {
    return wreck != null ? wreck : Wreck.of(station, dispatcher);
  }

  private void takeInbox() {
    for (Object next = station.inbox.submitted.poll();
        next != null;
        next = station.inbox.submitted.poll()) {
      if (next instanceof Task task) {
        graph.submit(task);
      }
    }
  }

  private void disconnect(
      Wreck remains, ClactorException reason, Function<Task, ClactorException> failures) {
    remains.adopt(graph.clear(failures));
    Connection old = connection;
    if (old != null) {
      old.refuse(reason);
    }
    connection = null;
    dispatcher = null;
    wreck = null;
  }

  /**
   * The actor has thrown, so nothing that it kept is trusted. Its tasks fail; the device drains,
   * and keeps its buffers.
   */
  void crashed(Throwable cause) {
    String reason = "the actor of " + station.name() + " crashed and restarts: " + cause;
    Connection kept = connection;
    station.counters.restarts.incrementAndGet();
    if (kept == null || wreck != null) {
      graph.clear(task -> new ClactorException(reason, cause, false));
      return;
    }
    Wreck remains = Wreck.of(station, dispatcher);
    enter(DeviceState.RESTARTING);
    remains.adopt(
        graph.clear(
            task ->
                new ClactorException(task.order + " failed: " + reason, cause, task.hasStarted())));
    wreck = remains;
    dispatcher = null;
    Future<?> timer =
        station.threads.after(
            station.settings.timeLimit,
            () ->
                drained(
                    remains,
                    new DeviceFault("it did not drain within clactor.queue.time-limit", null)));
    Threads.detach(
        "recover",
        () -> {
          DeviceFault fault = remains.drain(kept);
          timer.cancel(false);
          drained(remains, fault);
        });
  }

  private void drained(Wreck remains, @Nullable DeviceFault fault) {
    station.inbox.post(
        () -> {
          Connection kept = connection;
          if (wreck != remains || kept == null) {
            return;
          } else if (fault != null) {
            lose(fault);
            return;
          }
          wreck = null;
          remains.salvage(kept);
          dispatcher = new Dispatcher(station, graph, kept);
          enter(DeviceState.READY);
        });
  }

  /**
   * Refuses new work, drains for a bounded time and frees everything. The future may complete on
   * any thread.
   */
  public CompletableFuture<Boolean> close() {
    if (closing.compareAndSet(false, true)) {
      admission.shut(() -> new ClosedException(station.name() + " is closed"));
      enter(DeviceState.CLOSING);
      long patience = station.settings.shutdownTimeout;
      Future<?> force = station.threads.after(patience, () -> station.inbox.post(this::end));
      Future<?> giveUp =
          station.threads.after(
              patience + GRACE_NANOS,
              () -> {
                failWithoutActor(
                    started ->
                        new ClosedException(
                            station.name() + " was closed while its driver was stuck", started));
                Threads.detach("close", this::closeConnector);
                finishClosing();
              });
      closed.thenRun(() -> List.of(force, giveUp).forEach(timer -> timer.cancel(false)));
      station.inbox.post(this::endIfDrained);
    }
    return closed;
  }

  void endIfDrained() {
    if (closing.get()
        && !ended
        && !opener.isOpening()
        && wreck == null
        && graph.isEmpty()
        && admission.refusal() != null
        && station.inbox.submitted.isEmpty()) {
      end();
    }
  }

  /** Closes at once, failing what is left. */
  void end() {
    if (ended) {
      return;
    }
    ended = true;
    opener.stop();
    close();
    takeInbox();
    Wreck remains = remains();
    boolean idle = wreck == null && remains.isIdle();
    Connection old = connection;
    ClosedException reason = new ClosedException(station.name() + " is closed");
    awaited.completeExceptionally(reason);
    disconnect(
        remains,
        reason,
        task ->
            new ClosedException(
                task.order
                    + " was still pending when "
                    + station.name()
                    + " closed, after clactor.shutdown-timeout",
                task.hasStarted()));
    station.heap.close();
    Threads.detach(
        "close",
        () -> {
          try {
            if (idle && old != null) {
              remains.close(old);
            } else {
              remains.abandon(old);
            }
          } catch (RuntimeException e) {
            LOG.warn("Closing {} failed", station.name(), e);
          } finally {
            closeConnector();
            finishClosing();
          }
        });
  }

  /** Ends the worker or the link behind the device, which may be all that frees a stuck driver. */
  private void closeConnector() {
    try {
      if (connectorOpen.getAndSet(false)) {
        connector.close();
      }
    } catch (RuntimeException e) {
      LOG.warn("Closing {} failed", station.name(), e);
    }
  }

  private void finishClosing() {
    enter(DeviceState.CLOSED);
    closed.complete(true);
  }

  /**
   * Gives up on an actor that has been inside one driver call for the time limit. Any thread may
   * call it.
   */
  void stuck() {
    DeviceFault fault =
        new DeviceFault("a driver call did not return within clactor.queue.time-limit", null);
    String reason = station.name() + " was lost: " + fault.getMessage();
    LOG.error("{}", reason);
    List<String> suspects = rescue.suspects();
    Function<Boolean, DeviceLostException> loss =
        started -> new DeviceLostException(reason, suspects, null, started);
    boolean comesBack = connector.reopens() && !closing.get();
    if (!comesBack && !closing.get()) {
      admission.shut(() -> loss.apply(false));
      station.heap.lose(new Loss(reason, loss.apply(false)), false);
    }
    enter(comesBack ? DeviceState.RESTARTING : DeviceState.LOST);
    failWithoutActor(loss);
    if (comesBack) {
      rescue.limitWaits(loss.apply(false));
    }
    station.inbox.post(() -> lose(fault));
  }

  /** Fails all work and builds. {@code failure} is told whether the work has started. */
  private void failWithoutActor(Function<Boolean, ? extends ClactorException> failure) {
    ClactorException unstarted = failure.apply(false);
    Connection open = connection;
    rescue.failAll(failure);
    awaited.completeExceptionally(unstarted);
    if (open != null) {
      open.refuse(unstarted);
    }
  }
}
