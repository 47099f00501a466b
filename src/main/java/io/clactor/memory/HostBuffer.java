package io.clactor.memory;

import io.clactor.error.ClosedException;
import java.nio.ByteBuffer;

/**
 * A handle to pinned host memory, which its device reads and writes at full speed with no copy in
 * between. Under 2 GiB, zeroed when new, owned as a {@link DeviceBuffer} is, and not for users to
 * implement. Like an array, its bytes belong to a command until that command's outcome.
 *
 * @param <A> the Java array that holds the elements
 */
public interface HostBuffer<A> extends Memory, AutoCloseable {
  /** The type of the elements. */
  ElementType<A> type();

  /** The number of elements. */
  long length();

  /** A view of {@code length} elements from {@code offset}. */
  HostBuffer<A> slice(long offset, long length);

  /** A view of the same bytes as another type, whose size must divide their number. */
  <B> HostBuffer<B> cast(ElementType<B> type);

  /** Copies an array of this buffer's size into it, on the calling thread. */
  void put(A from);

  /** Copies this buffer into an array of its size, on the calling thread, and returns the array. */
  A get(A into);

  /**
   * The memory itself, in the device's byte order. It is neither reused nor freed, and counts
   * against the limit of pinned memory, until the garbage collector finds the result unreachable.
   */
  ByteBuffer asByteBuffer();

  /**
   * A second handle to the same elements, which keeps the memory until it too is closed.
   *
   * @throws ClosedException if this handle is closed
   */
  HostBuffer<A> retain();

  /** Whether commands can still use this handle: it is not closed, and its device was not lost. */
  boolean isOpen();

  /** Gives up the handle, at once and without blocking. Closing twice is harmless. */
  @Override
  void close();
}
