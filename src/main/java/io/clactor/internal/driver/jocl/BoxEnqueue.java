package io.clactor.internal.driver.jocl;

import static io.clactor.internal.driver.jocl.NativeBlock.handleOf;
import static io.clactor.internal.driver.jocl.NativeBlock.shapeOf;

import io.clactor.error.DriverException;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.Operation.Corner;
import io.clactor.internal.driver.Operation.Extent;
import io.clactor.internal.driver.Trait;
import io.clactor.internal.driver.jocl.BufferBox.Piece;
import io.clactor.internal.driver.jocl.NativeBlock.Shape;
import io.clactor.memory.ImageShape;
import io.clactor.memory.MemoryFlag;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_command_queue;
import org.jocl.cl_event;
import org.jocl.cl_mem;
import org.jspecify.annotations.Nullable;

/** Enqueues one operation on a box of a buffer or an image. */
final class BoxEnqueue {
  private static final long[] ZERO = {0, 0, 0};

  /** A colour whose four channels are 0 as integers and as floats. */
  private static final Pointer BLANK = Pointer.to(ByteBuffer.allocateDirect(16));

  private final Context context;
  private final cl_command_queue queue;
  private final int count;
  private final cl_event @Nullable [] waits;
  private final @Nullable cl_event event;

  BoxEnqueue(
      Context context,
      cl_command_queue queue,
      int count,
      cl_event @Nullable [] waits,
      @Nullable cl_event event) {
    this.context = context;
    this.queue = queue;
    this.count = count;
    this.waits = waits;
    this.event = event;
  }

  void clear(Driver.Block image) {
    Shape shape = Objects.requireNonNull(shapeOf(image), "only an image can be cleared");
    long[] whole = {shape.width(), shape.height(), shape.depth()};
    Call.FILL_IMAGE.run(queue, handleOf(image), BLANK, ZERO, whole, count, waits, event);
  }

  void transfer(boolean write, Corner corner, Extent extent, Driver.Pinned pinned, int offset) {
    long address = PinnedMemory.addressOf(pinned, offset, bytes(extent));
    cl_mem memory = handleOf(corner.block());
    Shape shape = shapeOf(corner.block());
    if (shape != null) {
      Pointer host = Addresses.aim(new Pointer(), address);
      (write ? Call.WRITE_IMAGE : Call.READ_IMAGE)
          .run(
              queue,
              memory,
              false,
              origin(corner, shape),
              region(extent, shape.pixelBytes()),
              0L,
              0L,
              host,
              count,
              waits,
              event);
      return;
    }
    each(
        BufferBox.pieces(BufferBox.of(corner), BufferBox.packed(extent), extent),
        (piece, end) -> {
          BufferBox box = piece.from();
          Pointer host = Addresses.aim(new Pointer(), address + piece.to().offset());
          if (piece.isRow()) {
            (write ? Call.WRITE_BUFFER : Call.READ_BUFFER)
                .run(
                    queue, memory, false, box.offset(), extent.rowBytes(), host, count, waits, end);
          } else {
            (write ? Call.WRITE_BUFFER_RECT : Call.READ_BUFFER_RECT)
                .run(
                    queue,
                    memory,
                    false,
                    box.origin(),
                    ZERO,
                    region(piece.extent(), 1),
                    box.rowPitch(),
                    box.slicePitch(),
                    piece.to().rowPitch(),
                    piece.to().slicePitch(),
                    host,
                    count,
                    waits,
                    end);
          }
        });
  }

