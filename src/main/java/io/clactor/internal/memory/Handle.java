package io.clactor.internal.memory;

import io.clactor.internal.support.Threads;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One claim on an allocation, which all its views share. If it becomes unreachable while open, it
 * has leaked.
 */
public final class Handle {
  /** What outlives the handle, so that it can be closed after a leak. */
  private static final class Claim implements Runnable {
    private final AtomicBoolean open = new AtomicBoolean(true);
    private final Allocation allocation;
    private final @Nullable Throwable site;

    Claim(Allocation allocation, @Nullable Throwable site) {
      this.allocation = allocation;
      this.site = site;
    }

    boolean close() {
      boolean first = open.compareAndSet(true, false);
      if (first) {
        allocation.dropHandle();
      }
      return first;
    }

    @Override
    public void run() {
      if (close()) {
        allocation.heap.leaked(allocation, site);
      }
    }
  }

  final Allocation allocation;

  /** The view that owns it, which thus lives as long as any other view of this handle. */
  volatile @Nullable View view;

  private final Claim claim;
  private final Cleaner.@Nullable Cleanable watch;
  private volatile @Nullable Set<Handle> owner;

  Handle(Allocation allocation) {
    this.allocation = allocation;
    boolean watched = !allocation.isTemporary();
    claim =
        new Claim(
            allocation,
            watched && allocation.heap.settings.recordSites
                ? new Throwable("allocated here")
                : null);
    watch = watched ? Threads.CLEANER.register(this, claim) : null;
  }

  /** Keeps this handle in a scope's concurrent set while it is open. */
  public void joinOwner(Set<Handle> handles) {
    owner = handles;
    handles.add(this);
  }

  boolean isOpen() {
    return claim.open.get();
  }

  public void close() {
    boolean first;
    try {
      first = claim.close();
    } finally {
      Reference.reachabilityFence(this);
    }
    if (first) {
      if (watch != null) {
        watch.clean();
      }
      Set<Handle> handles = owner;
      if (handles != null) {
        handles.remove(this);
      }
    }
  }
}
