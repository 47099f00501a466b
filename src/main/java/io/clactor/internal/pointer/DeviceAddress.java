package io.clactor.internal.pointer;

import io.clactor.internal.memory.View;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.DevicePointer;
import io.clactor.memory.ElementType;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The one kind of {@link DevicePointer}. An immutable value. */
public final class DeviceAddress<A> extends Address<A> implements DevicePointer<A> {
  private DeviceAddress(ElementType<A> type, Position position) {
    super(type, position);
  }

  public static <A> DevicePointer<A> to(DeviceBuffer<A> buffer) {
    return new DeviceAddress<>(buffer.type(), new Position((View) buffer, 0));
  }

  public static <A> DevicePointer<A> nullOf(ElementType<A> type) {
    return new DeviceAddress<>(type, Position.NULL);
  }

  public static <A> DevicePointer<A> fromHandle(ElementType<A> type, long handle) {
    return new DeviceAddress<>(type, HandleTable.SHARED.positionOf(handle, DeviceBuffer.class));
  }

  @Override
  public <B> DevicePointer<B> cast(ElementType<B> newType) {
    return new DeviceAddress<>(newType, position);
  }

  @Override
  public DevicePointer<A> plusBytes(long bytes) {
    return new DeviceAddress<>(type, position.plus(bytes, 1));
  }

  @Override
  public DevicePointer<A> advance(long elements) {
    return new DeviceAddress<>(type, position.plus(elements, type.byteSize()));
  }

  @Override
  public DevicePointer<A> align(long bytes) {
    return new DeviceAddress<>(type, position.align(bytes));
  }

  @Override
  public long bytesFrom(DevicePointer<?> other) {
    return distanceFrom((Address<?>) other);
  }

  @Override
  public int compareTo(DevicePointer<?> other) {
    return position.compareTo(((Address<?>) other).position);
  }

  @Override
  public long toHandle() {
    return HandleTable.SHARED.handleOf(position);
  }

  @Override
  public DeviceBuffer<A> buffer(long length) {
    DeviceBuffer<byte[]> bytes = ((DeviceBuffer<?>) position.view()).cast(ElementType.BYTE);
    return bytes.slice(position.offset(), position.bytesOf(length, type)).cast(type);
  }

  @Override
  public <R extends @Nullable Object> R use(Function<? super DeviceBuffer<A>, R> action) {
    try (DeviceBuffer<A> held = buffer(position.elementsLeft(type)).retain()) {
      return action.apply(held);
    }
  }
}
