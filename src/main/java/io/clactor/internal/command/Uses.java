package io.clactor.internal.command;

import io.clactor.internal.memory.Layout;
import io.clactor.kernel.Arg;
import io.clactor.memory.Memory;
import java.util.ArrayList;
import java.util.List;

/** Reads and checks the memory that a command declares. */
final class Uses {
  private Uses() {}

  /** What a user gave a task: each a {@link Memory} or an {@link Arg}. */
  static List<Work.Use> of(Object[] given) {
    List<Work.Use> uses = new ArrayList<>();
    for (Object use : given) {
      if (use instanceof Arg arg && arg.memory() != null) {
        Side side = Side.of(arg.memory());
        if (arg.isOut()) {
          side.checkWritable();
        }
        uses.add(new Work.Use(side, arg.isOut() ? Access.WRITES | Access.DECLARED : Access.READS));
      } else if (use instanceof Memory memory) {
        Side side = Side.of(memory);
        uses.add(
            new Work.Use(side, side.isReadOnly() ? Access.READS : Access.READS | Access.WRITES));
      } else {
        throw new IllegalArgumentException(
            "a task uses a Memory, an Arg.in or an Arg.out, not "
                + ValueBytes.describe(use)
                + "; name an array with HostData.of");
      }
    }
    return uses;
  }

  static Access[] accesses(List<Work.Use> uses) {
    List<Access> accesses = new ArrayList<>(uses.size());
    uses.forEach(use -> use.side().collect(use.mode(), accesses));
    return accesses.toArray(Access[]::new);
  }

  /** The accesses of a command that uses one memory. */
  static Access[] accesses(Side side, int mode) {
    return accesses(List.of(new Work.Use(side, mode)));
  }

  /** Checks that a host task can get each use of device memory as a byte buffer. */
  static void checkLendable(List<Work.Use> uses) {
    for (Work.Use use : uses) {
      if (use.side().isOnDevice()) {
        checkFitsByteBuffer(use.side());
        uses.forEach(other -> checkNotBothWritten(use, other));
      }
    }
  }

  /**
   * A host task gets a copy of each use, so one written back would undo the writes to the other.
   */
  private static void checkNotBothWritten(Work.Use a, Work.Use b) {
    Layout x = a.side().layout();
    Layout y = b.side().layout();
    if ((a.mode() & b.mode() & Access.WRITES) != 0
        && b.side().isOnDevice()
        && a.side().allocation() == b.side().allocation()
        && !x.equals(y)
        && x.overlaps(y)) {
      throw new IllegalArgumentException(
          a.side().memory()
              + " partly overlaps "
              + b.side().memory()
              + ", and both may be written; mark one with Arg.in");
    }
  }

  static void checkFitsByteBuffer(Side side) {
    if (side.layout().bytes() > Integer.MAX_VALUE - 8) {
      throw new IllegalArgumentException(
          side.memory()
              + " has "
              + side.layout().bytes()
              + " bytes, more than a ByteBuffer holds; use slices under 2 GiB");
    }
  }
}
