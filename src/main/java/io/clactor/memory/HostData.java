package io.clactor.memory;

import io.clactor.internal.memory.HostRange;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * Ordinary host memory or a file, as one side of a copy. It belongs to the command until the
 * outcome. Not for users to implement.
 */
public interface HostData extends Memory {
  /**
   * A whole array of {@code byte}, {@code short}, {@code int}, {@code long}, {@code float} or
   * {@code double}.
   */
  static HostData of(Object array) {
    return HostRange.ofArray(array);
  }

  /** {@code length} entries of such an array, from {@code offset}. */
  static HostData of(Object array, int offset, int length) {
    return HostRange.ofArray(array, offset, length);
  }

  /**
   * The bytes between the position and the limit that a heap or direct buffer has now. They are
   * copied as they are, whatever the buffer's byte order, and its position does not move.
   */
  static HostData of(ByteBuffer bytes) {
    return HostRange.ofBytes(bytes);
  }

  /**
   * {@code byteSize} bytes of a file, from {@code position}. The file is opened when the command
   * starts. Writing creates it if need be and leaves its other bytes as they are.
   */
  static HostData ofFile(Path file, long position, long byteSize) {
    return HostRange.ofFile(file, position, byteSize);
  }
}
