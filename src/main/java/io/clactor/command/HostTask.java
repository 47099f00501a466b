package io.clactor.command;

import java.nio.ByteBuffer;
import java.util.List;

/** Java code that runs as a command, on a thread of a pool for host tasks. */
@FunctionalInterface
public interface HostTask {
  /**
   * Does the work. If it throws, the command fails and spoils what it would have written.
   *
   * @param buffers the bytes of each device buffer or image among the command's arguments, in order
   *     and in the device's byte order; those that it only reads are read-only
   */
  void run(List<ByteBuffer> buffers) throws Exception;
}
