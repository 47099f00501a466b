package io.clactor.internal.driver.jocl;

import static io.clactor.internal.driver.jocl.NativeBlock.handleOf;
import static io.clactor.internal.driver.jocl.NativeBlock.shapeOf;

import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.Operation;
import io.clactor.internal.driver.Operation.Corner;
import io.clactor.internal.driver.Operation.Extent;
import io.clactor.internal.driver.jocl.NativeBlock.Shape;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jocl.Pointer;
import org.jocl.cl_command_queue;
import org.jocl.cl_event;
import org.jocl.cl_mem;
import org.jspecify.annotations.Nullable;

/** One enqueue of an operation on a box of a buffer or an image. */
final class BoxEnqueue {
  private static final long[] ZERO = {0, 0, 0};

  /** A colour whose four channels are 0 as integers and as floats. */
  private static final Pointer BLANK = Pointer.to(ByteBuffer.allocateDirect(16));

  private final cl_command_queue queue;
  private final int count;
  private final cl_event @Nullable [] waits;
  private final @Nullable cl_event event;

  BoxEnqueue(
      cl_command_queue queue, int count, cl_event @Nullable [] waits, @Nullable cl_event event) {
    this.queue = queue;
    this.count = count;
    this.waits = waits;
    this.event = event;
  }

  void run(Operation operation) {
    if (operation instanceof Operation.WriteBox write) {
      transfer(
          Call.WRITE_BUFFER_RECT,
          Call.WRITE_IMAGE,
          write.to(),
          write.extent(),
          write.from(),
          write.hostOffset());
    } else if (operation instanceof Operation.ReadBox read) {
      transfer(
          Call.READ_BUFFER_RECT,
          Call.READ_IMAGE,
          read.from(),
          read.extent(),
          read.to(),
          read.hostOffset());
    } else if (operation instanceof Operation.CopyBox copy) {
      copy(copy.from(), copy.to(), copy.extent());
    } else {
      Driver.Block image = ((Operation.ClearImage) operation).image();
      Shape shape = Objects.requireNonNull(shapeOf(image), "only an image can be cleared");
      long[] whole = {shape.width(), shape.height(), shape.depth()};
      Call.FILL_IMAGE.run(queue, handleOf(image), BLANK, ZERO, whole, count, waits, event);
    }
  }

  private void transfer(
      Call forBuffer,
      Call forImage,
      Corner corner,
      Extent extent,
      Driver.Pinned pinned,
      int offset) {
    long sliceBytes = extent.rowBytes() * extent.rows();
    Pointer host =
        Addresses.aim(
            new Pointer(), PinnedMemory.addressOf(pinned, offset, sliceBytes * extent.slices()));
    cl_mem memory = handleOf(corner.block());
    Shape shape = shapeOf(corner.block());
    if (shape == null) {
      forBuffer.run(
          queue,
          memory,
          false,
          origin(corner),
          ZERO,
          region(extent, null),
          corner.rowPitch(),
          corner.slicePitch(),
          extent.rowBytes(),
          sliceBytes,
          host,
          count,
          waits,
          event);
    } else {
      forImage.run(
          queue,
          memory,
          false,
          origin(corner),
          region(extent, shape),
          0L,
          0L,
          host,
          count,
          waits,
          event);
    }
  }

  private void copy(Corner from, Corner to, Extent extent) {
    cl_mem source = handleOf(from.block());
    cl_mem target = handleOf(to.block());
    Shape fromShape = shapeOf(from.block());
    Shape toShape = shapeOf(to.block());
    long[] region = region(extent, fromShape != null ? fromShape : toShape);
    if (fromShape == null && toShape == null) {
      Call.COPY_BUFFER_RECT.run(
          queue,
          source,
          target,
          origin(from),
          origin(to),
          region,
          from.rowPitch(),
          from.slicePitch(),
          to.rowPitch(),
          to.slicePitch(),
          count,
          waits,
          event);
    } else if (fromShape == null) {
      Call.COPY_BUFFER_TO_IMAGE.run(
          queue, source, target, from.x(), origin(to), region, count, waits, event);
    } else if (toShape == null) {
      Call.COPY_IMAGE_TO_BUFFER.run(
          queue, source, target, origin(from), region, to.x(), count, waits, event);
    } else {
      Call.COPY_IMAGE.run(
          queue, source, target, origin(from), origin(to), region, count, waits, event);
    }
  }

  /**
   * An image's corner in pixels, or a buffer's offset as the byte, row and slice that it falls in.
   */
  private static long[] origin(Corner corner) {
    Shape shape = shapeOf(corner.block());
    if (shape != null) {
      return new long[] {corner.x() / shape.pixelBytes(), corner.y(), corner.z()};
    }
    long inSlice = corner.x() % corner.slicePitch();
    return new long[] {
      inSlice % corner.rowPitch(), inSlice / corner.rowPitch(), corner.x() / corner.slicePitch()
    };
  }

  private static long[] region(Extent extent, @Nullable Shape shape) {
    return new long[] {
      extent.rowBytes() / (shape == null ? 1 : shape.pixelBytes()), extent.rows(), extent.slices()
    };
  }
}
