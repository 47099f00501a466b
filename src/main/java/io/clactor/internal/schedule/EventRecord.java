package io.clactor.internal.schedule;

import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.command.QueueInfo;
import io.clactor.internal.command.Order;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The implementation of {@link Event}. */
record EventRecord(
    QueueInfo queue,
    CommandType type,
    @Nullable String label,
    @Nullable String kernelName,
    long bytes,
    int lane,
    long submittedNanos,
    long dispatchedNanos,
    long completedNanos,
    long deviceNanos,
    @Nullable Times times)
    implements Event {
  record Times(long queuedNanos, long submitNanos, long startNanos, long endNanos)
      implements Event.Profile {}

  static EventRecord of(Task task, int lane, long now, long deviceNanos, @Nullable Times times) {
    Order order = task.order;
    return new EventRecord(
        task.station.queue,
        order.type(),
        order.label(),
        order.kernelName(),
        order.work().bytes(),
        lane,
        task.submittedAt,
        task.dispatchedAt,
        now,
        deviceNanos,
        times);
  }

  @Override
  public String name() {
    return Order.nameOf(label, kernelName, type);
  }

  @Override
  public Optional<String> kernel() {
    return Optional.ofNullable(kernelName);
  }

  @Override
  public Duration schedulerWait() {
    return Duration.ofNanos(Math.max(0, dispatchedNanos - submittedNanos));
  }

  @Override
  public Duration deviceTime() {
    return Duration.ofNanos(deviceNanos);
  }

  @Override
  public Optional<Profile> profile() {
    return Optional.ofNullable(times);
  }

  @Override
  public String toString() {
    return "Event[" + name() + ", waited " + schedulerWait() + ", ran " + deviceTime() + "]";
  }
}
