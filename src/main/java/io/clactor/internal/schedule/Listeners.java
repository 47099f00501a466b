package io.clactor.internal.schedule;

import io.clactor.DeviceListener;
import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.error.ClactorException;
import io.clactor.internal.command.Order;
import io.clactor.internal.support.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells a device's listeners what happens, on the completion executor. Any thread may call it. */
public final class Listeners {
  private static final Logger LOG = LoggerFactory.getLogger(Listeners.class);
  private static final int MOST_REPORTS = 1 << 18;

  private final Queue<Runnable> reports = new ConcurrentLinkedQueue<>();
  private final AtomicInteger backlog = new AtomicInteger();
  private final AtomicLong dropped = new AtomicLong();
  private final AtomicLong errors = new AtomicLong();
  private final Threads threads;

  /** Not the lock of {@link #inOrder}, under which an executor may run a listener. */
  private final Object changing = new Object();

  private CompletableFuture<?> last = CompletableFuture.completedFuture(true);

  /** Replaced and never changed, so that a report can keep it without a copy. */
  private volatile List<DeviceListener> all = List.of();

  Listeners(Threads threads) {
    this.threads = threads;
  }

  public void add(DeviceListener listener) {
    synchronized (changing) {
      List<DeviceListener> more = new ArrayList<>(all);
      more.add(Objects.requireNonNull(listener, "listener"));
      all = List.copyOf(more);
    }
  }

  public void remove(DeviceListener listener) {
    synchronized (changing) {
      List<DeviceListener> fewer = new ArrayList<>(all);
      fewer.remove(listener);
      all = List.copyOf(fewer);
    }
  }

  /** Makes a call after those that were asked for before it. */
  public synchronized void inOrder(Consumer<DeviceListener> call) {
    if (!all.isEmpty()) {
      last =
          last.thenRunAsync(() -> all.forEach(listener -> tell(listener, call)), threads::complete);
    }
  }

  void completed(Event event) {
    if (!all.isEmpty()) {
      report(listener -> listener.commandCompleted(event));
    }
  }

  void failed(Order order, ClactorException failure) {
    if (!all.isEmpty()) {
      CommandType type = order.type();
      String name = order.name();
      report(listener -> listener.commandFailed(type, name, failure));
    }
  }

  private void report(Consumer<DeviceListener> call) {
    if (backlog.get() >= MOST_REPORTS) {
      long count = dropped.incrementAndGet();
      if (Long.bitCount(count) == 1) {
        LOG.warn("A DeviceListener is too slow; {} reports of commands have been dropped", count);
      }
      return;
    }
    // A listener that is added while this report waits must not take it for news.
    List<DeviceListener> present = all;
    reports.add(
        () -> {
          for (DeviceListener listener : present) {
            if (all.contains(listener)) {
              tell(listener, call);
            }
          }
        });
    if (backlog.getAndIncrement() == 0) {
      threads.complete(this::drain);
    }
  }

  private void drain() {
    do {
      reports.remove().run();
    } while (backlog.decrementAndGet() > 0);
  }

  private void tell(DeviceListener listener, Consumer<DeviceListener> call) {
    try {
      call.accept(listener);
    } catch (RuntimeException | Error e) {
      long count = errors.incrementAndGet();
      if (Long.bitCount(count) == 1) {
        LOG.warn("A DeviceListener threw; {} have so far", count, e);
      }
    }
  }
}
