package io.clactor.metrics;

import io.clactor.Device;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * Micrometer meters for devices, named {@code clactor.*}. It needs Micrometer on the class path,
 * and does nothing until it is bound. Safe on any thread.
 *
 * <p>Every meter has the tags {@code device}, the device's name, and {@code index}, its place among
 * the devices given here. Labels and tenants never become tags, and kernels past the first 64 of a
 * device share the value {@code (other)}.
 */
public final class DeviceMeters implements MeterBinder, AutoCloseable {
  private final List<Device> devices;
  private final List<BoundMeters> bound = new ArrayList<>();

  private DeviceMeters(Collection<? extends Device> devices) {
    this.devices = List.copyOf(devices);
  }

  /** Meters for these devices. */
  public static DeviceMeters of(Device... devices) {
    return of(List.of(devices));
  }

  /** Meters for these devices, such as all of {@code clactor.devices()}. */
  public static DeviceMeters of(Collection<? extends Device> devices) {
    return new DeviceMeters(devices);
  }

  /**
   * Registers the meters, and opens the devices.
   *
   * @throws IllegalArgumentException if the registry has meters for a device of the same name and
   *     index, which would hide these
   */
  @Override
  public synchronized void bindTo(MeterRegistry registry) {
    for (int i = 0; i < devices.size(); i++) {
      if (BoundMeters.exist(registry, tags(i))) {
        throw new IllegalArgumentException(
            "the registry already has meters for "
                + tags(i)
                + "; close those, or give all devices to one DeviceMeters.of");
      }
    }
    for (int i = 0; i < devices.size(); i++) {
      bound.add(BoundMeters.bind(devices.get(i), registry, tags(i)));
    }
  }

  private Tags tags(int index) {
    return Tags.of("device", devices.get(index).info().name(), "index", Integer.toString(index));
  }

  /** Stops measuring, and removes the meters from their registries. */
  @Override
  public synchronized void close() {
    bound.forEach(BoundMeters::unbind);
    bound.clear();
  }
}
