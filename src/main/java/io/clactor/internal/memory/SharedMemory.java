package io.clactor.internal.memory;

import io.clactor.memory.HostBuffer;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/** What every {@code Submitter} also offers to a worker process. */
public interface SharedMemory {
  /**
   * Pins direct memory that the caller has, so that the device reads and writes it in place. The
   * library keeps {@code direct} reachable until the driver has let go of it.
   */
  CompletableFuture<HostBuffer<byte[]>> pin(ByteBuffer direct);
}
