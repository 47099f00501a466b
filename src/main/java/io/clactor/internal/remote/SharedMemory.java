package io.clactor.internal.remote;

import io.clactor.error.ClactorException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Memory that a worker and its parent both map. It is an anonymous file of the worker's, which the
 * parent opens through {@code /proc}. Having no name, it is gone with the two processes however
 * they end, and the size of {@code /dev/shm} does not limit it.
 */
final class SharedMemory {
  static final String NAME = "clactor-shared";

  private final RandomAccessFile file;
  private final ByteBuffer bytes;

  private SharedMemory(RandomAccessFile file, ByteBuffer bytes) {
    this.file = file;
    this.bytes = bytes;
  }

  /** Maps the file behind a descriptor in {@code /proc}, and grows it to this size if need be. */
  static SharedMemory open(Path descriptor, int size) {
    try {
      if (!Files.readSymbolicLink(descriptor).toString().contains("memfd:" + NAME)) {
        throw new IOException("it is another file");
      }
      RandomAccessFile file = new RandomAccessFile(descriptor.toFile(), "rw");
      try {
        return new SharedMemory(
            file, file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, size));
      } catch (IOException e) {
        file.close();
        throw e;
      }
    } catch (IOException e) {
      throw new ClactorException(
          "cannot share " + size + " bytes with the worker through " + descriptor + ": " + e,
          e,
          false);
    }
  }

  ByteBuffer bytes() {
    return bytes;
  }

  /** Gives the pages back now, although Java unmaps them only when it collects the buffer. */
  void free() {
    try (file) {
      file.setLength(0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
