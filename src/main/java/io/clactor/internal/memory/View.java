package io.clactor.internal.memory;

import io.clactor.error.ClactorException;
import io.clactor.error.ClosedException;
import io.clactor.memory.ElementType;
import io.clactor.memory.Memory;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A range of an allocation, seen through a handle: what every buffer and image is. */
public abstract class View implements Memory {
  final Handle handle;
  final long offset;
  final long bytes;
  private final boolean owner;
  private volatile boolean closed;

  /**
   * The view that owns {@code handle}, if {@code parent} is null; else a view that owns nothing.
   */
  View(Handle handle, @Nullable View parent, long offset, long bytes) {
    this.handle = handle;
    this.offset = offset;
    this.bytes = bytes;
    this.owner = parent == null;
    this.closed = parent != null && parent.closed;
    if (owner) {
      handle.view = this;
    }
  }

  public final Handle handle() {
    return handle;
  }

  /** The view that owns its handle: the one that was allocated or retained. */
  public final View owner() {
    return Objects.requireNonNull(handle.view);
  }

  public final Allocation allocation() {
    return handle.allocation;
  }

  /** Where it starts in its allocation, in bytes. */
  public final long offset() {
    return offset;
  }

  @Override
  public final long byteSize() {
    return bytes;
  }

  /** Where its bytes lie in its allocation. */
  public Layout layout() {
    return Layout.linear(offset, bytes);
  }

  /** Whether no command may write through it. */
  public boolean isReadOnly() {
    return false;
  }

  public final boolean isOpen() {
    return !closed
        && handle.isOpen()
        && allocation().loss() == null
        && !allocation().heap.isClosed();
  }

  /** Why {@code user} cannot use this view, which is not open. */
  public final ClactorException notOpen(String user) {
    Loss loss = allocation().loss();
    if (loss != null && !closed && handle.isOpen()) {
      return loss.refuse(user, this);
    }
    return new ClosedException(
        user
            + " uses "
            + this
            + (allocation().heap.isClosed()
                ? " after its device was closed"
                : " after it was closed"));
  }

  public final void close() {
    closed = true;
    if (owner) {
      handle.close();
    }
  }

  /** A new claim on its allocation, for {@code retain}. */
  final Handle anotherHandle() {
    if (!isOpen() || !allocation().addHandle()) {
      throw notOpen("retain");
    }
    return new Handle(allocation());
  }

  /** The byte offset of a slice, which must lie inside this view. */
  final long sliceOffset(ElementType<?> type, long from, long length) {
    long own = bytes / type.byteSize();
    if (from < 0 || length < 0 || from > own || length > own - from) {
      throw new IllegalArgumentException(
          "a slice of " + length + " elements at " + from + " does not fit in " + this);
    }
    return offset + from * type.byteSize();
  }

  final void checkCast(ElementType<?> type) {
    if (bytes % type.byteSize() != 0) {
      throw new IllegalArgumentException(
          "cannot cast "
              + this
              + " to "
              + type
              + ": "
              + type.byteSize()
              + " does not divide its "
              + bytes
              + " bytes");
    }
  }
}
