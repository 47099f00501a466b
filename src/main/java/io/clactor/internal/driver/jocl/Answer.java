package io.clactor.internal.driver.jocl;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;

/** The bytes that a {@code clGet...Info} function gave. */
final class Answer {
  private final byte[] bytes;

  Answer(byte[] bytes) {
    this.bytes = bytes;
  }

  String text() {
    return new String(bytes, StandardCharsets.UTF_8).replace("\0", "").strip();
  }

  /** An unsigned number of 4 or 8 bytes. */
  long number() {
    ByteBuffer buffer = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
    return bytes.length == Integer.BYTES
        ? Integer.toUnsignedLong(buffer.getInt())
        : buffer.getLong();
  }

  /** An array of {@code size_t}. */
  List<Long> sizes() {
    long[] sizes = new long[bytes.length / Long.BYTES];
    ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()).asLongBuffer().get(sizes);
    return Arrays.stream(sizes).boxed().toList();
  }
}
