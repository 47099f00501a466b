package io.clactor.internal.schedule;

import io.clactor.internal.command.Access;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Orders the users of one piece of memory: each new one after the earlier ones that it conflicts
 * with. Only the actor calls it.
 *
 * <p>Where many tasks would each depend on many, a join stands between them, so that the work for
 * one command does not grow with the number that are pending.
 */
final class Ledger extends Segments {
  /** Takes the dependencies that the ledger finds. */
  interface Edges {
    void add(Task from, Task to, boolean carriesData, boolean needsEnd);

    /** A new task that does nothing, and stands for those that it is then made to depend on. */
    Task join(Task owner);
  }

  /**
   * Readers of the same range of many segments, with no write since the first. The segments do not
   * list them yet.
   */
  private record WideRead(long start, long end, Task writers, Users readers) {}

  /** From this many segments or readers on, a join stands for them. */
  private static final int MANY = 16;

  private final Edges edges;
  private final boolean onHost;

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
    super(mostMarks);
    this.edges = edges;
    this.onHost = onHost;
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

  /** Counts an access whose task is done. */
  void leave() {
    if (--users > 0) {
      return;
    }
    routes = 0;
    fence = null;
    sinceFence = null;
    wide = null;
    forgetUsers();
  }

  @Override
  void shorten(List<Task> readers, @Nullable Task entering) {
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
  }
}
