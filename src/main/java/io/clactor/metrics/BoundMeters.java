package io.clactor.metrics;

import io.clactor.Device;
import io.clactor.DeviceListener;
import io.clactor.DeviceState;
import io.clactor.command.CommandType;
import io.clactor.command.DeviceStats;
import io.clactor.command.Event;
import io.clactor.error.ClactorException;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.BaseUnits;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The meters of one device in one registry. Safe on any thread. */
final class BoundMeters implements DeviceListener {
  private static final int MAX_KERNELS = 64;
  private static final String NO_KERNEL = "(none)";
  private static final String OTHER_KERNELS = "(other)";
  private static final String PENDING = "clactor.commands.pending";

  private record Key(CommandType type, String kernel) {}

  private record Timers(Timer schedulerWait, Timer deviceTime) {}

  private final Device device;
  private final MeterRegistry registry;
  private final Tags tags;
  private final Map<Key, Timers> timers = new ConcurrentHashMap<>();
  private final Map<FailureKind, Counter> failures = new EnumMap<>(FailureKind.class);
  private final Set<String> kernels = ConcurrentHashMap.newKeySet();
  private final List<Meter> meters = new ArrayList<>();
  private boolean unbound;

  private BoundMeters(Device device, MeterRegistry registry, Tags tags) {
    this.device = device;
    this.registry = registry;
    this.tags = tags;
  }

  static boolean exist(MeterRegistry registry, Tags tags) {
    return registry.find(PENDING).tags(tags).meter() != null;
  }

  static BoundMeters bind(Device device, MeterRegistry registry, Tags tags) {
    BoundMeters meters = new BoundMeters(device, registry, tags);
    meters.register();
    device.addListener(meters);
    return meters;
  }

  private synchronized void register() {
    meters.add(
        Gauge.builder("clactor.device.ready", device, d -> d.state() == DeviceState.READY ? 1 : 0)
            .description("1 while the device can do work, else 0")
            .tags(tags)
            .register(registry));
    gauge(PENDING, null, "Admitted commands with no outcome yet", DeviceStats::pendingCommands);
    gauge("clactor.buffers.live", null, "Buffers in use", DeviceStats::liveBuffers);
    gauge("clactor.events.live", null, "Driver events in use", DeviceStats::liveEvents);
    gauge(
        "clactor.memory.open",
        BaseUnits.BYTES,
        "Device memory of open handles",
        DeviceStats::openBytes);
    gauge(
        "clactor.memory.device",
        BaseUnits.BYTES,
        "Device memory taken from the driver",
        DeviceStats::deviceBytes);
    gauge(
        "clactor.memory.pooled",
        BaseUnits.BYTES,
        "Device memory kept for reuse",
        DeviceStats::pooledBytes);
    gauge(
        "clactor.memory.pinned",
        BaseUnits.BYTES,
        "Pinned memory of host buffers",
        DeviceStats::pinnedBytes);
    gauge(
        "clactor.memory.staged",
        BaseUnits.BYTES,
        "Staging memory of transfers",
        DeviceStats::stagedBytes);
    counter("clactor.commands.completed", null, "Commands that succeeded", DeviceStats::completed);
    counter(
        "clactor.commands.failed",
        null,
        "Admitted commands that did not succeed",
        DeviceStats::failed);
    counter(
        "clactor.commands.refused", null, "Commands that were not admitted", DeviceStats::refused);
    counter(
        "clactor.transfer.written",
        BaseUnits.BYTES,
        "Copied to the device",
        DeviceStats::bytesWritten);
    counter(
        "clactor.transfer.read", BaseUnits.BYTES, "Copied from the device", DeviceStats::bytesRead);
    counter("clactor.pool.hits", null, "Allocations served from the pool", DeviceStats::poolHits);
    counter(
        "clactor.pool.misses",
        null,
        "Allocations that went to the driver",
        DeviceStats::poolMisses);
    counter(
        "clactor.buffers.leaked",
        null,
        "Handles that became unreachable while open",
        DeviceStats::leaks);
    counter(
        "clactor.device.restarts",
        null,
        "Restarts of the actor or connection",
        DeviceStats::restarts);
    for (FailureKind kind : FailureKind.values()) {
      Counter counter =
          Counter.builder("clactor.failures")
              .description("Commands that were refused or failed, by reason")
              .tags(tags.and("reason", kind.label()))
              .register(registry);
      failures.put(kind, counter);
      meters.add(counter);
    }
  }

  private void gauge(
      String name, @Nullable String unit, String description, ToLongFunction<DeviceStats> value) {
    meters.add(
        Gauge.builder(name, device, d -> (double) value.applyAsLong(d.stats()))
            .baseUnit(unit)
            .description(description)
            .tags(tags)
            .register(registry));
  }

  private void counter(
      String name, @Nullable String unit, String description, ToLongFunction<DeviceStats> value) {
    meters.add(
        FunctionCounter.builder(name, device, d -> (double) value.applyAsLong(d.stats()))
            .baseUnit(unit)
            .description(description)
            .tags(tags)
            .register(registry));
  }

  @Override
  public void commandCompleted(Event event) {
    Key key = new Key(event.type(), event.kernel().map(this::kernelTag).orElse(NO_KERNEL));
    Timers known = timers.get(key);
    Timers found = known != null ? known : registerTimers(key);
    if (found != null) {
      found.schedulerWait().record(event.schedulerWait());
      found.deviceTime().record(event.deviceTime());
    }
  }

  private String kernelTag(String kernel) {
    if (!kernels.contains(kernel) && kernels.size() < MAX_KERNELS) {
      synchronized (this) {
        if (kernels.size() < MAX_KERNELS) {
          kernels.add(kernel);
        }
      }
    }
    return kernels.contains(kernel) ? kernel : OTHER_KERNELS;
  }

  /** Gives null for an event that was on its way when the meters were removed. */
  private synchronized @Nullable Timers registerTimers(Key key) {
    if (unbound) {
      return null;
    }
    return timers.computeIfAbsent(
        key,
        absent ->
            new Timers(
                timer("clactor.command.wait", "From submission to dispatch", absent),
                timer("clactor.command.device.time", "Time on the device", absent)));
  }

  private Timer timer(String name, String description, Key key) {
    String type = key.type().name().toLowerCase(Locale.ROOT);
    Timer timer =
        Timer.builder(name)
            .description(description)
            .tags(tags.and("type", type, "kernel", key.kernel()))
            .register(registry);
    meters.add(timer);
    return timer;
  }

  @Override
  public void commandFailed(CommandType type, String name, ClactorException failure) {
    Objects.requireNonNull(failures.get(FailureKind.of(failure))).increment();
  }

  synchronized void unbind() {
    unbound = true;
    device.removeListener(this);
    meters.forEach(registry::remove);
  }
}
