package io.clactor.internal.remote;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import com.google.protobuf.UnsafeByteOperations;
import io.clactor.error.ClactorException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns messages into a stream of bytes and back. An instance reads one stream, on one thread. */
public final class Frames {
  /** The protocol's version. Both ends must have the same. */
  static final int VERSION = 1;

  static final int MAX_MESSAGE_BYTES = 16 << 20;

  /**
   * The most bytes that one step carries or asks for in a message. A larger transfer goes in such
   * chunks, so that neither end has to hold all of it.
   */
  static final int MAX_TRANSFER_BYTES = 1 << 20;

  private final ByteBuffer header = ByteBuffer.allocate(Integer.BYTES);
  private @Nullable ByteBuffer body;

  static void checkVersion(int version) {
    if (version != VERSION) {
      throw new ClactorException(
          "protocol version "
              + version
              + " was offered to a peer that speaks version "
              + VERSION
              + "; run the same release of Clactor at both ends");
    }
  }

  public static ByteBuffer encode(List<? extends MessageLite> messages) {
    int size = 0;
    for (MessageLite message : messages) {
      size += Integer.BYTES + checkSize(message.getSerializedSize());
    }
    ByteBuffer frames = ByteBuffer.allocate(size);
    for (MessageLite message : messages) {
      int length = message.getSerializedSize();
      int start = frames.putInt(length).position();
      try {
        message.writeTo(CodedOutputStream.newInstance(frames.array(), start, length));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      frames.position(start + length);
    }
    return frames.flip();
  }

  static LazyBytes encode(LazyBytes message) {
    int length = checkSize(message.size());
    return message.after(Integer.BYTES, head -> head.putInt(length));
  }

  /** Parses a message that keeps its bytes fields without a copy. */
  public static <M> M parse(Parser<M> parser, ByteString bytes)
      throws InvalidProtocolBufferException {
    CodedInputStream input = bytes.newCodedInput();
    input.enableAliasing(true);
    return parser.parseFrom(input);
  }

  /** Hands on each message that these bytes complete, with no copy of one that they hold whole. */
  void decode(ByteString bytes, Consumer<ByteString> messages) {
    ByteBuffer rest = bytes.asReadOnlyByteBuffer().slice();
    while (body == null && header.position() == 0 && rest.remaining() >= Integer.BYTES) {
      int start = rest.position() + Integer.BYTES;
      int end = start + checkSize(rest.getInt(rest.position()));
      if (end > rest.limit()) {
        break;
      }
      rest.position(end);
      messages.accept(bytes.substring(start, end));
    }
    decode(rest, messages);
  }

  /** Consumes all of {@code bytes}, and hands on each message that they complete. */
  void decode(ByteBuffer bytes, Consumer<ByteString> messages) {
    while (true) {
      ByteBuffer message = body;
      if (message == null) {
        if (!fill(header, bytes)) {
          return;
        }
        message = ByteBuffer.allocate(checkSize(header.getInt(0)));
        body = message;
        header.clear();
      }
      if (!fill(message, bytes)) {
        return;
      }
      body = null;
      messages.accept(UnsafeByteOperations.unsafeWrap(message.array()));
    }
  }

  /** Moves as many bytes as fit, and tells whether {@code to} is full. */
  static boolean fill(ByteBuffer to, ByteBuffer from) {
    int count = Math.min(to.remaining(), from.remaining());
    to.put(to.position(), from, from.position(), count).position(to.position() + count);
    from.position(from.position() + count);
    return !to.hasRemaining();
  }

  private static int checkSize(int bytes) {
    if (bytes < 0 || bytes > MAX_MESSAGE_BYTES) {
      throw new ClactorException(
          "a message of "
              + Integer.toUnsignedString(bytes)
              + " bytes is over the protocol's limit of "
              + MAX_MESSAGE_BYTES);
    }
    return bytes;
  }
}
