package io.clactor.internal.memory;

import com.sun.jna.Native;
import io.clactor.error.OverloadedException;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.support.Threads;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One open device's pinned memory for host buffers. Any thread may call it; {@link #take} blocks.
 */
public final class PinnedPool {
  /**
   * A block that a host buffer holds. It comes back when that is freed and no view of it is
   * reachable.
   */
  public final class Loan {
    private final Driver.Pinned pinned;
    private final AtomicInteger holders = new AtomicInteger(1);
    private WeakReference<ByteBuffer> alias = new WeakReference<>(null);

    private final boolean reusable;

    private Loan(Driver.Pinned pinned, boolean reusable) {
      this.pinned = pinned;
      this.reusable = reusable;
    }

    Driver.Pinned pinned() {
      return pinned;
    }

    /**
     * A view for the user. Slices and duplicates keep only their root buffer reachable, so the view
     * is cut from a new root at the same address, which nothing of ours refers to.
     */
    synchronized ByteBuffer expose(int offset, int bytes) {
      ByteBuffer root = alias.get();
      if (root == null) {
        root =
            Native.getDirectBufferPointer(pinned.bytes())
                .getByteBuffer(0, pinned.bytes().capacity());
        alias = new WeakReference<>(root);
        holders.incrementAndGet();
        Threads.CLEANER.register(root, this::drop);
      }
      return root.slice(offset, bytes).order(pinned.bytes().order());
    }

    void drop() {
      if (holders.decrementAndGet() == 0) {
        give(this);
      }
    }
  }

  private record Idle(Driver.Pinned pinned, long since) {}

  private static final int PAGE = 4096;
  private static final byte[] ZEROS = new byte[64 << 10];

  private final Driver driver;
  private final Heap heap;
  private final Executor housekeeping;
  private final Deque<Idle> idle = new ArrayDeque<>();
  private long bytes;
  private boolean closed;
  private boolean unsafe;

  public PinnedPool(Driver driver, Heap heap, Executor housekeeping) {
    this.driver = driver;
    this.heap = heap;
    this.housekeeping = housekeeping;
  }

  /** Zeroed memory of at least this size. */
  public Loan take(int size) {
    int capacity = (int) Math.min(Integer.MAX_VALUE, (Math.max(1L, size) + PAGE - 1) / PAGE * PAGE);
    Driver.Pinned pinned = reuseOrCharge(capacity);
    if (pinned == null) {
      try {
        pinned = driver.pin(capacity);
      } catch (RuntimeException e) {
        synchronized (this) {
          bytes -= capacity;
        }
        throw e;
      }
    }
    for (long done = 0; done < capacity; done += ZEROS.length) {
      pinned.bytes().put((int) done, ZEROS, 0, (int) Math.min(ZEROS.length, capacity - done));
    }
    return new Loan(pinned, true);
  }

  /** See {@link SharedMemory#pin}. Its owner has counted it against a limit already. */
  public Loan adopt(ByteBuffer direct) {
    Driver.Pinned pinned = driver.pin(direct);
    synchronized (this) {
      bytes += pinned.bytes().capacity();
    }
    return new Loan(pinned, false);
  }

  private synchronized Driver.@Nullable Pinned reuseOrCharge(int capacity) {
    for (Iterator<Idle> blocks = idle.descendingIterator(); blocks.hasNext(); ) {
      Driver.Pinned pinned = blocks.next().pinned;
      if (pinned.bytes().capacity() == capacity) {
        blocks.remove();
        return pinned;
      }
    }
    long limit = heap.settings.pinnedMemory;
    while (bytes + capacity > limit && !idle.isEmpty()) {
      discard(idle.removeFirst().pinned);
    }
    if (bytes + capacity > limit) {
      throw new OverloadedException(
          "a HostBuffer was refused: it needs "
              + capacity
              + " bytes of pinned memory, and "
              + bytes
              + " of "
              + limit
              + " are taken by open buffers and reachable views",
          "clactor.limits.pinned-memory");
    }
    bytes += capacity;
    return null;
  }

  private synchronized void give(Loan loan) {
    if (closed || !loan.reusable) {
      discard(loan.pinned);
    } else {
      idle.addLast(new Idle(loan.pinned, System.nanoTime()));
      heap.pooled();
    }
  }

  private void discard(Driver.Pinned pinned) {
    bytes -= pinned.bytes().capacity();
    if (!unsafe) {
      housekeeping.execute(pinned::release);
    }
  }

  /**
   * Releases the blocks that have been idle for {@code nanos}, and says whether others are left.
   */
  public synchronized boolean trim(long nanos) {
    long now = System.nanoTime();
    while (!idle.isEmpty() && now - idle.getFirst().since >= nanos) {
      discard(idle.removeFirst().pinned);
    }
    return !idle.isEmpty();
  }

  /**
   * Stops reuse. Blocks on loan are released as they come back, unless the device is {@code
   * stillRunning} and may write them.
   */
  public synchronized void close(boolean stillRunning) {
    closed = true;
    trim(0);
    unsafe = stillRunning;
  }

  public synchronized long bytes() {
    return bytes;
  }
}
