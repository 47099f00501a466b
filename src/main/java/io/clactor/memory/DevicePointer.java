package io.clactor.memory;

import io.clactor.error.ClosedException;
import io.clactor.internal.pointer.DeviceAddress;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A typed position in a {@link DeviceBuffer}, for code that is written around pointers. As one side
 * of a copy or as a kernel argument it stands for the whole elements from there to the end of its
 * buffer. An immutable value that is safe on any thread, and not for users to implement.
 *
 * <p>Arithmetic may leave the buffer and come back. Using a pointer that is outside its buffer
 * throws {@link IllegalArgumentException}, and so does giving a kernel one that has reached the
 * end. A pointer owns nothing: once its buffer is closed, using it fails with {@link
 * ClosedException}, as using the buffer does.
 *
 * <p>Pointers are equal if they point at the same byte, whatever their types. They are ordered by
 * position within the same memory, and in a fixed order between memories, with null first.
 *
 * @param <A> the Java array that holds the elements on the host
 */
public interface DevicePointer<A> extends Memory, Comparable<DevicePointer<?>> {
  /** A pointer to the first element of a buffer or view, which sets its bounds. */
  static <A> DevicePointer<A> to(DeviceBuffer<A> buffer) {
    return DeviceAddress.to(buffer);
  }

  /** The pointer to nothing. A kernel gets it as a null buffer, and its handle is 0. */
  static <A> DevicePointer<A> nullOf(ElementType<A> type) {
    return DeviceAddress.nullOf(type);
  }

  /**
   * The pointer for a result of {@link #toHandle}, to which bytes may have been added. Its bounds
   * are those of the buffer that was allocated or retained, and not those of a slice.
   *
   * @throws IllegalArgumentException if the number is not 0 and points into no open device buffer
   */
  static <A> DevicePointer<A> fromHandle(ElementType<A> type, long handle) {
    return DeviceAddress.fromHandle(type, handle);
  }

  /** The type of the elements. */
  ElementType<A> type();

  /** Whether this is the null pointer. */
  boolean isNull();

  /** The bytes of the whole elements from here to the end: 0 if it is null or out of range. */
  @Override
  long byteSize();

  /** The same position with another element type. */
  <B> DevicePointer<B> cast(ElementType<B> type);

  /** The pointer this many bytes further on, or back if the number is negative. */
  DevicePointer<A> plusBytes(long bytes);

  /** The pointer this many elements further on, or back if the number is negative. */
  DevicePointer<A> advance(long elements);

  /**
   * The first pointer from here on whose distance from the start of the allocated memory is a
   * multiple of {@code bytes}.
   */
  DevicePointer<A> align(long bytes);

  /**
   * The bytes from {@code other} to this pointer.
   *
   * @throws IllegalArgumentException if the two do not point into the same memory
   */
  long bytesFrom(DevicePointer<?> other);

  /**
   * A number that stands for this pointer in this JVM until its buffer is closed, and never for
   * another. It does not keep the buffer alive, and is no address that a kernel could follow.
   */
  long toHandle();

  /** A view of {@code length} elements from here. */
  DeviceBuffer<A> buffer(long length);

  /**
   * Gives {@code action} the elements from here to the end, through a handle that is open until it
   * returns, even if the buffer is closed meanwhile. Commands that it has submitted then go on.
   */
  <R extends @Nullable Object> R use(Function<? super DeviceBuffer<A>, R> action);
}
