package io.clactor.platform;

import java.util.List;
import java.util.Set;

/** An installed OpenCL driver. An immutable value, not for users to implement. */
public interface PlatformInfo {
  /** {@code CL_PLATFORM_NAME}. */
  String name();

  /** {@code CL_PLATFORM_VENDOR}. */
  String vendor();

  /** {@code CL_PLATFORM_VERSION}. */
  String version();

  /** {@code CL_PLATFORM_PROFILE}. */
  String profile();

  /** {@code CL_PLATFORM_EXTENSIONS}. */
  Set<String> extensions();

  /** This platform's devices of the given type. */
  List<DeviceInfo> devices(DeviceType type);
}
