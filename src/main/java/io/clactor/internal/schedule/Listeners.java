package io.clactor.internal.schedule;

import io.clactor.DeviceListener;
import io.clactor.DeviceState;
import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.error.ClactorException;
import io.clactor.internal.command.Order;
import io.clactor.internal.support.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells a device's listeners what happens, on the completion executor. Any thread may call it. */
public final class Listeners {
  private static final Logger LOG = LoggerFactory.getLogger(Listeners.class);
  private static final int MOST_REPORTS = 1 << 18;

  private final CallQueue reports;
  private final CallQueue news;
  private final AtomicLong dropped = new AtomicLong();
  private final AtomicLong errors = new AtomicLong();

  /** Replaced and never changed, so that a call can keep it without a copy. */
  private volatile List<DeviceListener> all = List.of();

  /** The newest state among the {@link #news}. */
  private DeviceState state = DeviceState.STARTING;

  Listeners(Threads threads) {
    this.reports = new CallQueue(threads::complete);
    this.news = new CallQueue(threads::complete);
  }

  /** Adds a listener, which hears the present state and then each later one. */
  public void add(DeviceListener listener) {
    synchronized (this) {
      List<DeviceListener> more = new ArrayList<>(all);
      more.add(Objects.requireNonNull(listener, "listener"));
      all = List.copyOf(more);
      DeviceState present = state;
      news.add(callTo(List.of(listener), added -> added.stateChanged(present)));
    }
    news.start();
  }

  public synchronized void remove(DeviceListener listener) {
    List<DeviceListener> fewer = new ArrayList<>(all);
    fewer.remove(listener);
    all = List.copyOf(fewer);
  }

  void entered(DeviceState next) {
    synchronized (this) {
      state = next;
      if (!queue(listener -> listener.stateChanged(next))) {
        return;
      }
    }
    news.start();
  }

  /** Makes a call after those that were asked for before it. */
  public void inOrder(Consumer<DeviceListener> call) {
    if (queue(call)) {
      news.start();
    }
  }

  private synchronized boolean queue(Consumer<DeviceListener> call) {
    if (all.isEmpty()) {
      return false;
    }
    news.add(callTo(all, call));
    return true;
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
    if (reports.backlog() >= MOST_REPORTS) {
      long count = dropped.incrementAndGet();
      if (Long.bitCount(count) == 1) {
        LOG.warn("A DeviceListener is too slow; {} reports of commands have been dropped", count);
      }
      return;
    }
    reports.add(callTo(all, call));
    reports.start();
  }

  /** A listener that is added while the call waits must not take it for news. */
  private Runnable callTo(List<DeviceListener> present, Consumer<DeviceListener> call) {
    return () -> {
      for (DeviceListener listener : present) {
        if (all.contains(listener)) {
          tell(listener, call);
        }
      }
    };
  }

  private void tell(DeviceListener listener, Consumer<DeviceListener> call) {
    try {
      call.accept(listener);
    } catch (Throwable e) {
      long count = errors.incrementAndGet();
      if (Long.bitCount(count) == 1) {
        LOG.warn("A DeviceListener threw; {} have so far", count, e);
      }
    }
  }
}
