package io.clactor.bench.http;

import io.clactor.Device;
import io.clactor.command.DeviceStats;
import io.micrometer.core.instrument.LongTaskTimer;
import io.micrometer.core.instrument.MeterRegistry;
import java.lang.management.ManagementFactory;
import java.util.List;

/**
 * What the process and its device hold at one moment.
 *
 * @param requests those that the server has read and not answered. When a client times out, this
 *     tells a request that hangs in the service from one that its connection has lost.
 */
record Usage(long deviceBytes, long threads, long requests) {
  static Usage of(Device device, MeterRegistry meters) {
    return new Usage(
        device.stats().deviceBytes(),
        ManagementFactory.getThreadMXBean().getThreadCount(),
        meters.get("http.server.requests.active").longTaskTimers().stream()
            .mapToLong(LongTaskTimer::activeTasks)
            .sum());
  }

  /** The highest of each figure. */
  static Usage peak(List<Usage> samples) {
    return new Usage(
        samples.stream().mapToLong(Usage::deviceBytes).max().orElseThrow(),
        samples.stream().mapToLong(Usage::threads).max().orElseThrow(),
        samples.stream().mapToLong(Usage::requests).max().orElseThrow());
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
