package io.clactor.platform;

import java.util.List;

/**
 * A set of devices whose buffers can be copied to each other: OpenCL's context. A {@code Clactor}
 * is one. Not for users to implement.
 */
public interface ComputeContext {
  /** Describes the devices of this context. */
  List<DeviceInfo> deviceInfos();
}
