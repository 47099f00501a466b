package io.clactor.kernel;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The work-items of a launch, in 1 to 3 dimensions. {@code NDRange.of(1)} is OpenCL's single task.
 * An immutable value.
 */
public final class NDRange {
  private final long[] global;
  private final long @Nullable [] local;
  private final long @Nullable [] offset;

  private NDRange(long[] global, long @Nullable [] local, long @Nullable [] offset) {
    this.global = global;
    this.local = local;
    this.offset = offset;
  }

  /** A range with these global sizes. If one is 0, a launch does nothing. */
  public static NDRange of(long... sizes) {
    if (sizes.length < 1 || sizes.length > 3) {
      throw new IllegalArgumentException("a range has 1 to 3 dimensions, not " + sizes.length);
    }
    return new NDRange(checked("global size", sizes, sizes.length, 0), null, null);
  }

  /**
   * This range in work-groups of these sizes. They must divide it, unless it is then {@link
   * #roundedUp}.
   */
  public NDRange local(long... sizes) {
    return new NDRange(global, checked("local size", sizes, global.length, 1), offset);
  }

  /** This range with global ids that start at these offsets. */
  public NDRange offset(long... offsets) {
    long[] first = checked("offset", offsets, global.length, 0);
    for (long id : first) {
      if (id != 0) {
        return new NDRange(global, local, first);
      }
    }
    return new NDRange(global, local, null);
  }

  /** This range grown to whole work-groups. The kernel must skip the extra work-items. */
  public NDRange roundedUp() {
    if (local == null) {
      throw new IllegalArgumentException(
          this + " has no group size to round up to; call local first");
    }
    long[] rounded = new long[global.length];
    for (int i = 0; i < rounded.length; i++) {
      rounded[i] = global[i] + Math.floorMod(-global[i], local[i]);
    }
    return new NDRange(checked("global size", rounded, rounded.length, 0), local, offset);
  }

  private static long[] checked(String what, long[] values, int dimensions, long least) {
    long[] copy = values.clone();
    if (copy.length != dimensions) {
      throw new IllegalArgumentException(
          what
              + " "
              + Arrays.toString(copy)
              + " does not have the range's "
              + dimensions
              + " dimensions");
    }
    double product = 1;
    for (long value : copy) {
      product *= (double) Math.max(1, value);
      if (value < least || product > 0x1p61) {
        throw new IllegalArgumentException(
            what
                + " "
                + Arrays.toString(copy)
                + " must be at least "
                + least
                + " in each dimension and at most 2^61 in all");
      }
    }
    return copy;
  }

  /** The number of dimensions. */
  public int dimensions() {
    return global.length;
  }

  /** The number of work-items along a dimension. */
  public long globalSize(int dimension) {
    return global[dimension];
  }

  /** The size of a work-group along a dimension, or 0 if the driver chooses. */
  public long localSize(int dimension) {
    return local == null ? 0 : local[dimension];
  }

  /** The first global id along a dimension. */
  public long globalOffset(int dimension) {
    return offset == null ? 0 : offset[dimension];
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof NDRange range
        && Arrays.equals(global, range.global)
        && Arrays.equals(local, range.local)
        && Arrays.equals(offset, range.offset);
  }

  @Override
  public int hashCode() {
    return Objects.hash(Arrays.hashCode(global), Arrays.hashCode(local), Arrays.hashCode(offset));
  }

  @Override
  public String toString() {
    return "NDRange"
        + Arrays.toString(global)
        + (local == null ? "" : " local " + Arrays.toString(local))
        + (offset == null ? "" : " offset " + Arrays.toString(offset));
  }
}