  void copy(Corner from, Corner to, Extent extent) {
    cl_mem source = handleOf(from.block());
    cl_mem target = handleOf(to.block());
    Shape fromShape = shapeOf(from.block());
    Shape toShape = shapeOf(to.block());
    Shape layered =
        isCopiedByLayer(fromShape) ? fromShape : isCopiedByLayer(toShape) ? toShape : null;
    if (layered != null) {
      throughPlane(from, to, extent, layered);
    } else if (fromShape != null && toShape != null && needsBuffer(fromShape, toShape)) {
      long[] region = region(extent, fromShape.pixelBytes());
      throughScratch(
          extent,
          (scratch, end) ->
              Call.COPY_IMAGE_TO_BUFFER.run(
                  queue, source, scratch, origin(from, fromShape), region, 0L, count, waits, end),
          (scratch, first) ->
              Call.COPY_BUFFER_TO_IMAGE.run(
                  queue, scratch, target, 0L, origin(to, toShape), region, 1, first, event));
    } else if (fromShape != null && toShape != null) {
      Call.COPY_IMAGE.run(
          queue,
          source,
          target,
          origin(from, fromShape),
          origin(to, toShape),
          region(extent, fromShape.pixelBytes()),
          count,
          waits,
          event);
    } else if (fromShape != null) {
      long[] origin = origin(from, fromShape);
      long[] region = region(extent, fromShape.pixelBytes());
      if (mistrustsOffset(to, extent)) {
        throughScratch(
            extent,
            (scratch, end) ->
                Call.COPY_IMAGE_TO_BUFFER.run(
                    queue, source, scratch, origin, region, 0L, count, waits, end),
            (scratch, first) ->
                Call.COPY_BUFFER.run(
                    queue, scratch, target, 0L, to.x(), bytes(extent), 1, first, event));
      } else {
        Call.COPY_IMAGE_TO_BUFFER.run(
            queue, source, target, origin, region, to.x(), count, waits, event);
      }
    } else if (toShape != null) {
      long[] origin = origin(to, toShape);
      long[] region = region(extent, toShape.pixelBytes());
      if (mistrustsOffset(from, extent)) {
        throughScratch(
            extent,
            (scratch, end) ->
                Call.COPY_BUFFER.run(
                    queue, source, scratch, from.x(), 0L, bytes(extent), count, waits, end),
            (scratch, first) ->
                Call.COPY_BUFFER_TO_IMAGE.run(
                    queue, scratch, target, 0L, origin, region, 1, first, event));
      } else {
        Call.COPY_BUFFER_TO_IMAGE.run(
            queue, source, target, from.x(), origin, region, count, waits, event);
      }
    } else {
      each(
          BufferBox.pieces(BufferBox.of(from), BufferBox.of(to), extent),
          (piece, end) -> copy(source, target, piece, end));
    }
  }

  private void copy(cl_mem source, cl_mem target, Piece piece, @Nullable cl_event end) {
    BufferBox from = piece.from();
    BufferBox to = piece.to();
    if (piece.isRow()) {
      Call.COPY_BUFFER.run(
          queue,
          source,
          target,
          from.offset(),
          to.offset(),
          piece.extent().rowBytes(),
          count,
          waits,
          end);
    } else {
      Call.COPY_BUFFER_RECT.run(
          queue,
          source,
          target,
          from.origin(),
          to.origin(),
          region(piece.extent(), 1),
          from.rowPitch(),
          from.slicePitch(),
          to.rowPitch(),
          to.slicePitch(),
          count,
          waits,
          end);
    }
  }

  /** Enqueues every piece after the waits. The operation's event ends when they all have. */
  private <P> void each(List<P> pieces, BiConsumer<P, @Nullable cl_event> enqueue) {
    if (pieces.size() == 1) {
      enqueue.accept(pieces.get(0), event);
      return;
    }
    List<cl_event> ends = new ArrayList<>();
    try {
      for (P piece : pieces) {
        cl_event end = new cl_event();
        enqueue.accept(piece, end);
        ends.add(end);
      }
      Call.MARKER.run(queue, ends.size(), ends.toArray(cl_event[]::new), event);
    } catch (DriverException e) {
      if (!ends.isEmpty()) {
        Call.FINISH.code(queue); // The caller will take the memory to be free.
      }
      throw e;
    } finally {
      ends.forEach(Call.RELEASE_EVENT::code);
    }
  }

  /**
   * Between an image array and an image of another type, OpenCL defines only the copy of a single
   * layer, and drivers differ in which coordinate they take for it.
   */
  private static boolean needsBuffer(Shape from, Shape to) {
    return from.type() != to.type() && (isArray(from) || isArray(to));
  }

