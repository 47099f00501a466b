package io.clactor.internal.schedule;

import io.clactor.error.ClactorException;
import io.clactor.internal.memory.View;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The net effect on the marks of a row of refused commands and of {@code HostBuffer.put} calls. It
 * holds neither the commands nor their memory, so it does not grow with their number. Any thread
 * may add to it until it is sealed, and then only the actor calls it.
 */
final class MarkChanges {
  /** One piece of memory. Its marks are newer than what it has mended. */
  private static final class Changes extends Segments {
    /** The ends of ranges by their starts. No two touch. */
    final TreeMap<Long, Long> mended = new TreeMap<>();

    Changes(int mostMarks) {
      super(mostMarks);
    }

    void mend(long start, long end) {
      unmark(start, end);
      sweepIfGrown();
      long from = start;
      long to = end;
      for (Map.Entry<Long, Long> near = mended.floorEntry(to);
          near != null && near.getValue() >= from;
          near = mended.floorEntry(to)) {
        from = Math.min(from, near.getKey());
        to = Math.max(to, near.getValue());
        mended.remove(near.getKey());
      }
      mended.put(from, to);
    }

    @Override
    void shorten(List<Task> readers, @Nullable Task entering) {}
  }

  private final RecordTable<Changes> table;
  private boolean sealed;

  MarkChanges(int mostMarks) {
    this.table = new RecordTable<>(mostMarks, Changes::new);
  }

  /** Spoils what a refused task would have written, or returns false if it is sealed. */
  synchronized boolean spoil(Task task, ClactorException failure) {
    if (!sealed) {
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
    return !sealed;
  }

  /** Mends the bytes of a view, or returns false if it is sealed. */
  synchronized boolean mend(View view) {
    if (!sealed && view.byteSize() > 0) {
      table.of(view.allocation()).mend(view.offset(), view.offset() + view.byteSize());
    }
    return !sealed;
  }

  synchronized void seal() {
    sealed = true;
  }

  /** The latest writers of the bytes that it mends. */
  List<Task> overwritten(Function<Object, Ledger> ledgers) {
    List<Task> writers = new ArrayList<>();
    table.forEach(
        (resource, changes) ->
            changes.mended.forEach(
                (start, end) -> {
                  for (Segments.Segment segment : ledgers.apply(resource).overlapping(start, end)) {
                    if (segment.writer != null) {
                      writers.add(segment.writer);
                    }
                  }
                }));
    return writers;
  }

  /** Makes the changes in the ledgers. */
  void apply(Function<Object, Ledger> ledgers) {
    table.forEach(
        (resource, changes) -> {
          Ledger ledger = ledgers.apply(resource);
          // A sweep in between could merge marks across bytes that are mended.
          changes.mended.forEach(ledger::unmark);
          ledger.sweepIfGrown();
          for (Segments.Segment segment : changes.segments.values()) {
            if (segment.mark != null) {
              ledger.spoil(segment.start, segment.end, null, segment.mark);
            }
          }
        });
  }
}
