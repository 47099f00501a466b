package io.clactor.internal.pointer;

import io.clactor.internal.memory.View;
import io.clactor.memory.ElementType;
import io.clactor.memory.HostBuffer;
import io.clactor.memory.HostPointer;
import java.nio.ByteBuffer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The one kind of {@link HostPointer}. An immutable value. */
public final class HostAddress<A> extends Address<A> implements HostPointer<A> {
  private HostAddress(ElementType<A> type, Position position) {
    super(type, position);
  }

  public static <A> HostPointer<A> to(HostBuffer<A> buffer) {
    return new HostAddress<>(buffer.type(), new Position((View) buffer, 0));
  }

  public static <A> HostPointer<A> nullOf(ElementType<A> type) {
    return new HostAddress<>(type, Position.NULL);
  }

  public static <A> HostPointer<A> fromHandle(ElementType<A> type, long handle) {
    return new HostAddress<>(type, HandleTable.SHARED.positionOf(handle, HostBuffer.class));
  }

  @Override
  public <B> HostPointer<B> cast(ElementType<B> newType) {
    return new HostAddress<>(newType, position);
  }

  @Override
  public HostPointer<A> plusBytes(long bytes) {
    return new HostAddress<>(type, position.plus(bytes, 1));
  }

  @Override
  public HostPointer<A> advance(long elements) {
    return new HostAddress<>(type, position.plus(elements, type.byteSize()));
  }

  @Override
  public HostPointer<A> align(long bytes) {
    return new HostAddress<>(type, position.align(bytes));
  }

  @Override
  public long bytesFrom(HostPointer<?> other) {
    return distanceFrom((Address<?>) other);
  }

  @Override
  public int compareTo(HostPointer<?> other) {
    return position.compareTo(((Address<?>) other).position);
  }

  @Override
  public long toHandle() {
    return HandleTable.SHARED.handleOf(position);
  }

  @Override
  public HostBuffer<A> buffer(long length) {
    HostBuffer<byte[]> bytes = ((HostBuffer<?>) position.view()).cast(ElementType.BYTE);
    return bytes.slice(position.offset(), position.bytesOf(length, type)).cast(type);
  }

  @Override
  public <R extends @Nullable Object> R use(Function<? super ByteBuffer, R> action) {
    return action.apply(buffer(position.elementsLeft(type)).asByteBuffer());
  }
}
