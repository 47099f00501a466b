package io.clactor.command;

import io.clactor.platform.ComputeContext;
import io.clactor.platform.DeviceInfo;

/** Describes a device's command queue. Not for users to implement. */
public interface QueueInfo {
  /** The queue's device. */
  DeviceInfo deviceInfo();

  /** The context of that device. */
  ComputeContext context();

  /** Whether independent commands may overlap: {@code clactor.queue.out-of-order}. */
  boolean isOutOfOrder();

  /** Whether events carry the driver's times: {@code clactor.queue.profiling}. */
  boolean isProfiling();
}
