package io.clactor.internal.pointer;

import io.clactor.internal.memory.Indirect;
import io.clactor.memory.ElementType;
import io.clactor.memory.Memory;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What device and host pointers share: a position with an element type. An immutable value. */
abstract class Address<A> implements Indirect {
  final ElementType<A> type;
  final Position position;

  Address(ElementType<A> type, Position position) {
    this.type = Objects.requireNonNull(type, "type");
    this.position = position;
  }

  /** A view of {@code length} elements from here. */
  public abstract Memory buffer(long length);

  public final ElementType<A> type() {
    return type;
  }

  public final boolean isNull() {
    return position.isNull();
  }

  @Override
  public final long byteSize() {
    return position.elementsLeft(type) * type.byteSize();
  }

  @Override
  public final @Nullable Memory target() {
    return isNull() ? null : buffer(position.elementsLeft(type));
  }

  @Override
  public final @Nullable Memory argument() {
    if (!isNull() && position.view().byteSize() > 0 && byteSize() == 0) {
      throw new IllegalArgumentException("no whole element lies between " + this + " and its end");
    }
    return target();
  }

  final long distanceFrom(Address<?> other) {
    if (position.memory() != other.position.memory()) {
      throw new IllegalArgumentException(
          this + " and " + other + " do not point into the same memory");
    }
    return position.absolute() - other.position.absolute();
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof Address<?> address && position.equals(address.position);
  }

  @Override
  public final int hashCode() {
    return position.hashCode();
  }

  @Override
  public final String toString() {
    return isNull() ? "null " + type + "*" : type + "* to " + position;
  }
}