  private static boolean isArray(Shape shape) {
    return shape.type() == ImageShape.Type.IMAGE1D_ARRAY
        || shape.type() == ImageShape.Type.IMAGE2D_ARRAY;
  }

  /**
   * Whether a copy to or from an image could take the wrong bytes of the buffer, with no error.
   * Some drivers cut the buffer's offset to 32 bits, and some get any offset but 0 wrong.
   */
  private boolean mistrustsOffset(Corner inBuffer, Extent extent) {
    return inBuffer.x() > 0
        && (inBuffer.x() + bytes(extent) > 1L << 32
            || !context.profile().has(Trait.COPIES_IMAGES_AT_OFFSETS));
  }

  /** Enqueues a copy into a buffer of its own and one out of it. The driver frees it after both. */
  private void throughScratch(
      Extent extent, BiConsumer<cl_mem, cl_event> in, BiConsumer<cl_mem, cl_event[]> out) {
    cl_mem scratch =
        Call.CREATE_BUFFER.create(
            cl_mem.class, context.handle(), CL.CL_MEM_READ_WRITE, bytes(extent), null);
    try {
      inTurn(end -> in.accept(scratch, end), first -> out.accept(scratch, first));
    } finally {
      Call.RELEASE_MEMORY.code(scratch);
    }
  }

  private boolean isCopiedByLayer(@Nullable Shape shape) {
    return shape != null
        && shape.type() == ImageShape.Type.IMAGE1D_ARRAY
        && context.profile().has(Trait.COPIES_1D_ARRAYS_BY_LAYER);
  }

  /**
   * Enqueues a copy to or from a 1D image array through a 2D image, which has a row for each layer.
   */
  private void throughPlane(Corner from, Corner to, Extent extent, Shape array) {
    ImageShape size = ImageShape.of(extent.rowBytes() / array.pixelBytes(), extent.rows());
    NativeBlock plane =
        NativeBlock.image(context, array.format(), size, Set.of(MemoryFlag.READ_WRITE));
    Corner start = new Corner(plane, 0, 0, 0, 0, 0);
    try {
      inTurn(
          end ->
              new BoxEnqueue(context, queue, count, waits, end)
                  .copyWithPlane(from, start, extent, array),
          first ->
              new BoxEnqueue(context, queue, 1, first, event)
                  .copyWithPlane(start, to, extent, array));
    } finally {
      plane.release();
    }
  }

  private void copyWithPlane(Corner from, Corner to, Extent extent, Shape array) {
    if (!isCopiedByLayer(shapeOf(from.block())) && !isCopiedByLayer(shapeOf(to.block()))) {
      copy(from, to, extent);
      return;
    }
    long[] row = {extent.rowBytes() / array.pixelBytes(), 1, 1};
    each(
        LongStream.range(0, extent.rows()).boxed().toList(),
        (layer, end) ->
            Call.COPY_IMAGE.run(
                queue,
                handleOf(from.block()),
                handleOf(to.block()),
                new long[] {from.x() / array.pixelBytes(), from.y() + layer, 0},
                new long[] {to.x() / array.pixelBytes(), to.y() + layer, 0},
                row,
                count,
                waits,
                end));
  }

  /** Enqueues work that gives an event, and then work that waits for that. */
  private void inTurn(Consumer<cl_event> first, Consumer<cl_event[]> second) {
    cl_event between = new cl_event();
    first.accept(between);
    try {
      second.accept(new cl_event[] {between});
    } catch (DriverException e) {
      Call.FINISH.code(queue); // The caller will take the source to be free.
      throw e;
    } finally {
      Call.RELEASE_EVENT.code(between);
    }
  }

  private static long bytes(Extent extent) {
    return extent.rowBytes() * extent.rows() * extent.slices();
  }

  /** An image's corner in pixels. */
  private static long[] origin(Corner corner, Shape shape) {
    return new long[] {corner.x() / shape.pixelBytes(), corner.y(), corner.z()};
  }

  private static long[] region(Extent extent, int unitBytes) {
    return new long[] {extent.rowBytes() / unitBytes, extent.rows(), extent.slices()};
  }
}
