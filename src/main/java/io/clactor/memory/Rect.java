package io.clactor.memory;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A box of bytes in memory that is laid out as rows and slices: one side of a rectangular copy. An
 * immutable value.
 */
public final class Rect {
  private final long offset;
  private final long rowBytes;
  private final long rows;
  private final long slices;
  private final long rowPitch;
  private final long slicePitch;

  private Rect(long offset, long rowBytes, long rows, long slices, long rowPitch, long slicePitch) {
    this.offset = offset;
    this.rowBytes = rowBytes;
    this.rows = rows;
    this.slices = slices;
    this.rowPitch = rowPitch;
    this.slicePitch = slicePitch;
  }

  /** A box at the start of the memory, with no gaps between its rows. */
  public static Rect of(long rowBytes, long rows, long slices) {
    if (rowBytes < 0
        || rows < 0
        || slices < 0
        || (double) rowBytes * (double) rows * (double) Math.max(1, slices) > 0x1p60) {
      throw new IllegalArgumentException(
          "no box has " + slices + " slices of " + rows + " rows of " + rowBytes + " bytes");
    }
    return new Rect(0, rowBytes, rows, slices, rowBytes, rowBytes * rows);
  }

  /**
   * This box inside memory whose rows start {@code rowPitch} bytes apart and whose slices start
   * {@code slicePitch} bytes apart, with its corner at byte {@code x} of row {@code y} of slice
   * {@code z}. As in OpenCL, a pitch of 0 means no gap.
   */
  public Rect at(long x, long y, long z, long rowPitch, long slicePitch) {
    double row = (double) (rowPitch == 0 ? rowBytes : rowPitch);
    double slice = slicePitch == 0 ? row * (double) rows : (double) slicePitch;
    double end =
        (double) x + ((double) y + (double) rows) * row + ((double) z + (double) slices) * slice;
    if (x < 0
        || y < 0
        || z < 0
        || row < (double) rowBytes
        || slice < row * (double) rows
        || end > 0x1p52) {
      throw new IllegalArgumentException(
          this
              + " cannot lie at ("
              + x
              + ", "
              + y
              + ", "
              + z
              + ") with row pitch "
              + rowPitch
              + " and slice pitch "
              + slicePitch);
    }
    return new Rect(
        x + y * (long) row + z * (long) slice, rowBytes, rows, slices, (long) row, (long) slice);
  }

  /** The distance of the first byte from the start of the memory. */
  public long offset() {
    return offset;
  }

  /** The bytes in each row. */
  public long rowBytes() {
    return rowBytes;
  }

  /** The rows in each slice. */
  public long rows() {
    return rows;
  }

  /** The number of slices. */
  public long slices() {
    return slices;
  }

  /** The distance between the starts of two rows. */
  public long rowPitch() {
    return rowPitch;
  }

  /** The distance between the starts of two slices. */
  public long slicePitch() {
    return slicePitch;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Rect rect
        && offset == rect.offset
        && rowBytes == rect.rowBytes
        && rows == rect.rows
        && slices == rect.slices
        && rowPitch == rect.rowPitch
        && slicePitch == rect.slicePitch;
  }

  @Override
  public int hashCode() {
    return Objects.hash(offset, rowBytes, rows, slices, rowPitch, slicePitch);
  }

  @Override
  public String toString() {
    boolean packed = rowPitch == rowBytes && slicePitch == rowBytes * rows;
    return "a box of "
        + rowBytes
        + " bytes x "
        + rows
        + " x "
        + slices
        + (offset == 0 ? "" : " at byte " + offset)
        + (packed ? "" : " with pitches " + rowPitch + " and " + slicePitch);
  }
}
