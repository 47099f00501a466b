package io.clactor.internal.memory;

import io.clactor.internal.driver.Driver;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The pinned memory that transfers travel through: small pieces for those that the actor copies
 * itself, and chunks for the rest. Only the actor calls it, except where a method says otherwise.
 */
public final class Staging {
  /** The largest transfer that the actor copies itself. */
  public static final int SMALL = 64 << 10;

  private static final int CHUNK = 1 << 20;
  private static final int CHUNKS_PER_SLAB = 8;
  private static final int MOST_SMALL = 128;

  /** A part of a slab. */
  public record Piece(Driver.Pinned slab, int offset, boolean small) {}

  private final Driver driver;
  private final int chunkBytes;
  private final long mostChunks;
  private final List<Driver.Pinned> slabs = new CopyOnWriteArrayList<>();
  private final List<Piece> pieces = new ArrayList<>();
  private final Deque<Piece> freeSmall = new ArrayDeque<>();
  private final Deque<Piece> freeChunks = new ArrayDeque<>();
  private final AtomicLong taken = new AtomicLong();
  private long chunks;

  /** Pins the first slabs. Blocks. */
  public Staging(Driver driver, long limit) {
    this.driver = driver;
    int small = (int) Math.max(1, Math.min(MOST_SMALL, limit / 8 / SMALL));
    long rest = limit - (long) small * SMALL;
    chunkBytes = (int) Math.min(CHUNK, Long.highestOneBit(rest / 2));
    mostChunks = rest / chunkBytes;
    Driver.Pinned first = pin(small * SMALL);
    for (int i = 0; i < small; i++) {
      pieces.add(new Piece(first, i * SMALL, true));
    }
    freeSmall.addAll(pieces);
    try {
      add(pin(nextSlabBytes()));
    } catch (RuntimeException e) {
      release();
      throw e;
    }
  }

  public int chunkBytes() {
    return chunkBytes;
  }

  public boolean hasSmall() {
    return !freeSmall.isEmpty();
  }

  public boolean hasChunk() {
    return !freeChunks.isEmpty();
  }

  /** The piece that was used last, and so is likeliest to be in the cache. */
  public Piece take(boolean small) {
    taken.addAndGet(small ? SMALL : chunkBytes);
    return (small ? freeSmall : freeChunks).pop();
  }

  public void give(Piece piece) {
    taken.addAndGet(piece.small ? -SMALL : -chunkBytes);
    (piece.small ? freeSmall : freeChunks).push(piece);
  }

  /** The size of the next slab, or 0 at the limit. */
  public int nextSlabBytes() {
    return (int) Math.min(CHUNKS_PER_SLAB, mostChunks - chunks) * chunkBytes;
  }

  /** Pins a slab for {@link #add}. Blocks, so another thread calls it. */
  public Driver.Pinned pin(int bytes) {
    Driver.Pinned slab = driver.pin(bytes);
    slabs.add(slab);
    return slab;
  }

  public void add(Driver.Pinned slab) {
    for (int offset = 0;
        offset + chunkBytes <= slab.bytes().capacity() && chunks < mostChunks;
        offset += chunkBytes) {
      Piece piece = new Piece(slab, offset, false);
      pieces.add(piece);
      freeChunks.addLast(piece);
      chunks++;
    }
  }

  /** Takes every piece back, once nothing that held one is running. */
  public void reset() {
    freeSmall.clear();
    freeChunks.clear();
    pieces.forEach(piece -> (piece.small ? freeSmall : freeChunks).add(piece));
    taken.set(0);
  }

  /** The bytes that transfers hold. Any thread may ask. */
  public long takenBytes() {
    return taken.get();
  }

  /** Frees the slabs. Blocks, so another thread calls it. */
  public void release() {
    slabs.forEach(Driver.Pinned::release);
  }
}
