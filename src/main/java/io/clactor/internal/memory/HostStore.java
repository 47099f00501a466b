package io.clactor.internal.memory;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Objects;
import java.util.function.Supplier;

/**
 * Bytes on the host that a transfer reads or writes by position. Threads may use disjoint ranges at
 * once.
 */
public interface HostStore {
  /** Copies from the store into {@code to}. */
  void read(long position, ByteBuffer to, int index, int bytes) throws IOException;

  /** Copies from {@code from} into the store. */
  void write(long position, ByteBuffer from, int index, int bytes) throws IOException;

  /** Throws unless its bytes up to {@code end} can be read, or else written. May block. */
  default void check(long end, boolean write) throws IOException {}

  /** Whether using it may wait for a disk. */
  default boolean blocks() {
    return false;
  }

  /**
   * Copies {@code bytes} of the stream that {@code layout} describes, from {@code position} on, to
   * or from {@code buffer}.
   */
  default void transfer(
      Layout layout, long position, ByteBuffer buffer, int index, int bytes, boolean toStore)
      throws IOException {
    for (int done = 0; done < bytes; ) {
      int length = (int) Math.min(bytes - done, layout.runFrom(position + done));
      if (toStore) {
        write(layout.offsetOf(position + done), buffer, index + done, length);
      } else {
        read(layout.offsetOf(position + done), buffer, index + done, length);
      }
      done += length;
    }
  }

  /** A primitive array, which may be made when it is first needed. */
  record OfArray(Supplier<?> array) implements HostStore {
    @Override
    public void read(long position, ByteBuffer to, int index, int bytes) {
      ArrayBytes.read(Objects.requireNonNull(array.get()), position, to, index, bytes);
    }

    @Override
    public void write(long position, ByteBuffer from, int index, int bytes) {
      ArrayBytes.write(Objects.requireNonNull(array.get()), position, from, index, bytes);
    }
  }

  /** A byte buffer whose limit nobody moves. */
  record OfBuffer(ByteBuffer buffer) implements HostStore {
    @Override
    public void read(long position, ByteBuffer to, int index, int bytes) {
      to.put(index, buffer, (int) position, bytes);
    }

    @Override
    public void write(long position, ByteBuffer from, int index, int bytes) {
      buffer.put((int) position, from, index, bytes);
    }
  }

  /** A file, opened for each piece so that none is left open whatever happens to the transfer. */
  record OfFile(Path file) implements HostStore {
    @Override
    public void check(long end, boolean write) throws IOException {
      if (write) {
        FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE).close();
      } else {
        read(end - 1, ByteBuffer.allocate(1), 0, 1);
      }
    }

    @Override
    public void read(long position, ByteBuffer to, int index, int bytes) throws IOException {
      try (FileChannel channel = FileChannel.open(file)) {
        for (ByteBuffer rest = to.slice(index, bytes); rest.hasRemaining(); ) {
          if (channel.read(rest, position + rest.position()) < 0) {
            throw new EOFException(
                file
                    + " has "
                    + channel.size()
                    + " bytes, but at least "
                    + (position + bytes)
                    + " are needed");
          }
        }
      }
    }

    @Override
    public void write(long position, ByteBuffer from, int index, int bytes) throws IOException {
      try (FileChannel channel =
          FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
        for (ByteBuffer rest = from.slice(index, bytes); rest.hasRemaining(); ) {
          channel.write(rest, position + rest.position());
        }
      }
    }

    @Override
    public boolean blocks() {
      return true;
    }
  }

  /** An endless repetition, for a fill whose pattern OpenCL cannot take. */
  final class OfPattern implements HostStore {
    private final byte[] pattern;

    public OfPattern(byte[] pattern) {
      this.pattern = pattern;
    }

    @Override
    public void read(long position, ByteBuffer to, int index, int bytes) {
      for (int done = 0; done < bytes; ) {
        int phase = (int) ((position + done) % pattern.length);
        int length = Math.min(pattern.length - phase, bytes - done);
        to.put(index + done, pattern, phase, length);
        done += length;
      }
    }

    @Override
    public void write(long position, ByteBuffer from, int index, int bytes) {
      throw new UnsupportedOperationException("a pattern is only read");
    }
  }
}
