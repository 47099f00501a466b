package io.clactor.internal.platform;

import io.clactor.platform.DeviceInfo;
import io.clactor.platform.DeviceType;
import io.clactor.platform.PlatformInfo;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A platform and its devices as plain data. Immutable. */
public final class PlatformDescription implements PlatformInfo {
  /** The key of a platform's place in the loader's list, which tells equal ones apart. */
  public static final String INDEX = "CL_PLATFORM_INDEX";

  private final PropertyValues values;
  private final List<DeviceDescription> devices;

  /**
   * Describes a platform.
   *
   * @param platform its {@code CL_PLATFORM_} properties; others are ignored
   * @param devices the properties of each device, as for {@link DeviceDescription#of}
   */
  public PlatformDescription(Map<String, ?> platform, List<? extends Map<String, ?>> devices) {
    this.values = PropertyValues.of(platform, name -> name.startsWith("CL_PLATFORM_"));
    this.devices = devices.stream().map(this::describe).toList();
  }

  private DeviceDescription describe(Map<String, ?> device) {
    Map<String, Object> all = new HashMap<>(device);
    all.putAll(values.map());
    return new DeviceDescription(this, PropertyValues.of(all, name -> true));
  }

  /** The devices, in the order in which they were given. */
  public List<DeviceDescription> descriptions() {
    return devices;
  }

  @Override
  public String name() {
    return values.text("CL_PLATFORM_NAME");
  }

  @Override
  public String vendor() {
    return values.text("CL_PLATFORM_VENDOR");
  }

  @Override
  public String version() {
    return values.text("CL_PLATFORM_VERSION");
  }

  @Override
  public String profile() {
    return values.text("CL_PLATFORM_PROFILE");
  }

  @Override
  public Set<String> extensions() {
    return values.names("CL_PLATFORM_EXTENSIONS");
  }

  @Override
  public List<DeviceInfo> devices(DeviceType type) {
    return devices.stream().filter(device -> device.is(type)).map(DeviceInfo.class::cast).toList();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PlatformDescription platform && values.equals(platform.values);
  }

  @Override
  public int hashCode() {
    return values.hashCode();
  }

  @Override
  public String toString() {
    return name();
  }
}
