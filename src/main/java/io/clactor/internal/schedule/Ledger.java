package io.clactor.internal.schedule;

import io.clactor.error.ClactorException;
import io.clactor.internal.command.Access;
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
 * spoiled, as of the newest submission. Only the actor calls it.
 *
 * <p>Finishing a task costs nothing here. Entries of finished tasks are swept out when the memory
 * falls idle or their number has doubled.
 */
final class Ledger {
  /** Takes the dependencies that the ledger finds. */
  interface Edges {
    void add(Task from, Task to, boolean carriesData, boolean needsEnd);
  }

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

  private static final class Segment {
    final long start;
    long end;
    @Nullable Task writer;
    @Nullable List<Task> readers;
    int pruneAt = FIRST_SWEEP;
    @Nullable Mark mark;

    Segment(long start, long end) {
      this.start = start;
      this.end = end;
    }

    boolean isUnused() {
      if (writer != null && writer.phase == Task.Phase.DONE) {
        writer = null;
      }
      if (readers != null) {
        readers.removeIf(reader -> reader.phase == Task.Phase.DONE);
      }
      return writer == null && (readers == null || readers.isEmpty());
    }
  }

  private static final int FIRST_SWEEP = 16;

  private final TreeMap<Long, Segment> segments = new TreeMap<>();
  private final boolean onHost;
  private final int mostMarks;
  private int sweepAt = FIRST_SWEEP;
  private boolean marked;

  /** The segment that was used last, since most commands use the same range as the one before. */
  private @Nullable Segment recent;

  /** Accesses by tasks that are not done. */
  int users;

  /** How those tasks reach the memory, as a set of {@link Hazards}' route bits. */
  int routes;

  /** Whether a kernel has taken a sub-buffer of it. */
  boolean sliced;

  /** What every new user waits for: the point where the route last changed. */
  @Nullable Task fence;

  /** The fill that zeroes it. */
  @Nullable Task zeroing;

  Ledger(boolean onHost, int mostMarks) {
    this.onHost = onHost;
    this.mostMarks = mostMarks;
  }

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

  /** Orders a task after the earlier users of these bytes, and records it as the latest. */
  void use(Task task, Access access, Edges edges) {
    Segment segment = recent;
    if (segment != null && segment.start == access.start() && segment.end == access.end()) {
      follow(segment, task, access, edges);
      record(segment, task, access);
      return;
    }
    sweepIfGrown();
    Collection<Segment> covered = carve(access.start(), access.end());
    for (Segment part : covered) {
      follow(part, task, access, edges);
      record(part, task, access);
      recent = part;
    }
    if (access.has(Access.WRITES) && covered.size() > 1) {
      covered.clear();
      Segment whole = new Segment(access.start(), access.end());
      whole.writer = task;
      segments.put(whole.start, whole);
      recent = whole;
    }
  }

  private void follow(Segment segment, Task task, Access access, Edges edges) {
    if (segment.writer != null) {
      edges.add(
          segment.writer, task, access.has(Access.READS) && !access.has(Access.ORDER_ONLY), onHost);
    }
    if (access.has(Access.WRITES) && segment.readers != null) {
      for (Task reader : segment.readers) {
        edges.add(reader, task, false, onHost);
      }
    }
  }

  private static void record(Segment segment, Task task, Access access) {
    if (access.has(Access.WRITES)) {
      segment.writer = task;
      segment.readers = null;
      segment.pruneAt = FIRST_SWEEP;
      segment.mark = null;
      return;
    }
    List<Task> readers = segment.readers == null ? new ArrayList<>(4) : segment.readers;
    if (readers.size() >= segment.pruneAt) {
      readers.removeIf(reader -> reader.phase == Task.Phase.DONE);
      segment.pruneAt = Math.max(FIRST_SWEEP, 2 * readers.size());
    }
    readers.add(task);
    segment.readers = readers;
  }

  /** Orders {@code task} after every user of the memory. */
  void followAll(Task task, Edges edges) {
    for (Segment segment : segments.values()) {
      if (segment.writer != null) {
        edges.add(segment.writer, task, false, true);
      }
      if (segment.readers != null) {
        segment.readers.forEach(reader -> edges.add(reader, task, false, true));
      }
    }
  }

  /**
   * Spoils the bytes of which {@code writer} is still the latest writer, or all of them if it is
   * null.
   */
  void spoil(long start, long end, @Nullable Task writer, Mark mark) {
    marked = true;
    for (Segment segment : writer == null ? carve(start, end) : overlapping(start, end)) {
      if ((writer == null || segment.writer == writer)
          && (segment.mark == null || !segment.mark.holds())) {
        segment.mark = mark;
      }
    }
    if (users == 0) {
      sweep();
    } else {
      sweepIfGrown();
    }
  }

  /** Forgets that these bytes are spoiled, and that a failed task was to write them. */
  void mend(long start, long end) {
    if (start < end) {
      for (Segment segment : carve(start, end)) {
        segment.mark = null;
      }
      sweepIfGrown();
    }
  }

  /** Counts an access whose task is done. */
  void leave() {
    if (--users > 0) {
      return;
    }
    routes = 0;
    fence = null;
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

  /** Whether it has nothing left to remember. */
  boolean isBlank() {
    return users == 0 && !marked;
  }

  private Collection<Segment> overlapping(long start, long end) {
    Map.Entry<Long, Segment> before = segments.lowerEntry(start);
    return segments
        .subMap(before != null && before.getValue().end > start ? before.getKey() : start, end)
        .values();
  }

  /**
   * Splits and adds segments so that some cover exactly this range, and returns a live view of
   * them.
   */
  private Collection<Segment> carve(long start, long end) {
    split(start);
    split(end);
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

  private void split(long at) {
    Map.Entry<Long, Segment> before = segments.lowerEntry(at);
    if (before != null && before.getValue().end > at) {
      Segment left = before.getValue();
      Segment right = new Segment(at, left.end);
      right.writer = left.writer;
      right.readers = left.readers == null ? null : new ArrayList<>(left.readers);
      right.mark = left.mark;
      left.end = at;
      segments.put(at, right);
    }
  }

  private void sweepIfGrown() {
    if (segments.size() >= sweepAt) {
      sweep();
    }
  }

  private void sweep() {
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
