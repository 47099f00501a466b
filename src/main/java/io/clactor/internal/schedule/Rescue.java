package io.clactor.internal.schedule;

import io.clactor.error.ClactorException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/** Gives tasks their outcomes while the actor is stuck in the driver. Any thread may call it. */
final class Rescue {
  private final Station station;
  private final TaskGraph graph;

  Rescue(Station station, TaskGraph graph) {
    this.station = station;
    this.graph = graph;
  }

  /** The kernels that have started. */
  List<String> suspects() {
    return Wreck.kernelsOf(graph.tasks().stream().filter(Task::hasStarted));
  }

  /** Fails every task. {@code failure} is told whether the task has started. */
  void failAll(Function<Boolean, ? extends ClactorException> failure) {
    List<Task> all = new ArrayList<>(graph.tasks());
    all.addAll(station.inbox.submitted.tasks());
    for (Task task : all) {
      if (!task.abort(failure.apply(false))) {
        task.fail(task.order, failure.apply(true));
      }
    }
  }

  /**
   * Fails what has been submitted, once in each {@code clactor.restart.wait}, until the actor is
   * back.
   */
  void limitWaits(ClactorException failure) {
    AtomicBoolean back = new AtomicBoolean();
    station.inbox.post(() -> back.set(true));
    failSubmittedLater(failure, back);
  }

  private void failSubmittedLater(ClactorException failure, AtomicBoolean back) {
    station.threads.after(
        station.settings.restartWait,
        () -> {
          if (!back.get()) {
            station.inbox.submitted.tasks().forEach(task -> task.abort(failure));
            failSubmittedLater(failure, back);
          }
        });
  }
}
