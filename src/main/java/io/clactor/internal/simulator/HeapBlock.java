package io.clactor.internal.simulator;

import io.clactor.internal.driver.Driver;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Simulated device memory. Every access is absolute, so threads can share it. */
final class HeapBlock implements Driver.Block {
  /** What memory holds before anything writes it, so that reading it shows. */
  private static final byte GARBAGE = (byte) 0xCD;

  private final ByteBuffer bytes;

  HeapBlock(ByteBuffer bytes) {
    this.bytes = bytes;
  }

  static HeapBlock allocate(long size) {
    byte[] array = new byte[Math.toIntExact(size)];
    Arrays.fill(array, GARBAGE);
    return new HeapBlock(ByteBuffer.wrap(array));
  }

  /** All of a block, in the device's byte order. */
  static ByteBuffer view(Driver.Block block) {
    return view(block, 0, ((HeapBlock) block).bytes.capacity());
  }

  /** A part of a block, in the device's byte order. */
  static ByteBuffer view(Driver.Block block, long offset, long size) {
    return ((HeapBlock) block).bytes.slice((int) offset, (int) size).order(ByteOrder.LITTLE_ENDIAN);
  }
}
