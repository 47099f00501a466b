package io.clactor.internal.schedule;

import io.clactor.command.QueueInfo;
import io.clactor.internal.memory.Heap;
import io.clactor.internal.memory.View;
import io.clactor.internal.support.Counters;
import io.clactor.internal.support.Settings;
import io.clactor.internal.support.Threads;
import io.clactor.platform.ComputeContext;
import io.clactor.platform.DeviceInfo;

/** The parts of one device that outlive its actor and its driver, and that any thread may use. */
public final class Station {
  /** Hears what needs a supervisor. Any thread may call it, and it returns at once. */
  public interface Supervision {
    /** A pool has a block to trim later. */
    void pooled();

    void leaked(String buffer, Throwable site);

    /** Some of a limit came back. */
    void room();
  }

  private record Description(
      DeviceInfo deviceInfo, ComputeContext context, boolean isOutOfOrder, boolean isProfiling)
      implements QueueInfo {}

  public final Settings settings;
  public final Threads threads;
  public final Counters counters = new Counters();
  public final Inbox inbox;
  public final QueueInfo queue;
  public final Listeners listeners;
  public final Heap heap;
  public final Tenants tenants;
  final Supervision supervision;

  /** Whether a command waits for memory, so that freeing some must wake the actor. */
  volatile boolean starved;

  /** Aborted tasks that still hold their place in the order. */
  volatile int ghosts;

  /** Whether a spinning thread should give way, because kernels need the same cores. */
  volatile boolean sharesCores = true;

  public Station(
      DeviceInfo device,
      ComputeContext context,
      Settings settings,
      Threads threads,
      Supervision supervision) {
    this.settings = settings;
    this.threads = threads;
    this.inbox = new Inbox(settings.spoiledRanges);
    this.supervision = supervision;
    this.queue = new Description(device, context, settings.outOfOrder, settings.profiling);
    this.listeners = new Listeners(threads);
    this.heap =
        new Heap(
            device,
            context,
            settings,
            counters,
            new Heap.Listener() {
              @Override
              public void freed() {
                if (starved) {
                  inbox.post(() -> {});
                }
              }

              @Override
              public void pooled() {
                supervision.pooled();
              }

              @Override
              public void leaked(String buffer, Throwable site) {
                supervision.leaked(buffer, site);
              }

              @Override
              public void overwritten(View view) {
                inbox.submitted.mend(view);
                inbox.wake();
              }
            });
    this.tenants = new Tenants(settings, heap.budget(), supervision::room);
  }

  /** One turn of a brief spin. */
  @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on it.
  void pause() {
    if (sharesCores) {
      Thread.yield();
    } else {
      Thread.onSpinWait();
    }
  }

  String name() {
    return queue.deviceInfo().name();
  }
}
