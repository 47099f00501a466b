package io.clactor.internal.schedule;

import io.clactor.error.ClactorException;
import io.clactor.internal.memory.View;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The net effect on the marks of a row of refused commands and of {@code HostBuffer.put} calls. It
 * holds neither the commands nor their memory, so it does not grow with their number. Any thread
 * may add to it until the actor has applied it.
 */
final class MarkChanges {
  private record Range(long start, long end) {}

  /** One piece of memory. Its marks are newer than what it has mended. */
  private static final class Changes extends Segments {
    final Set<Range> mended = new HashSet<>();

    Changes(int mostMarks) {
      super(mostMarks);
    }

    @Override
    void shorten(List<Task> readers, @Nullable Task entering) {}
  }

  private final RecordTable<Changes> table;
  private boolean applied;

  MarkChanges(int mostMarks) {
    this.table = new RecordTable<>(mostMarks, Changes::new);
  }

  /** Spoils what a refused task would have written, or returns false if it is too late. */
  synchronized boolean spoil(Task task, ClactorException failure) {
    if (!applied) {
      Hazards.forSpoiled(
          task,
          false,
          failure,
          (access, mark) -> {
            Changes changes = table.of(access.resource());
            changes.mark(access.start(), access.end(), null, mark);
            changes.sweepIfGrown();
          });
    }
    return !applied;
  }

  /** Mends the bytes of a view, or returns false if it is too late. */
  synchronized boolean mend(View view) {
    if (!applied) {
      Range range = new Range(view.offset(), view.offset() + view.byteSize());
      Changes changes = table.of(view.allocation());
      changes.mend(range.start, range.end);
      changes.mended.add(range);
    }
    return !applied;
  }

  /** Makes the changes in the ledgers. Only the actor calls it. */
  void apply(Function<Object, Ledger> ledgers) {
    synchronized (this) {
      applied = true;
    }
    table.forEach(
        (resource, changes) -> {
          Ledger ledger = ledgers.apply(resource);
          changes.mended.forEach(range -> ledger.mend(range.start, range.end));
          for (Segments.Segment segment : changes.segments.values()) {
            if (segment.mark != null) {
              ledger.spoil(segment.start, segment.end, null, segment.mark);
            }
          }
        });
  }
}
