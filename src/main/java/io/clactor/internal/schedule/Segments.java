package io.clactor.internal.schedule;

import io.clactor.error.ClactorException;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Who last wrote and who has since read each range of one piece of memory, and which ranges are
 * spoiled, as of the newest submission. One thread at a time calls it.
 *
 * <p>Finishing a task costs nothing here. Entries of finished tasks are swept out when the memory
 * falls idle or their number has doubled.
 */
abstract class Segments {
  /**
   * Why bytes are spoiled.
   *
   * @param owner the direct buffer that they lie in: once it is gone, its address may be anybody's
   */
  record Mark(ClactorException cause, @Nullable WeakReference<Object> owner) {
    boolean holds() {
      return owner == null || owner.get() != null;
    }
  }

  static final class Segment {
    final long start;
    long end;
    @Nullable Task writer;
    @Nullable Users readers;
    @Nullable Mark mark;

    Segment(long start, long end) {
      this.start = start;
      this.end = end;
    }

    boolean isUnused() {
      if (writer != null && writer.phase == Task.Phase.DONE) {
        writer = null;
      }
      return writer == null && (readers == null || readers.pending().isEmpty());
    }

    void addReader(Task task) {
      if (readers == null) {
        readers = new Users();
      }
      readers.add(task);
    }
  }

  private static final int FIRST_SWEEP = 16;

  /** By their starts. They never overlap. */
  final TreeMap<Long, Segment> segments = new TreeMap<>();

  /** The segment that was used last, since most commands use the same range as the one before. */
  @Nullable Segment recent;

  /** Accesses by tasks that are not done. */
  int users;

  private final int mostMarks;
  private int sweepAt = FIRST_SWEEP;
  private boolean marked;

  Segments(int mostMarks) {
    this.mostMarks = mostMarks;
  }

  /** May replace the readers of a segment that is being split by fewer that stand for them. */
  abstract void shorten(List<Task> readers, @Nullable Task entering);

  /** The first failure that spoiled any of these bytes. */
  @Nullable ClactorException spoiler(long start, long end) {
    if (marked) {
      for (Segment segment : overlapping(start, end)) {
        if (segment.mark != null && segment.mark.holds()) {
          return segment.mark.cause;
        }
      }
    }
    return null;
  }

  /**
   * Spoils the bytes of which {@code writer} is still the latest writer, or all of them if it is
   * null.
   */
  void spoil(long start, long end, @Nullable Task writer, Mark mark) {
    mark(start, end, writer, mark);
    if (users == 0) {
      sweep();
    } else {
      sweepIfGrown();
    }
  }

  /** As {@link #spoil}, for a caller that sweeps. */
  final void mark(long start, long end, @Nullable Task writer, Mark mark) {
    marked = true;
    for (Segment segment : writer == null ? carve(start, end, null) : overlapping(start, end)) {
      if ((writer == null || segment.writer == writer)
          && (segment.mark == null || !segment.mark.holds())) {
        segment.mark = mark;
      }
    }
  }

  /** Forgets that these bytes are spoiled. The caller sweeps. */
  final void unmark(long start, long end) {
    for (Segment segment : carve(start, end, null)) {
      segment.mark = null;
    }
  }

  /** Whether it has nothing left to remember. */
  boolean isBlank() {
    return users == 0 && !marked;
  }

  /** Keeps only the marks, now that the last user is done. */
  final void forgetUsers() {
    if (marked) {
      sweep();
    } else if (segments.size() == 1 && recent != null) {
      recent.writer = null;
      recent.readers = null;
    } else {
      segments.clear();
      recent = null;
    }
  }

  final Collection<Segment> overlapping(long start, long end) {
    Map.Entry<Long, Segment> before = segments.lowerEntry(start);
    return segments
        .subMap(before != null && before.getValue().end > start ? before.getKey() : start, end)
        .values();
  }

  /**
   * Splits and adds segments so that some cover exactly this range, and returns a live view of
   * them.
   */
  final Collection<Segment> carve(long start, long end, @Nullable Task entering) {
    split(start, entering);
    split(end, entering);
    for (long at = start; at < end; ) {
      Map.Entry<Long, Segment> next = segments.ceilingEntry(at);
      if (next != null && next.getKey() == at) {
        at = next.getValue().end;
      } else {
        Segment gap = new Segment(at, next == null ? end : Math.min(end, next.getKey()));
        segments.put(at, gap);
        at = gap.end;
      }
    }
    return segments.subMap(start, end).values();
  }

  private void split(long at, @Nullable Task entering) {
    Map.Entry<Long, Segment> before = segments.lowerEntry(at);
    if (before != null && before.getValue().end > at) {
      Segment left = before.getValue();
      Segment right = new Segment(at, left.end);
      right.writer = left.writer;
      if (left.readers != null) {
        List<Task> readers = left.readers.pending();
        shorten(readers, entering);
        readers.forEach(right::addReader);
      }
      right.mark = left.mark;
      left.end = at;
      segments.put(at, right);
    }
  }

  final void sweepIfGrown() {
    if (segments.size() >= sweepAt) {
      sweep();
    }
  }

  final void sweep() {
    recent = null;
    marked = false;
    List<Segment> spoiled = new ArrayList<>();
    Segment previous = null;
    for (Iterator<Segment> all = segments.values().iterator(); all.hasNext(); ) {
      Segment segment = all.next();
      boolean unused = segment.isUnused();
      boolean hasMark = segment.mark != null && segment.mark.holds();
      marked |= hasMark;
      if (!unused) {
        previous = null;
      } else if (!hasMark) {
        all.remove();
      } else if (previous != null
          && previous.end == segment.start
          && Objects.equals(previous.mark, segment.mark)) {
        previous.end = segment.end;
        all.remove();
      } else {
        spoiled.add(segment);
        previous = segment;
      }
    }
    if (spoiled.size() > mostMarks) {
      mergeNearest(spoiled);
    }
    sweepAt = Math.max(FIRST_SWEEP, 2 * segments.size());
  }

  /**
   * Caps the record by spoiling the narrowest gaps too, which may fail a sound command but never
   * passes an unsound one.
   */
  private void mergeNearest(List<Segment> spoiled) {
    long[] gaps = new long[spoiled.size() - 1];
    Arrays.setAll(gaps, i -> spoiled.get(i + 1).start - spoiled.get(i).end);
    Arrays.sort(gaps);
    int excess = spoiled.size() - mostMarks;
    long widest = gaps[excess - 1];
    Segment left = spoiled.get(0);
    for (Segment right : spoiled.subList(1, spoiled.size())) {
      if (excess > 0
          && right.start - left.end <= widest
          && segments.subMap(left.end, right.start).isEmpty()) {
        left.end = right.end;
        segments.remove(right.start);
        excess--;
      } else {
        left = right;
      }
    }
  }
}
