package io.clactor.internal.schedule;

import io.clactor.DeviceListener;
import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.error.ClactorException;
import io.clactor.internal.command.Order;
import io.clactor.internal.support.Threads;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells a device's listeners what happens, on the completion executor. Any thread may call it. */
public final class Listeners {
  private static final Logger LOG = LoggerFactory.getLogger(Listeners.class);

  private final List<DeviceListener> all = new CopyOnWriteArrayList<>();
  private final Queue<Event> events = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean draining = new AtomicBoolean();
  private final AtomicLong errors = new AtomicLong();
  private final Threads threads;
  private CompletableFuture<?> last = CompletableFuture.completedFuture(true);

  Listeners(Threads threads) {
    this.threads = threads;
  }

  public void add(DeviceListener listener) {
    all.add(Objects.requireNonNull(listener, "listener"));
  }

  public void remove(DeviceListener listener) {
    all.remove(listener);
  }

  /** Makes a call after those that were asked for before it. */
  public synchronized void inOrder(Consumer<DeviceListener> call) {
    if (!all.isEmpty()) {
      last = last.thenRunAsync(() -> tell(call), threads::complete);
    }
  }

  void completed(Event event) {
    if (!all.isEmpty()) {
      events.add(event);
      if (draining.compareAndSet(false, true)) {
        threads.complete(this::drain);
      }
    }
  }

  private void drain() {
    do {
      for (Event next = events.poll(); next != null; next = events.poll()) {
        Event event = next;
        tell(listener -> listener.commandCompleted(event));
      }
      draining.set(false);
    } while (!events.isEmpty() && draining.compareAndSet(false, true));
  }

  void failed(Order order, ClactorException failure) {
    if (!all.isEmpty()) {
      CommandType type = order.type();
      String name = order.name();
      threads.complete(() -> tell(listener -> listener.commandFailed(type, name, failure)));
    }
  }

  private void tell(Consumer<DeviceListener> call) {
    for (DeviceListener listener : all) {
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
}
