package io.clactor.bench.http;

import io.clactor.Device;
import io.clactor.command.DeviceStats;
import java.lang.management.ManagementFactory;
import java.util.List;

/** What the process and its device hold at one moment. */
record Usage(long deviceBytes, long threads) {
  static Usage of(Device device) {
    return new Usage(
        device.stats().deviceBytes(), ManagementFactory.getThreadMXBean().getThreadCount());
  }

  /** The highest of each figure. */
  static Usage peak(List<Usage> samples) {
    return new Usage(
        samples.stream().mapToLong(Usage::deviceBytes).max().orElseThrow(),
        samples.stream().mapToLong(Usage::threads).max().orElseThrow());
  }

  /** The device memory that is not merely kept for reuse. */
  static long bytesInUse(DeviceStats stats) {
    return stats.deviceBytes() - stats.pooledBytes();
  }

  /** The heap that survives a collection, which would stall requests if any were under way. */
  static long liveHeap() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }
}
