package io.clactor.internal.serving;

import com.google.protobuf.ByteString;
import com.google.protobuf.MessageLite;
import com.google.protobuf.UnsafeByteOperations;
import io.clactor.internal.memory.ArrayBytes;
import io.clactor.internal.remote.LazyBytes;
import io.clactor.internal.remote.wire.Wire;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Arrays on their way to another node: in one message if they are small, and else in chunks. */
final class OutgoingTensors {
  private static final int MOST_INLINE_BYTES = 64 << 10;

  /**
   * A chunk fits one segment of a link, and five hold 1 MiB. It holds whole numbers of any type.
   */
  private static final int CHUNK_BYTES = 208 << 10;

  final long bytes;
  final Wire.Tensors message;

  private final List<Object> arrays;

  /** The arrays must not change until the last chunk has been made. */
  OutgoingTensors(Map<String, ?> tensors) {
    arrays = List.copyOf(tensors.values());
    long total = 0;
    for (Object array : arrays) {
      total += ArrayBytes.byteSize(array);
    }
    bytes = total;
    Wire.Tensors.Builder all = Wire.Tensors.newBuilder().setChunked(bytes > MOST_INLINE_BYTES);
    tensors.forEach(
        (name, array) -> {
          long size = ArrayBytes.byteSize(array);
          Wire.Tensor.Builder tensor = Wire.Tensor.newBuilder().setName(name).setBytes(size);
          all.addTensors(all.getChunked() ? tensor : tensor.setData(read(array, (int) size)));
        });
    message = all.build();
  }

  private static ByteString read(Object array, int length) {
    ByteBuffer data = ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
    ArrayBytes.read(array, 0, data, 0, length);
    return UnsafeByteOperations.unsafeWrap(data.array());
  }

  /**
   * The messages of the chunks, each made when it is asked for.
   *
   * @param carrier the message that carries a chunk, but for the chunk
   * @param field the number of the chunk's field in it
   * @param wanted whether the rest is still of use
   * @param onEnd runs when no more will be made
   */
  Iterator<LazyBytes> chunks(
      Supplier<MessageLite> carrier, int field, BooleanSupplier wanted, Runnable onEnd) {
    return new Iterator<>() {
      private int index;
      private long position;

      @Override
      public boolean hasNext() {
        while (index < arrays.size() && left() == 0) {
          index++;
          position = 0;
        }
        boolean more = index < arrays.size() && wanted.getAsBoolean();
        if (!more) {
          onEnd.run();
        }
        return more;
      }

      private long left() {
        return ArrayBytes.byteSize(arrays.get(index)) - position;
      }

      @Override
      public LazyBytes next() {
        int length = (int) Math.min(CHUNK_BYTES, left());
        Object array = arrays.get(index);
        long start = position;
        position += length;
        return new LazyBytes(
                length,
                data ->
                    ArrayBytes.read(array, start, data.order(ByteOrder.LITTLE_ENDIAN), 0, length))
            .asFieldOf(carrier.get(), field);
      }
    };
  }
}
