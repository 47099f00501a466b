package io.clactor.internal.schedule;

import io.clactor.error.ClactorException;
import io.clactor.internal.command.Access;
import io.clactor.internal.command.Order;
import io.clactor.internal.command.Work;
import io.clactor.internal.memory.Allocation;
import io.clactor.internal.memory.HostRange;
import java.lang.ref.WeakReference;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds what a task depends on and what it spoils, from the bytes that it uses. Only the actor
 * calls it.
 */
final class Hazards {
  private static final int PARENT_READ = 1;
  private static final int PARENT_WRITE = 2;
  private static final int SUB_READ = 4;
  private static final int SUB_WRITE = 8;

  private final int mostMarks;
  private final Ledger.Edges edges;

  /** The ledgers of host memory. An allocation carries its own. */
  private final RecordTable<Ledger> onHost;

  Hazards(Station station, Ledger.Edges edges) {
    this.mostMarks = station.settings.spoiledRanges;
    this.edges = edges;
    this.onHost = new RecordTable<>(mostMarks, marks -> new Ledger(edges, true, marks));
  }

  /** The first failure that spoiled what a task would read. */
  @Nullable ClactorException spoiler(Task task) {
    for (Access access : task.order.work().accesses()) {
      Ledger ledger =
          access.has(Access.READS) && counts(task, access) ? find(access.resource()) : null;
      ClactorException cause = ledger == null ? null : ledger.spoiler(access.start(), access.end());
      if (cause != null) {
        return cause;
      }
    }
    return null;
  }

  /**
   * Puts a fence before a task that would use a buffer and its sub-buffers at the same time as
   * others.
   */
  void fence(Task task) {
    Access[] accesses = task.order.work().accesses();
    if (task.order.work() instanceof Work.Launch) {
      for (Access access : accesses) {
        task.slicesAtZero |=
            access.start() == 0 && isPart(access) && ledgerOf(access.resource()).sliced;
      }
      task.slicesAtZero = task.slicesAtZero && !aliasAtZero(accesses);
    }
    for (Access access : accesses) {
      if (access.resource() instanceof Allocation) {
        Ledger ledger = ledgerOf(access.resource());
        if ((ledger.routes & conflicts(routeOf(task, access))) != 0) {
          ledger.fence(task);
        }
      }
    }
  }

  /** Views of different lengths from one start are one memory only if they get the whole block. */
  private static boolean aliasAtZero(Access[] accesses) {
    for (Access a : accesses) {
      for (Access b : accesses) {
        if (a.has(Access.WRITES)
            && a.start() == 0
            && b.start() == 0
            && a.end() != b.end()
            && a.resource().equals(b.resource())) {
          return true;
        }
      }
    }
    return false;
  }

  private static boolean isPart(Access access) {
    return access.resource() instanceof Allocation allocation
        && access.end() - access.start() < allocation.bytes();
  }

  private static int routeOf(Task task, Access access) {
    int parent = access.has(Access.WRITES) ? PARENT_WRITE : PARENT_READ;
    if (!access.has(Access.SUB_BUFFER) && !(task.slicesAtZero && isPart(access))) {
      return parent;
    }
    // A job copies its slices through the parent, and may take others as sub-buffers.
    return (parent << 2) | (task.kind == Task.Kind.JOB ? parent : 0);
  }

  private static int conflicts(int route) {
    return ((route & PARENT_READ) != 0 ? SUB_WRITE : 0)
        | ((route & PARENT_WRITE) != 0 ? SUB_READ | SUB_WRITE : 0)
        | ((route & SUB_READ) != 0 ? PARENT_WRITE : 0)
        | ((route & SUB_WRITE) != 0 ? PARENT_READ | PARENT_WRITE : 0);
  }

  /** Orders a task after the earlier users of its bytes. */
  void enter(Task task) {
    Access[] accesses = task.order.work().accesses();
    // Reads go first: where a task reads bytes that it also writes, it needs their earlier writer.
    for (Access access : accesses) {
      if (access.has(Access.READS)) {
        enter(task, access);
      }
    }
    for (Access access : accesses) {
      if (!access.has(Access.READS)) {
        enter(task, access);
      }
    }
  }

  private void enter(Task task, Access access) {
    Ledger ledger = ledgerOf(access.resource());
    ledger.users++;
    if (access.start() < access.end()) {
      ledger.routes |= routeOf(task, access);
      ledger.sliced |= access.has(Access.SUB_BUFFER);
      ledger.use(task, access, onlyReads(task, access));
    }
  }

  private static boolean onlyReads(Task task, Access access) {
    if (access.has(Access.WRITES)) {
      return false;
    }
    Access[] all = task.order.work().accesses();
    for (int i = all.length - 1; i >= 0; i--) {
      if (all[i].has(Access.WRITES) && all[i].resource().equals(access.resource())) {
        return false;
      }
    }
    return true;
  }

  /** Counts out a task that is done. */
  void leave(Order order) {
    for (Access access : order.work().accesses()) {
      Ledger ledger = find(access.resource());
      if (ledger != null) {
        ledger.leave();
        if (ledger.isBlank() && !(access.resource() instanceof Allocation)) {
          onHost.remove(access.resource());
        }
      }
    }
  }

  /**
   * Spoils what a failed task would have written, except where it has {@code entered} and a later
   * one overwrites.
   */
  void spoil(Task task, boolean entered, ClactorException failure) {
    forSpoiled(
        task,
        entered,
        failure,
        (access, mark) ->
            ledgerOf(access.resource())
                .spoil(access.start(), access.end(), entered ? task : null, mark));
  }

  /** Gives each access that a task's failure spoils, with its mark. Any thread may call it. */
  static void forSpoiled(
      Task task,
      boolean entered,
      ClactorException failure,
      BiConsumer<Access, Segments.Mark> action) {
    ClactorException first = Failures.firstOf(failure);
    for (Access access : task.order.work().accesses()) {
      if (access.has(Access.WRITES)
          && counts(task, access)
          && !(task.order.work() instanceof Work.Nothing && !entered)) {
        WeakReference<Object> owner =
            access.resource() == HostRange.Space.DIRECT
                ? new WeakReference<>(((HostRange) access.source()).given())
                : null;
        action.accept(access, new Segments.Mark(first, owner));
      }
    }
  }

  /**
   * Whether an access can spoil or be spoiled here. Another device's buffer belongs to another
   * actor.
   */
  private static boolean counts(Task task, Access access) {
    return access.start() < access.end()
        && !access.has(Access.ORDER_ONLY)
        && !(access.resource() instanceof Allocation allocation
            && allocation.heap() != task.station.heap);
  }

  private @Nullable Ledger find(Object resource) {
    return resource instanceof Allocation allocation
        ? (Ledger) allocation.ledger
        : onHost.find(resource);
  }

  Ledger ledgerOf(Object resource) {
    if (!(resource instanceof Allocation allocation)) {
      return onHost.of(resource);
    }
    Ledger ledger = (Ledger) allocation.ledger;
    if (ledger == null) {
      ledger = new Ledger(edges, allocation.isPinned(), mostMarks);
      allocation.ledger = ledger;
    }
    return ledger;
  }
}
