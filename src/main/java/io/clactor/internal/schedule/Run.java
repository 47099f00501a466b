package io.clactor.internal.schedule;

import io.clactor.command.Priority;
import io.clactor.internal.driver.Driver;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive steps on one lane that share one event to learn of their end. Only the actor uses it.
 */
final class Run {
  final Lanes.Lane lane;
  final Priority priority;

  final List<Task> tasks = new ArrayList<>(4);

  /** The events to confirm and release. The last stands for the whole run once it is closed. */
  final List<Driver.Signal> signals = new ArrayList<>(1);

  /** Runs on other lanes that it waits for. */
  List<Run> after = List.of();

  /** Tasks to release again when it ends. */
  List<Task> waiters = List.of();

  Driver.@Nullable Signal end;
  long openedAt;
  long estimate;
  long transferNanos;

  /**
   * Once it has ended: its part of the device's time, and how long each of its steps took at most.
   */
  long share;

  long elapsedPerStep;

  boolean brief = true;
  boolean armed;
  boolean retired;

  Run(Lanes.Lane lane, Priority priority) {
    this.lane = lane;
    this.priority = priority;
  }

  void waitFor(Run other) {
    after = with(after, other);
  }

  void park(Task task) {
    task.phase = Task.Phase.PARKED;
    waiters = with(waiters, task);
  }

  private static <T> List<T> with(List<T> list, T item) {
    List<T> grown = list.isEmpty() ? new ArrayList<>(2) : list;
    grown.add(item);
    return grown;
  }
}
