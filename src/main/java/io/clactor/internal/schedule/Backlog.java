package io.clactor.internal.schedule;

import io.clactor.error.ClactorException;
import io.clactor.internal.memory.View;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What has been submitted and the actor has yet to take: tasks, and {@link MarkChanges} between
 * them. Its lock fixes the device's order. It stays bounded while the actor is stuck in the driver.
 */
final class Backlog {
  private final Queue<Object> entries = new ConcurrentLinkedQueue<>();
  private final AtomicLong taken = new AtomicLong();
  private final int mostMarks;
  private long added;

  /** A past value of {@link #taken}, which spares most submissions a read of the actor's memory. */
  private long takenBefore;

  /** The newest entry, unless that is a task. */
  private @Nullable MarkChanges last;

  Backlog(int mostMarks) {
    this.mostMarks = mostMarks;
  }

  /** Adds an admitted task. The caller holds the lock. */
  void add(Task task) {
    last = null;
    added++;
    entries.add(task);
  }

  /** Whether more than {@code count} tasks are here. The caller holds the lock. */
  boolean exceeds(long count) {
    if (added - takenBefore > count) {
      takenBefore = taken.get();
    }
    return added - takenBefore > count;
  }

  /** Spoils, at this place in the order, what a refused task would have written. */
  void spoil(Task task, ClactorException failure) {
    change(changes -> changes.spoil(task, failure));
  }

  /** Mends, at this place in the order, pinned memory that the user has overwritten. */
  void mend(View view) {
    change(changes -> changes.mend(view));
  }

  private synchronized void change(Predicate<MarkChanges> change) {
    if (last == null || !change.test(last)) {
      MarkChanges next = new MarkChanges(mostMarks);
      boolean unused = change.test(next);
      last = next;
      entries.add(next);
    }
  }

  /** The oldest entry, if any. Only the actor calls it. */
  @Nullable Object poll() {
    Object next = entries.poll();
    if (next instanceof Task) {
      taken.lazySet(taken.get() + 1);
    } else if (next instanceof MarkChanges changes) {
      changes.seal();
    }
    return next;
  }

  boolean isEmpty() {
    return entries.isEmpty();
  }

  /** The tasks, oldest first. Any thread may ask. */
  List<Task> tasks() {
    return entries.stream().filter(Task.class::isInstance).map(Task.class::cast).toList();
  }
}
