package io.clactor.internal.pointer;

import io.clactor.internal.memory.View;
import io.clactor.memory.ElementType;
import org.jspecify.annotations.Nullable;

/**
 * A byte of a view, or a place outside it: a pointer without its type. An immutable value.
 *
 * <p>Distances, order and equality count from the start of the allocation, so that they hold
 * between pointers made from different views of it.
 */
final class Position implements Comparable<Position> {
  static final Position NULL = new Position(null, 0);

  /** Far past any buffer, and small enough that no sum or difference of two overflows. */
  private static final long FARTHEST = 1L << 61;

  private final @Nullable View view;
  private final long offset;

  Position(@Nullable View view, long offset) {
    this.view = view;
    this.offset = offset;
  }

  boolean isNull() {
    return view == null;
  }

  /** The view that sets the bounds. Throws unless this is in it, or just past its last byte. */
  View view() {
    if (view == null) {
      throw new IllegalArgumentException("the null pointer points to no memory");
    }
    if (offset < 0 || offset > view.byteSize()) {
      throw new IllegalArgumentException(
          "a pointer to byte "
              + offset
              + " is outside the "
              + view.byteSize()
              + " bytes of "
              + view);
    }
    return view;
  }

  /** The bytes from the start of the view. */
  long offset() {
    return offset;
  }

  /** The bytes from the start of the allocation. */
  long absolute() {
    return view == null ? 0 : view.offset() + offset;
  }

  /** How many whole elements lie between here and the end of the view. */
  long elementsLeft(ElementType<?> type) {
    return view == null || offset < 0 ? 0 : Math.max(0, view.byteSize() - offset) / type.byteSize();
  }

  /** The size of {@code length} elements from here, which must lie in the view. */
  long bytesOf(long length, ElementType<?> type) {
    long left = elementsLeft(type);
    if (length < 0 || length > left) {
      throw new IllegalArgumentException(
          "cannot take "
              + length
              + " elements of "
              + type
              + " from "
              + this
              + ", where "
              + left
              + " are left");
    }
    return length * type.byteSize();
  }

  Position plus(long steps, int stepBytes) {
    if (steps == 0) {
      return this;
    }
    if (view == null) {
      throw new IllegalArgumentException("the null pointer cannot move by " + steps);
    }
    if (Math.abs((double) offset + (double) steps * stepBytes) > (double) FARTHEST) {
      throw new IllegalArgumentException(
          "moving by " + steps + " x " + stepBytes + " bytes from " + this + " overflows");
    }
    return new Position(view, offset + steps * stepBytes);
  }

  Position align(long bytes) {
    if (bytes <= 0) {
      throw new IllegalArgumentException("an alignment must be positive, not " + bytes);
    }
    return plus(Math.floorMod(-absolute(), bytes), 1);
  }

  /** The number of the allocation, in the order of their making. */
  long memory() {
    return view == null ? Long.MIN_VALUE : view.allocation().id();
  }

  @Override
  public int compareTo(Position other) {
    int byMemory = Long.compare(memory(), other.memory());
    return byMemory != 0 ? byMemory : Long.compare(absolute(), other.absolute());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Position position && compareTo(position) == 0;
  }

  @Override
  public int hashCode() {
    return 31 * Long.hashCode(memory()) + Long.hashCode(absolute());
  }

  @Override
  public String toString() {
    return view == null ? "nothing" : "byte " + offset + " of " + view;
  }
}
