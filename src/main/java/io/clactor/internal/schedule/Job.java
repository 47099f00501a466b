package io.clactor.internal.schedule;

import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.error.ClactorException;
import io.clactor.internal.command.Order;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.Operation;
import io.clactor.internal.memory.DeviceBlock;
import io.clactor.internal.memory.Staging;
import io.clactor.internal.support.Threads;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A task that takes several steps, on the device and on worker threads. It starts when all its
 * predecessors have ended, and ends when it has nothing left under way. After a failure no further
 * step starts. Only the actor calls it, and every {@code then} runs there.
 */
final class Job {
  /** One operation of a job. */
  record Step(Job job, Operation operation, long bytes, Runnable then) {}

  /** Work for another thread. */
  interface HostStep {
    void run() throws Exception;
  }

  /** How often to try to undo a mapping that the driver will not undo. */
  private static final int MOST_UNMAPPINGS = 3;

  final Task task;
  final Order order;
  final Jobs jobs;
  private final List<DeviceBlock> scratch = new ArrayList<>();
  private final Set<Staging.Piece> chunks = Collections.newSetFromMap(new IdentityHashMap<>(4));
  private int underWay;
  private int unmappings;
  private @Nullable Throwable failure;

  /** Whether it may have changed anything. */
  private boolean touched;

  /** The mapping that it has asked for, which must be undone even after a failure. */
  Operation.@Nullable Mapped mapping;

  private int lane = -1;
  private long deviceNanos;
  private EventRecord.@Nullable Times times;

  Job(Task task, Jobs jobs) {
    this.task = task;
    this.order = task.order;
    this.jobs = jobs;
  }

  /** Runs a part of the job's plan, and ends the job if that leaves nothing under way. */
  void proceed(Runnable part) {
    if (failure == null) {
      underWay++;
      try {
        part.run();
      } catch (ClactorException e) {
        failure = e;
      }
      underWay--;
    }
    if (failure != null) {
      // It keeps its chunks until its end, so it might wait for ever for another.
      underWay -= jobs.chunks.withdraw(this);
    }
    if (underWay > 0) {
      return;
    }
    Operation closing = unmapping();
    if (closing != null && unmappings++ < MOST_UNMAPPINGS) {
      onDevice(closing, 0, () -> {});
    } else {
      end();
    }
  }

  /** What undoes its mapping, if the driver has made one. */
  @Nullable Operation unmapping() {
    ByteBuffer view = mapping == null ? null : mapping.result().get();
    return mapping == null || view == null ? null : new Operation.Unmapped(mapping.block(), view);
  }

  /** One of its steps is on the device. */
  void issued(Step step) {
    if (step.operation instanceof Operation.Unmapped) {
      mapping = null;
    }
  }

  private void resume(@Nullable Throwable error, Runnable then) {
    underWay--;
    failure = failure == null ? error : failure;
    proceed(then);
  }

  void onDevice(Operation operation, long bytes, Runnable then) {
    boolean launch = operation instanceof Operation.Launch;
    Task child = new Task(task, launch ? order : Task.BLANK);
    child.step = new Step(this, operation, bytes, then);
    child.kernel = launch ? task.kernel : null;
    child.kind = Task.Kind.STEP;
    child.phase = Task.Phase.READY;
    child.prepared = true;
    underWay++;
    jobs.steps.add(child);
  }

  /** Runs operations in their order, at most {@code width} at a time. */
  void onDevice(List<Operation> operations, int width, long bytesEach, Runnable then) {
    Iterator<Operation> rest = operations.iterator();
    int[] running = {0};
    Runnable next =
        new Runnable() {
          @Override
          public void run() {
            while (rest.hasNext() && running[0] < width) {
              running[0]++;
              onDevice(
                  rest.next(),
                  bytesEach,
                  () -> {
                    running[0]--;
                    run();
                  });
            }
            if (running[0] == 0) {
              then.run();
            }
          }
        };
    next.run();
  }

  void confirmed(Step step, int onLane, long nanos, EventRecord.@Nullable Times own) {
    touched = true;
    lane = onLane;
    deviceNanos += nanos;
    if (own != null) {
      times =
          times == null
              ? own
              : new EventRecord.Times(
                  Math.min(times.queuedNanos(), own.queuedNanos()),
                  Math.min(times.submitNanos(), own.submitNanos()),
                  Math.min(times.startNanos(), own.startNanos()),
                  Math.max(times.endNanos(), own.endNanos()));
    }
    resume(null, step.then);
  }

  void refused(Step step, ClactorException error) {
    resume(error, step.then);
  }

  /**
   * Runs a copy on a worker thread. The task has no outcome while one is under way, whatever
   * happens to the device.
   */
  void copying(boolean blocks, HostStep copy, Runnable then) {
    underWay++;
    Threads threads = task.station.threads;
    (blocks ? threads.hostTasks : threads.copy)
        .execute(() -> jobs.guard.run(() -> attempt(copy, then)));
  }

  /** Runs a user's code, which nothing waits for if the device is lost or closed. */
  void calling(HostStep code, Runnable then) {
    underWay++;
    touched = true;
    task.station.threads.hostTasks.execute(
        () -> {
          if (!jobs.guard.isWithdrawn()) {
            attempt(code, then);
          }
        });
  }

  /** Waits for a stage. */
  void awaiting(CompletionStage<?> stage, Runnable then) {
    underWay++;
    stage.whenComplete((value, error) -> report(error, then));
  }

  private void attempt(HostStep step, Runnable then) {
    Throwable error = null;
    try {
      step.run();
    } catch (Throwable e) {
      error = e;
    }
    report(error, then);
  }

  private void report(@Nullable Throwable error, Runnable then) {
    task.station.inbox.post(
        () -> {
          if (!jobs.guard.isWithdrawn()) {
            resume(error, then);
          }
        });
  }

  /** Asks for a chunk of staging memory, which it holds until {@link #giveBack} or its end. */
  void withChunk(Consumer<Staging.Piece> then) {
    underWay++;
    jobs.chunks.request(
        this,
        chunk -> {
          chunks.add(chunk);
          resume(null, () -> then.accept(chunk));
        });
  }

  void giveBack(Staging.Piece chunk) {
    chunks.remove(chunk);
    jobs.connection.staging.give(chunk);
  }

  /** Device memory that it holds until its end. */
  Driver.Block scratch(long bytes) {
    DeviceBlock block = jobs.connection.blocks.scratch(bytes);
    scratch.add(block);
    return block.block;
  }

  void releaseScratch() {
    scratch.forEach(DeviceBlock::giveBack);
    scratch.clear();
  }

  /** The record of its work so far. */
  Event event() {
    return EventRecord.of(task, lane, System.nanoTime(), deviceNanos, times);
  }

  private void end() {
    if (unmapping() != null) {
      throw new DeviceFault("a buffer could not be unmapped", null);
    }
    releaseScratch();
    chunks.forEach(jobs.connection.staging::give);
    jobs.ended(this);
    if (failure != null) {
      jobs.graph.failed(
          task, Failures.of(order, failure, touched || order.type() == CommandType.NATIVE_KERNEL));
    } else {

      jobs.graph.succeeded(task, event());
    }
  }
}
