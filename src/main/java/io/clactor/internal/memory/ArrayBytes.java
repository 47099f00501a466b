package io.clactor.internal.memory;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;

/**
 * Copies between primitive arrays and byte buffers, by byte positions and in the buffer's byte
 * order.
 */
public final class ArrayBytes {
  /** Held to change a part of an entry, whose other bytes another thread may be writing. */
  private static final Object PARTIAL_WRITE = new Object();

  private ArrayBytes() {}

  /** The size of one entry, or 0 for anything but an array that commands can use. */
  public static int entryBytes(Object array) {
    if (array instanceof float[] || array instanceof int[]) {
      return 4;
    } else if (array instanceof byte[]) {
      return 1;
    } else if (array instanceof double[] || array instanceof long[]) {
      return 8;
    }
    return array instanceof short[] ? 2 : 0;
  }

  public static long byteSize(Object array) {
    return (long) entryBytes(array) * Array.getLength(array);
  }

  /** Such as {@code float[12]}. */
  public static String describe(Object array) {
    return array.getClass().getComponentType() + "[" + Array.getLength(array) + "]";
  }

  /**
   * Copies {@code bytes} bytes from byte {@code position} of the array to {@code index} of the
   * buffer.
   */
  public static void read(Object array, long position, ByteBuffer to, int index, int bytes) {
    copy(array, position, to, index, bytes, false);
  }

  /**
   * Copies {@code bytes} bytes from {@code index} of the buffer to byte {@code position} of the
   * array.
   */
  public static void write(Object array, long position, ByteBuffer from, int index, int bytes) {
    copy(array, position, from, index, bytes, true);
  }

  private static void copy(
      Object array, long position, ByteBuffer buffer, int index, int bytes, boolean toArray) {
    int size = entryBytes(array);
    int done = 0;
    while (done < bytes) {
      int entry = (int) ((position + done) / size);
      int skip = (int) ((position + done) % size);
      int length = (bytes - done) / size * size;
      if (skip == 0 && length > 0) {
        copyEntries(
            array,
            entry,
            length / size,
            buffer.slice(index + done, length).order(buffer.order()),
            toArray);
      } else {
        length = Math.min(size - skip, bytes - done);
        ByteBuffer one = ByteBuffer.allocate(size).order(buffer.order());
        if (toArray) {
          synchronized (PARTIAL_WRITE) {
            copyEntries(array, entry, 1, one, false);
            one.put(skip, buffer, index + done, length);
            copyEntries(array, entry, 1, one, true);
          }
        } else {
          copyEntries(array, entry, 1, one, false);
          buffer.put(index + done, one, skip, length);
        }
      }
      done += length;
    }
  }

  private static void copyEntries(
      Object array, int from, int count, ByteBuffer buffer, boolean toArray) {
    if (toArray) {
      if (array instanceof float[] floats) {
        buffer.asFloatBuffer().get(floats, from, count);
      } else if (array instanceof int[] ints) {
        buffer.asIntBuffer().get(ints, from, count);
      } else if (array instanceof byte[] raw) {
        buffer.get(0, raw, from, count);
      } else if (array instanceof double[] doubles) {
        buffer.asDoubleBuffer().get(doubles, from, count);
      } else if (array instanceof long[] longs) {
        buffer.asLongBuffer().get(longs, from, count);
      } else {
        buffer.asShortBuffer().get((short[]) array, from, count);
      }
    } else if (array instanceof float[] floats) {
      buffer.asFloatBuffer().put(floats, from, count);
    } else if (array instanceof int[] ints) {
      buffer.asIntBuffer().put(ints, from, count);
    } else if (array instanceof byte[] raw) {
      buffer.put(0, raw, from, count);
    } else if (array instanceof double[] doubles) {
      buffer.asDoubleBuffer().put(doubles, from, count);
    } else if (array instanceof long[] longs) {
      buffer.asLongBuffer().put(longs, from, count);
    } else {
      buffer.asShortBuffer().put((short[]) array, from, count);
    }
  }
}
