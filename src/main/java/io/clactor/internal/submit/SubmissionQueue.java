package io.clactor.internal.submit;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.clactor.error.ClactorException;
import io.clactor.internal.command.Work;
import io.clactor.internal.memory.Heap;
import io.clactor.internal.memory.View;
import io.clactor.internal.spoil.SpoilLog;
import io.clactor.internal.task.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The admitted tasks that the actor has yet to take. Its lock fixes the device's order. Adding to
 * it allocates nothing, and a task leaves it only once the next stage has it, so a full heap cannot
 * lose one in between.
 */
public final class SubmissionQueue {
  /** A task, with the changes of spoiled bytes that come just before it in the order. */
  public static final class Entry {
    /** The actor clears it, since the queue keeps the entry that was taken last. */
    private @Nullable Task task;

    /** The lock's holder writes it before it links the entry, and then only the actor uses it. */
    private @Nullable SpoilLog before;

    /** The entry itself, once the queue has dropped it. */
    private volatile @Nullable Entry next;

    Entry(@Nullable Task task) {
      this.task = task;
    }

    /** The first of the linked entries for these tasks, or null if there are none. */
    static @Nullable Entry chainOf(Task[] tasks) {
      Entry first = null;
      for (int i = tasks.length - 1; i >= 0; i--) {
        Entry entry = new Entry(tasks[i]);
        entry.next = first;
        first = entry;
      }
      return first;
    }

    public Task task() {
      return Objects.requireNonNull(task);
    }

    public @Nullable SpoilLog log() {
      return before;
    }

    /** Drops the changes once they have been made, so that they are never made after the task. */
    public void dropLog() {
      before = null;
    }
  }

  private final int mostRanges;

  /** The entry that was taken last. Only the actor moves it, and a watchdog may read it. */
  private final AtomicReference<Entry> taken = new AtomicReference<>(new Entry(null));

  @GuardedBy("this")
  private Entry newest = Objects.requireNonNull(taken.get());

  /**
   * What has been spoiled or mended since the newest task. Only a later task can tell, so it waits
   * here for one. It does not grow with the number of refused commands.
   */
  @GuardedBy("this")
  private @Nullable SpoilLog log;

  public SubmissionQueue(int mostRanges) {
    this.mostRanges = mostRanges;
  }

  /** Adds a chain of entries. */
  synchronized void add(Entry first) {
    Entry last = first;
    for (Entry next = first.next; next != null; next = next.next) {
      last = next;
    }
    first.before = log;
    log = null;
    newest.next = first;
    newest = last;
  }

  /** Spoils, at this place in the order, what a refused command would have written. */
  synchronized void spoil(Work work, Heap heap, ClactorException failure) {
    log().spoil(work, heap, failure);
  }

  /** Mends, at this place in the order, pinned memory that the user has overwritten. */
  public synchronized void mend(View view) {
    log().mend(view);
  }

  @GuardedBy("this")
  private SpoilLog log() {
    if (log == null) {
      log = new SpoilLog(mostRanges);
    }
    return log;
  }

  /** The oldest entry, if any. It stays until the actor calls {@link #remove}. */
  public @Nullable Entry peek() {
    return after(Objects.requireNonNull(taken.get()));
  }

  /** The entry that follows this one, or the oldest if the actor has passed it meanwhile. */
  private @Nullable Entry after(Entry entry) {
    Entry at = entry;
    Entry next;
    while ((next = at.next) == at) {
      at = Objects.requireNonNull(taken.get());
    }
    return next;
  }

  /**
   * Moves past the oldest entry, and unlinks the one before it. A young collection takes garbage in
   * the old generation for live, so one linked entry there would have it copy all later ones.
   */
  public void remove(Entry oldest) {
    Entry dropped = Objects.requireNonNull(taken.get());
    taken.lazySet(oldest);
    oldest.task = null;
    dropped.next = dropped;
  }

  /** The tasks, oldest first. Any thread may ask. */
  public List<Task> tasks() {
    List<Task> tasks = new ArrayList<>();
    for (Entry entry = peek(); entry != null; entry = after(entry)) {
      Task task = entry.task;
      if (task != null) {
        tasks.add(task);
      }
    }
    return tasks;
  }
}
