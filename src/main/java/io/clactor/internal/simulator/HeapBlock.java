package io.clactor.internal.simulator;

import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.Operation;
import io.clactor.internal.driver.Operation.Corner;
import io.clactor.internal.driver.Operation.Extent;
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

  /** Does any operation but a launch. */
  static void apply(Operation operation) {
    if (operation instanceof Operation.Write write) {
      view(write.to())
          .put((int) write.offset(), write.from().bytes(), write.hostOffset(), write.bytes());
    } else if (operation instanceof Operation.Read read) {
      read.to()
          .bytes()
          .put(read.hostOffset(), view(read.from()), (int) read.offset(), read.bytes());
    } else if (operation instanceof Operation.Copy copy) {
      view(copy.to(), copy.toOffset(), copy.bytes())
          .put(view(copy.from(), copy.fromOffset(), copy.bytes()));
    } else if (operation instanceof Operation.Fill fill) {
      ByteBuffer to = view(fill.to(), fill.offset(), fill.bytes()).put(fill.pattern());
      while (to.hasRemaining()) {
        to.put(to.slice(0, Math.min(to.position(), to.remaining())));
      }
    } else if (operation instanceof Operation.WriteBox box) {
      copyBox(packed(box.from(), box.hostOffset(), box.extent()), box.to(), box.extent());
    } else if (operation instanceof Operation.ReadBox box) {
      copyBox(box.from(), packed(box.to(), box.hostOffset(), box.extent()), box.extent());
    } else if (operation instanceof Operation.CopyBox box) {
      copyBox(box.from(), box.to(), box.extent());
    } else if (!(operation instanceof Operation.Marker)) {
      throw new IllegalStateException("the test device offers no " + operation);
    }
  }

  private static Corner packed(Driver.Pinned host, int offset, Extent extent) {
    return new Corner(
        new HeapBlock(host.bytes()),
        offset,
        0,
        0,
        extent.rowBytes(),
        extent.rowBytes() * extent.rows());
  }

  private static void copyBox(Corner from, Corner to, Extent extent) {
    for (long z = 0; z < extent.slices(); z++) {
      for (long y = 0; y < extent.rows(); y++) {
        row(to, y, z, extent).put(row(from, y, z, extent));
      }
    }
  }

  private static ByteBuffer row(Corner corner, long y, long z, Extent extent) {
    long offset = corner.x() + y * corner.rowPitch() + z * corner.slicePitch();
    return view(corner.block(), offset, extent.rowBytes());
  }
}
