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
 * falls idle or their number has doubled. Where many tasks would each depend on many, a join stands
 * between them, so that the work for one command does not grow with the number that are pending.
 */
final class Ledger {
  /** Takes the dependencies that the ledger finds. */
  interface Edges {
    void add(Task from, Task to, boolean carriesData, boolean needsEnd);

    /** A new task that does nothing, and stands for those that it is then made to depend on. */
    Task join(Task owner);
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

  /**
   * Readers of the same range of many segments, with no write since the first. The segments do not
   * list them yet.
   */
  private record WideRead(long start, long end, Task writers, Users readers) {}

  private static final int FIRST_SWEEP = 16;

  /** From this many segments or readers on, a join stands for them. */
  private static final int MANY = 16;

  private final TreeMap<Long, Segment> segments = new TreeMap<>();
  private final Edges edges;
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
  private @Nullable Task fence;

  /** The users since that point. */
  private @Nullable Users sinceFence;

  private @Nullable WideRead wide;

  /** The fill that zeroes it. */
  @Nullable Task zeroing;

  Ledger(Edges edges, boolean onHost, int mostMarks) {
    this.edges = edges;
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

  /**
   * Orders a task after the earlier users of these bytes, and records it as the latest.
   *
   * @param onlyReads whether none of the task's accesses writes this memory
   */
  void use(Task task, Access access, boolean onlyReads) {
    if (fence != null && sinceFence != null) {
      edges.add(fence, task, false, true);
      sinceFence.add(task);
    }
    WideRead group = wide;
    if (group != null && onlyReads && group.start == access.start() && group.end == access.end()) {
      edges.add(group.writers, task, true, true);
      group.readers.add(task);
      return;
    } else if (group != null && !onlyReads) {
      endWideRead();
    }
    Segment segment = recent;
    if (segment != null && segment.start == access.start() && segment.end == access.end()) {
      use(segment, task, access);
      return;
    }
    sweepIfGrown();
    Collection<Segment> covered = carve(access.start(), access.end(), task);
    int count = covered.size();
    if (count > MANY && onlyReads) {
      beginWideRead(task, access);
      // A sweep visits all segments, so only a read of most of them can afford one.
      if (2 * count > segments.size()) {
        sweep();
      }
      return;
    }
    for (Segment part : covered) {
      use(part, task, access);
      recent = part;
    }
    if (access.has(Access.WRITES) && count > 1) {
      covered.clear();
      Segment whole = new Segment(access.start(), access.end());
      whole.writer = task;
      segments.put(whole.start, whole);
      recent = whole;
    }
  }

  private void use(Segment segment, Task task, Access access) {
    if (segment.writer != null) {
      edges.add(
          segment.writer, task, access.has(Access.READS) && !access.has(Access.ORDER_ONLY), onHost);
    }
    if (!access.has(Access.WRITES)) {
      segment.addReader(task);
      return;
    }
    if (segment.readers != null) {
      for (Task reader : segment.readers.pending()) {
        edges.add(reader, task, false, onHost);
      }
    }
    segment.writer = task;
    segment.readers = null;
    segment.mark = null;
  }

  private void beginWideRead(Task task, Access access) {
    endWideRead();
    WideRead group = new WideRead(access.start(), access.end(), edges.join(task), new Users());
    for (Segment segment : overlapping(group.start, group.end)) {
      if (segment.writer != null) {
        edges.add(segment.writer, group.writers, true, true);
      }
    }
    edges.add(group.writers, task, true, true);
    group.readers.add(task);
    wide = group;
  }

  private void endWideRead() {
    WideRead group = wide;
    wide = null;
    if (group != null && !group.readers.pending().isEmpty()) {
      Task readers = joinOf(group.readers.pending());
      carve(group.start, group.end, null).forEach(segment -> segment.addReader(readers));
    }
  }

  private Task joinOf(List<Task> tasks) {
    Task join = edges.join(tasks.get(0));
    tasks.forEach(task -> edges.add(task, join, false, true));
    return join;
  }

  /** Makes all later users wait for all earlier ones. */
  void fence(Task owner) {
    endWideRead();
    Task next = edges.join(owner);
    if (fence != null && sinceFence != null) {
      edges.add(fence, next, false, true);
      sinceFence.pending().forEach(user -> edges.add(user, next, false, true));
    } else {
      for (Segment segment : segments.values()) {
        if (segment.writer != null) {
          edges.add(segment.writer, next, false, true);
        }
        if (segment.readers != null) {
          segment.readers.pending().forEach(reader -> edges.add(reader, next, false, true));
        }
      }
    }
    fence = next;
    sinceFence = new Users();
    routes = 0;
  }

  /**
   * Spoils the bytes of which {@code writer} is still the latest writer, or all of them if it is
   * null.
   */
  void spoil(long start, long end, @Nullable Task writer, Mark mark) {
    marked = true;
    for (Segment segment : writer == null ? carve(start, end, null) : overlapping(start, end)) {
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
      for (Segment segment : carve(start, end, null)) {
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
    sinceFence = null;
    wide = null;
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
  private Collection<Segment> carve(long start, long end, @Nullable Task entering) {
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
      List<Task> readers = left.readers == null ? List.of() : left.readers.pending();
      if (readers.size() > MANY) {
        // The task that is entering may go on to write here, and must not wait for itself.
        boolean reading = readers.removeIf(reader -> reader == entering);
        if (!readers.isEmpty()) {
          Task join = joinOf(readers);
          readers.clear();
          readers.add(join);
        }
        if (reading && entering != null) {
          readers.add(entering);
        }
      }
      readers.forEach(right::addReader);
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
