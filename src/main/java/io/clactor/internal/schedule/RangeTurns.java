package io.clactor.internal.schedule;

import io.clactor.internal.driver.Driver;
import io.clactor.internal.program.TimedKernel;
import io.clactor.kernel.NDRange;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Makes a kernel's launches over different ranges take turns, for a driver that does not
 * {@linkplain Driver#mixesRanges mix} them. Only the actor calls it.
 */
final class RangeTurns {
  /** The launches of one kernel that are on the device, and those that wait for them. */
  private static final class Turn {
    final NDRange range;
    final Users waiting = new Users();
    boolean closed;
    int running;

    Turn(NDRange range) {
      this.range = range;
    }
  }

  private final boolean needed;
  private final Map<TimedKernel, Turn> turns = new HashMap<>();

  RangeTurns(Driver driver) {
    needed = !driver.mixesRanges();
  }

  /**
   * Parks a step that must wait for the next turn, and says so. Once one waits all do, or it could
   * starve.
   */
  boolean parks(Task task) {
    Turn turn = needed && task.kernel != null ? turns.get(task.kernel) : null;
    if (turn == null || (!turn.closed && isSame(turn.range, Steps.launchOf(task).range()))) {
      return false;
    }
    turn.closed = true;
    turn.waiting.add(task);
    task.phase = Task.Phase.PARKED;
    return true;
  }

  void issued(Task task) {
    if (needed && task.kernel != null) {
      Turn turn = turns.get(task.kernel);
      if (turn == null) {
        turn = new Turn(Steps.launchOf(task).range());
        turns.put(task.kernel, turn);
      }
      turn.running++;
    }
  }

  /** The parked steps that may try again now that this one has ended. */
  List<Task> ended(Task task) {
    Turn turn = needed && task.kernel != null ? turns.get(task.kernel) : null;
    if (turn == null || --turn.running > 0) {
      return List.of();
    }
    turns.remove(task.kernel);
    return turn.waiting.pending();
  }

  private static boolean isSame(NDRange a, NDRange b) {
    boolean same = a.dimensions() == b.dimensions();
    for (int d = 0; same && d < a.dimensions(); d++) {
      same =
          a.globalSize(d) == b.globalSize(d)
              && a.localSize(d) == b.localSize(d)
              && (a.globalOffset(d) == 0) == (b.globalOffset(d) == 0);
    }
    return same;
  }
}
