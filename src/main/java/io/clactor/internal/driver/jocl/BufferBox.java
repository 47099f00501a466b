package io.clactor.internal.driver.jocl;

import io.clactor.internal.driver.Operation;
import io.clactor.internal.driver.Operation.Extent;
import java.util.ArrayList;
import java.util.List;

/**
 * One side of a box in a buffer or in host memory, and the rules by which NVIDIA's {@code
 * clEnqueue...BufferRect} can be trusted with it. They cut each part of an origin, and the row
 * pitch, to 32 bits, and then move the wrong bytes with no error. They also refuse a box whose last
 * row or slice, counted with its whole pitch, would end past the buffer.
 *
 * @param capacity the size of the buffer
 */
record BufferBox(long offset, long rowPitch, long slicePitch, long capacity) {
  private static final long MOST = Integer.MAX_VALUE;

  /** Two sides that one call can move. A single row has no pitches, and takes a linear call. */
  record Piece(BufferBox from, BufferBox to, Extent extent) {
    boolean isRow() {
      return extent.rows() == 1 && extent.slices() == 1;
    }
  }

  static BufferBox of(Operation.Corner corner) {
    return new BufferBox(
        corner.x(), corner.rowPitch(), corner.slicePitch(), NativeBlock.bytesOf(corner.block()));
  }

  /** Host bytes with no gaps. */
  static BufferBox packed(Extent extent) {
    return new BufferBox(0, extent.rowBytes(), extent.rowBytes() * extent.rows(), Long.MAX_VALUE);
  }

  /** Cuts a move into pieces that are safe: nearly always one, and never more than a few dozen. */
  static List<Piece> pieces(BufferBox from, BufferBox to, Extent extent) {
    List<Piece> pieces = new ArrayList<>();
    cut(from, to, extent, pieces);
    return pieces;
  }

  private static void cut(BufferBox from, BufferBox to, Extent extent, List<Piece> pieces) {
    long rowBytes = extent.rowBytes();
    long rows = extent.rows();
    long slices = extent.slices();
    Piece whole =
        slices == 1
            ? new Piece(from.flat(rows), to.flat(rows), extent)
            : new Piece(from, to, extent);
    if (whole.isRow() || (whole.from.isSafe(slices) && whole.to.isSafe(slices))) {
      pieces.add(whole);
    } else if (slices == 1) {
      long head = from.overhangs(rows, 0) || to.overhangs(rows, 0) ? rows - 1 : rows / 2;
      cut(from, to, new Extent(rowBytes, head, 1), pieces);
      cut(from.at(head, 0), to.at(head, 0), new Extent(rowBytes, rows - head, 1), pieces);
    } else if (from.overhangs(0, slices) || to.overhangs(0, slices)) {
      cut(from, to, new Extent(rowBytes, rows, slices - 1), pieces);
      cut(from.at(0, slices - 1), to.at(0, slices - 1), new Extent(rowBytes, rows, 1), pieces);
    } else if (slices <= rows) {
      for (long z = 0; z < slices; z++) {
        cut(from.at(0, z), to.at(0, z), new Extent(rowBytes, rows, 1), pieces);
      }
    } else {
      for (long y = 0; y < rows; y++) {
        cut(
            from.at(y, 0).acrossSlices(),
            to.at(y, 0).acrossSlices(),
            new Extent(rowBytes, slices, 1),
            pieces);
      }
    }
  }

  /** The offset as the byte, row and slice that it falls in. */
  long[] origin() {
    long inSlice = offset % slicePitch;
    return new long[] {inSlice % rowPitch, inSlice / rowPitch, offset / slicePitch};
  }

  private boolean isSafe(long slices) {
    return rowPitch <= MOST
        && slicePitch / rowPitch <= MOST
        && offset / slicePitch <= MOST
        && !overhangs(0, slices);
  }

  private boolean overhangs(long rows, long slices) {
    return at(rows, slices).offset > capacity;
  }

  /** As a single slice, whose pitch is free, so it is made long enough to keep the origin small. */
  private BufferBox flat(long rows) {
    long height = Math.max(rows, offset / MOST / rowPitch + 1);
    return new BufferBox(offset, rowPitch, rowPitch * height, capacity);
  }

  private BufferBox at(long row, long slice) {
    return new BufferBox(
        offset + row * rowPitch + slice * slicePitch, rowPitch, slicePitch, capacity);
  }

  /** The first row of each slice, as the rows of one. */
  private BufferBox acrossSlices() {
    return new BufferBox(offset, slicePitch, slicePitch, capacity);
  }
}
