package io.clactor.internal.schedule;

import io.clactor.internal.command.Work;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.Operation;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What was under way when a dispatcher was given up: runs on the device, jobs on worker threads,
 * and the tasks that wait for those to stop before they can fail. One thread uses it at a time.
 */
final class Wreck {
  private final Station station;
  private final List<Run> runs;
  private final List<Job> jobs;
  private final Guard copiers;
  private final List<String> suspects;
  private final List<TaskGraph.Orphan> orphans = new CopyOnWriteArrayList<>();
  private final AtomicBoolean eventsCounted = new AtomicBoolean(true);

  private Wreck(Station station, List<Run> runs, List<Job> jobs, Guard copiers) {
    this.station = station;
    this.runs = runs;
    this.jobs = jobs;
    this.copiers = copiers;
    this.suspects = kernelsOf(runs.stream().flatMap(run -> run.tasks.stream()));
    copiers.withdraw();
  }

  static Wreck of(Station station, @Nullable Dispatcher dispatcher) {
    return dispatcher == null
        ? new Wreck(station, List.of(), List.of(), new Guard())
        : new Wreck(
            station,
            dispatcher.lanes.runs(),
            List.copyOf(dispatcher.jobs.running),
            dispatcher.jobs.guard);
  }

  /** The names of the kernels that these tasks launch, each once. */
  static List<String> kernelsOf(Stream<Task> tasks) {
    return tasks.map(task -> task.order.kernelName()).filter(Objects::nonNull).distinct().toList();
  }

  /** The kernels that were on the device. */
  List<String> suspects() {
    return suspects;
  }

  /** Whether nothing can be using the driver. */
  boolean isIdle() {
    return runs.isEmpty()
        && jobs.stream()
            .allMatch(job -> job.unmapping() == null && !(job.order.work() instanceof Work.Lend));
  }

  void adopt(List<TaskGraph.Orphan> started) {
    orphans.addAll(started);
  }

  /** Waits until all of it has stopped, and returns why the device cannot go on, if so. Blocks. */
  @Nullable DeviceFault drain(Connection connection) {
    Driver driver = connection.driver;
    try {
      if (!copiers.drain()) {
        return new DeviceFault("a transfer did not stop when its actor restarted", null);
      }
      connection.awaitLoans();
      connection.finish();
      for (Job job : jobs) {
        Operation unmapping = job.unmapping();
        if (unmapping != null) {
          driver.enqueue(connection.queues.get(0), unmapping, List.of(), false);
        }
      }
      connection.finish();
      for (Run run : runs) {
        if (!run.signals.isEmpty()) {
          driver.confirm(run.signals);
          run.signals.forEach(driver::release);
        }
      }
      return null;
    } catch (RuntimeException e) {
      return new DeviceFault("it failed while its actor restarted", Failures.wrap(e, true));
    }
  }

  /** After {@link #drain}: takes back what the tasks held, and fails them. */
  void salvage(Connection connection) {
    jobs.forEach(Job::releaseScratch);
    connection.staging.reset();
    releaseOrphans();
    failOrphans();
  }

  /** Fails the tasks and closes an idle device. Blocks. */
  void close(Connection connection) {
    if (!copiers.drain()) {
      abandon(connection);
      return;
    }
    releaseOrphans();
    failOrphans();
    connection.close();
  }

  /** Fails the tasks and gives up a device that may still be running them. Blocks briefly. */
  void abandon(@Nullable Connection connection) {
    boolean copiersLeft = copiers.drain();
    try {
      if (connection != null) {
        connection.abandon(copiersLeft, orphans);
      }
    } finally {
      releaseOrphans();
      failOrphans();
    }
  }

  private void releaseOrphans() {
    if (eventsCounted.getAndSet(false)) {
      runs.forEach(run -> station.counters.liveEvents.addAndGet(-run.signals.size()));
    }
    orphans.forEach(orphan -> orphan.task().release(orphan.order()));
  }

  private void failOrphans() {
    orphans.forEach(orphan -> orphan.task().fail(orphan.order(), orphan.failure()));
  }
}
