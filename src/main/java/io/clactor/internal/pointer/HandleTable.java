package io.clactor.internal.pointer;

import io.clactor.internal.memory.View;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.Memory;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.WeakHashMap;

/**
 * Turns positions into numbers and back. Safe on any thread.
 *
 * <p>A buffer gets a range of numbers when it is first asked for one, so arithmetic on a number
 * works as on an address. No range is given out twice, which is what keeps a stale number from
 * reaching a later buffer. The table refers to buffers weakly, and forgets those that are
 * collected.
 */
final class HandleTable {
  static final HandleTable SHARED = new HandleTable();

  /** Unused numbers between two ranges, so that an overrun is an error. Also their alignment. */
  private static final long GAP = 1L << 20;

  /** The numbers of one buffer. Those of its read-only views follow those of the others. */
  private static final class Range extends WeakReference<View> {
    final long start;
    final long half;

    Range(View owner, long start, ReferenceQueue<View> collected) {
      super(owner, collected);
      this.start = start;
      this.half = ((owner.offset() + owner.byteSize()) / GAP + 2) * GAP;
    }
  }

  private final Map<View, Range> byOwner = new WeakHashMap<>();
  private final NavigableMap<Long, Range> byStart = new TreeMap<>();
  private final ReferenceQueue<View> collected = new ReferenceQueue<>();
  private long next = 1L << 40;

  /** The number for a position in an open buffer, or 0 for null. */
  synchronized long handleOf(Position position) {
    if (position.isNull()) {
      return 0;
    }
    View view = position.view();
    if (!view.isOpen()) {
      throw view.notOpen("toHandle");
    }
    forgetCollected();
    Range range = byOwner.computeIfAbsent(view.owner(), this::newRange);
    return range.start + (view.isReadOnly() ? range.half : 0) + position.absolute();
  }

  /** The position for a number, which must be 0 or lie in an open buffer of this kind. */
  synchronized Position positionOf(long handle, Class<? extends Memory> kind) {
    if (handle == 0) {
      return Position.NULL;
    }
    forgetCollected();
    Map.Entry<Long, Range> below = byStart.floorEntry(handle);
    View owner = below == null ? null : below.getValue().get();
    if (below != null && owner != null && kind.isInstance(owner) && owner.isOpen()) {
      Range range = below.getValue();
      View view = owner;
      long offset = handle - range.start - owner.offset();
      if (offset > owner.byteSize() && owner instanceof DeviceBuffer<?> buffer) {
        view = (View) buffer.readOnly();
        offset -= range.half;
      }
      if (offset >= 0 && offset <= view.byteSize()) {
        return new Position(view, offset);
      }
    }
    throw new IllegalArgumentException(
        "handle "
            + handle
            + " points into no open "
            + kind.getSimpleName()
            + ": its buffer was closed or lost, it is out of range, or toHandle did not make it");
  }

  /** How many buffers have numbers. */
  synchronized int size() {
    forgetCollected();
    return byStart.size();
  }

  private Range newRange(View owner) {
    Range range = new Range(owner, next, collected);
    next = Math.addExact(next, 2 * range.half);
    byStart.put(range.start, range);
    return range;
  }

  private void forgetCollected() {
    for (Reference<?> gone = collected.poll(); gone != null; gone = collected.poll()) {
      byStart.remove(((Range) gone).start);
    }
  }
}
