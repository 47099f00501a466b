package io.clactor.command;

import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/**
 * Device memory, lent to the host. Later commands that conflict with it wait until it is unmapped.
 * Not for users to implement.
 */
public interface Mapping extends AutoCloseable {
  /**
   * The bytes, in the device's byte order. After unmapping they stay safe to touch, and are no
   * longer the device's.
   */
  ByteBuffer bytes();

  /** The record of bringing the bytes to the host. */
  Event event();

  /** Ends the mapping. The future completes when the device has what was written. */
  CompletableFuture<Event> unmap();

  /** Ends the mapping without waiting. If writing back fails, the bytes are spoiled. */
  @Override
  void close();
}
