package io.clactor.internal.batch;

import io.clactor.Device;
import io.clactor.DeviceState;
import io.clactor.RequestRunner;
import io.clactor.graph.DeviceGroup;
import io.clactor.internal.memory.Heap;
import io.clactor.internal.plan.GraphPlan;
import io.clactor.internal.support.Settings;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * The devices behind a runner, and their completion executor. A group with no member has none; the
 * common pool then fails the futures that are left. Safe on any thread.
 */
public final class RunnerDevices implements Executor {
  private static final Executor TIMER_THREAD =
      CompletableFuture.delayedExecutor(0, TimeUnit.NANOSECONDS, Runnable::run);

  private final RequestRunner runner;
  private final List<Device> alone;

  public RunnerDevices(RequestRunner runner) {
    this.runner = Objects.requireNonNull(runner, "runner");
    this.alone = runner instanceof Device device ? List.of(device) : List.of();
  }

  public RequestRunner runner() {
    return runner;
  }

  /** The devices now. */
  public List<Device> list() {
    return runner instanceof DeviceGroup group ? group.devices() : alone;
  }

  @Override
  public void execute(Runnable task) {
    List<Device> devices = list();
    if (devices.isEmpty()) {
      ForkJoinPool.commonPool().execute(task);
    } else {
      ((GraphPlan.Runner) devices.get(0)).completionExecutor().execute(task);
    }
  }

  /** Runs a task on the executor after a delay, unless the result is cancelled. */
  public Future<?> schedule(long nanos, Runnable task) {
    return onTimer(nanos, () -> execute(task));
  }

  /**
   * Runs a short step on the JDK's one timer thread, where no slow continuation can hold it up. It
   * must run no user's code. It never runs on the thread that sets or cancels it, which may be in
   * the middle of changing what the step looks at.
   */
  static Future<?> onTimer(long nanos, Runnable step) {
    CompletableFuture<Boolean> timer = new CompletableFuture<>();
    // A plain continuation may be run by any thread that touches the future as it completes.
    timer.thenRunAsync(step, TIMER_THREAD);
    return timer.completeOnTimeout(true, nanos, TimeUnit.NANOSECONDS);
  }

  /** A tenant's weight in the settings. */
  double weight(String tenant) {
    List<Device> devices = list();
    if (devices.isEmpty()) {
      return 1;
    }
    Settings settings = ((BatchDevice) devices.get(0)).heap().settings();
    return settings.shares.getOrDefault(tenant, settings.defaultShare).weight();
  }

  /** The most bytes that a tenant's batch can have now, on whichever device it runs. */
  long room(String tenant, int batchesInFlight) {
    long room = Long.MAX_VALUE;
    for (Device device : list()) {
      Heap heap = ((BatchDevice) device).heap();
      // A lost device goes on counting its buffers, and gets no batch.
      if (device.state() != DeviceState.LOST) {
        room = Math.min(room, heap.account().tenant(tenant).allowance().openBytes().room());
        // A buffer is rounded up to a power of two, and is kept while its answers are cut out.
        room = Math.min(room, heap.settings().pinnedMemory / 4 / batchesInFlight);
      }
    }
    return room;
  }
}
