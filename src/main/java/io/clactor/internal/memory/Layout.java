package io.clactor.internal.memory;

/** Where a stream of bytes lies in some memory: as slices of rows, or as one row. */
public record Layout(
    long offset, long rowBytes, long rows, long slices, long rowPitch, long slicePitch) {
  public static Layout linear(long offset, long bytes) {
    return new Layout(offset, bytes, 1, 1, bytes, bytes);
  }

  /** The length of the stream. */
  public long bytes() {
    return rowBytes * rows * slices;
  }

  /** The offset just past its last byte. */
  public long end() {
    return bytes() == 0
        ? offset
        : offset + (slices - 1) * slicePitch + (rows - 1) * rowPitch + rowBytes;
  }

  public boolean isContiguous() {
    return end() - offset == bytes();
  }

  /** Whether they share a byte. Both are linear, or both are regions of one image. */
  public boolean overlaps(Layout other) {
    if (Math.max(offset, other.offset) >= Math.min(end(), other.end())) {
      return false;
    }
    return (isContiguous() && other.isContiguous())
        || (meet(offset % rowPitch, rowBytes, other.offset % rowPitch, other.rowBytes)
            && meet(
                offset % slicePitch / rowPitch,
                rows,
                other.offset % slicePitch / rowPitch,
                other.rows)
            && meet(offset / slicePitch, slices, other.offset / slicePitch, other.slices));
  }

  /** Whether two ranges, each a start and a length, overlap. */
  public static boolean meet(long a, long aLength, long b, long bLength) {
    return a < b + bLength && b < a + aLength;
  }

  /** The same shape with no gaps, at {@code start}. */
  public Layout packedAt(long start) {
    return new Layout(start, rowBytes, rows, slices, rowBytes, rowBytes * rows);
  }

  /** Where the byte at {@code position} of the stream lies. */
  public long offsetOf(long position) {
    long row = position / rowBytes;
    return offset + row / rows * slicePitch + row % rows * rowPitch + position % rowBytes;
  }

  /** How many bytes follow each other from {@code position} on. */
  long runFrom(long position) {
    return isContiguous() ? bytes() - position : rowBytes - position % rowBytes;
  }

  /**
   * The largest box of at most {@code most} bytes that starts at {@code position} of the stream and
   * that OpenCL can describe.
   */
  public Layout boxFrom(long position, long most) {
    long start = offsetOf(position);
    long inRow = position % rowBytes;
    if (inRow != 0 || rowBytes > most) {
      return new Layout(start, Math.min(most, rowBytes - inRow), 1, 1, rowPitch, slicePitch);
    }
    long sliceBytes = rowBytes * rows;
    long inSlice = position % sliceBytes;
    if (inSlice != 0 || sliceBytes > most || slicePitch % rowPitch != 0) {
      return new Layout(
          start,
          rowBytes,
          Math.min(most, sliceBytes - inSlice) / rowBytes,
          1,
          rowPitch,
          slicePitch);
    }
    return new Layout(
        start,
        rowBytes,
        rows,
        Math.min(most, bytes() - position) / sliceBytes,
        rowPitch,
        slicePitch);
  }

  /**
   * The part of at most {@code most} bytes from {@code position} on: one run if the memory is
   * {@code linear}, else a box.
   */
  public Layout part(long position, long most, boolean linear) {
    return linear
        ? linear(offset + position, Math.min(most, bytes() - position))
        : boxFrom(position, most);
  }
}
