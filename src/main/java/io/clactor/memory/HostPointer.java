package io.clactor.memory;

import io.clactor.internal.pointer.HostAddress;
import java.nio.ByteBuffer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A typed position in a {@link HostBuffer}. As one side of a copy it stands for the whole elements
 * from there to the end of its buffer. Bounds, lifetime, equality and order are as for a {@link
 * DevicePointer}. An immutable value that is safe on any thread, and not for users to implement.
 *
 * @param <A> the Java array that holds the elements
 */
public interface HostPointer<A> extends Memory, Comparable<HostPointer<?>> {
  /** A pointer to the first element of a buffer or view, which sets its bounds. */
  static <A> HostPointer<A> to(HostBuffer<A> buffer) {
    return HostAddress.to(buffer);
  }

  /** The pointer to nothing. Its handle is 0. */
  static <A> HostPointer<A> nullOf(ElementType<A> type) {
    return HostAddress.nullOf(type);
  }

  /**
   * The pointer for a result of {@link #toHandle}, to which bytes may have been added. Its bounds
   * are those of the buffer that was allocated or retained, and not those of a slice.
   *
   * @throws IllegalArgumentException if the number is not 0 and points into no open host buffer
   */
  static <A> HostPointer<A> fromHandle(ElementType<A> type, long handle) {
    return HostAddress.fromHandle(type, handle);
  }

  /** The type of the elements. */
  ElementType<A> type();

  /** Whether this is the null pointer. */
  boolean isNull();

  /** The bytes of the whole elements from here to the end: 0 if it is null or out of range. */
  @Override
  long byteSize();

  /** The same position with another element type. */
  <B> HostPointer<B> cast(ElementType<B> type);

  /** The pointer this many bytes further on, or back if the number is negative. */
  HostPointer<A> plusBytes(long bytes);

  /** The pointer this many elements further on, or back if the number is negative. */
  HostPointer<A> advance(long elements);

  /**
   * The first pointer from here on whose distance from the start of the allocated memory is a
   * multiple of {@code bytes}.
   */
  HostPointer<A> align(long bytes);

  /**
   * The bytes from {@code other} to this pointer.
   *
   * @throws IllegalArgumentException if the two do not point into the same memory
   */
  long bytesFrom(HostPointer<?> other);

  /**
   * A number that stands for this pointer in this JVM until its buffer is closed, and never for
   * another. It does not keep the buffer alive, and is no address that native code could follow.
   */
  long toHandle();

  /** A view of {@code length} elements from here. */
  HostBuffer<A> buffer(long length);

  /**
   * Gives {@code action} the memory from here to the end, on the terms of {@link
   * HostBuffer#asByteBuffer}: it stays safe to touch even if the buffer is closed meanwhile.
   */
  <R extends @Nullable Object> R use(Function<? super ByteBuffer, R> action);
}
