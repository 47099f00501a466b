package io.clactor.command;

/** A device's gauges and counters at about one moment. Not for users to implement. */
public interface DeviceStats {
  /** Commands that are admitted and have no outcome yet. */
  long pendingCommands();

  /** Driver events that are not yet released. */
  long liveEvents();

  /** Buffers, images and pinned buffers that a handle or a command still holds. */
  long liveBuffers();

  /** Bytes of device memory that open handles hold against the budget. */
  long openBytes();

  /** Bytes of device memory taken from the driver, those in the pool included. */
  long deviceBytes();

  /** Bytes of device memory kept for reuse. */
  long pooledBytes();

  /** Bytes of pinned memory for host buffers, in use or kept for reuse. */
  long pinnedBytes();

  /** Bytes of staging memory that transfers hold. */
  long stagedBytes();

  /** Commands that succeeded. */
  long completed();

  /** Admitted commands that failed, were cancelled or expired. */
  long failed();

  /** Commands that were not admitted. */
  long refused();

  /** Bytes copied from the host to the device. */
  long bytesWritten();

  /** Bytes copied from the device to the host. */
  long bytesRead();

  /** Allocations served from the pool. */
  long poolHits();

  /** Allocations that went to the driver. */
  long poolMisses();

  /** Handles that became unreachable while open. */
  long leaks();

  /** Restarts of the device's actor or connection. */
  long restarts();
}
