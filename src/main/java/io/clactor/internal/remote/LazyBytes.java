package io.clactor.internal.remote;

import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.MessageLite;
import com.google.protobuf.WireFormat;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/**
 * Bytes that are written only once their final place is known. A chunk of a tensor lies in a
 * message, a frame, a segment and a packet, and this way it is copied once for all four.
 *
 * @param writer fills a buffer on the heap that has exactly this size
 */
public record LazyBytes(int size, Consumer<ByteBuffer> writer) {
  /** The message whose field of this number holds these bytes, and which is otherwise the rest. */
  public LazyBytes asFieldOf(MessageLite rest, int field) {
    int head =
        rest.getSerializedSize()
            + CodedOutputStream.computeTagSize(field)
            + CodedOutputStream.computeUInt32SizeNoTag(size);
    return after(
        head,
        to -> {
          CodedOutputStream output =
              CodedOutputStream.newInstance(to.array(), to.arrayOffset(), head);
          try {
            rest.writeTo(output);
            output.writeTag(field, WireFormat.WIRETYPE_LENGTH_DELIMITED);
            output.writeUInt32NoTag(size);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  /** These bytes behind so many others, which {@code head} writes at the start of its buffer. */
  LazyBytes after(int headSize, Consumer<ByteBuffer> head) {
    return new LazyBytes(
        headSize + size,
        to -> {
          head.accept(to.slice(0, headSize));
          writer.accept(to.slice(headSize, size));
        });
  }

  byte[] toArray() {
    byte[] bytes = new byte[size];
    writer.accept(ByteBuffer.wrap(bytes));
    return bytes;
  }
}
