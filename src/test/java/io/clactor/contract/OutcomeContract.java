package io.clactor.contract;

import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.clactor.DeviceState;
import io.clactor.command.Command;
import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.command.ExecutionStatus;
import io.clactor.command.HostTask;
import io.clactor.error.ClactorException;
import io.clactor.error.DeadlineException;
import io.clactor.kernel.NDRange;
import io.clactor.memory.DeviceBuffer;
import io.clactor.testing.Fixture;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Every command gets exactly one outcome, and the outcome is true. */
public interface OutcomeContract extends Fixture {
  @Test
  default void aSingleCommandWithNothingAfterItCompletes() throws Exception {
    DeviceBuffer<int[]> x = ints(32);
    List<Command> commands =
        List.of(
            Command.write(x, new int[32]),
            Command.fill(x, 1),
            kernels().affine(x, 1, 1),
            kernels().spin(x, 2_000_000),
            Command.copy(x, ints(32)),
            Command.read(x, new int[32]),
            Command.write(ints(400_000), new int[400_000]),
            Command.marker(),
            Command.barrier());
    for (Command command : commands) {
      // A continuation, because a thread that waits on the future itself could help it along.
      assertThat(submit(command).thenApply(Event::type).get(30, TimeUnit.SECONDS))
          .isEqualTo(command.type());
    }
  }

  @Test
  default void anEventDescribesItsCommand() {
    DeviceBuffer<int[]> x = ints(32);
    long before = System.nanoTime();
    Event write = submit(Command.write(x, new int[32]).withLabel("upload")).join();
    Event launch = submit(kernels().affine(x, 1, 1)).join();
    long after = System.nanoTime();

    assertThat(write.type()).isEqualTo(CommandType.WRITE_BUFFER);
    assertThat(write.name()).isEqualTo("upload");
    assertThat(write.bytes()).isEqualTo(128);
    assertThat(write.kernel()).isEmpty();
    assertThat(launch.type()).isEqualTo(CommandType.NDRANGE_KERNEL);
    assertThat(launch.kernel()).contains("affine");
    assertThat(launch.lane()).isNotNegative();
    assertThat(launch.queue().deviceInfo().name()).isEqualTo(device().info().name());
    assertThat(launch.schedulerWait()).isBetween(Duration.ZERO, Duration.ofNanos(after - before));
    assertThat(launch.deviceTime()).isBetween(Duration.ZERO, Duration.ofNanos(after - before));
    assertThat(
            LongStream.of(
                    write.dispatchedNanos(),
                    write.completedNanos(),
                    launch.dispatchedNanos(),
                    launch.completedNanos(),
                    after)
                .map(time -> time - before)
                .toArray())
        .isSorted();
  }

  @Test
  default void workOfNoSizeSucceeds() {
    DeviceBuffer<int[]> x = ints(4);
    DeviceBuffer<int[]> none = x.slice(4, 0);
    assertThat(submit(Command.write(none, new int[0])).join().bytes()).isZero();
    assertThat(submit(Command.fill(none, 1)).join().lane()).isEqualTo(-1);
    assertThat(
            submit(Command.launch(kernels().named("affine"), NDRange.of(0), x, 1, 1, 4))
                .join()
                .lane())
        .isEqualTo(-1);
    assertThat(read(ints(0))).isEmpty();
    assertThat(device().submitAll(List.of()).join()).isEmpty();
    assertThat(read(x)).containsOnly(0);
  }

  @Test
  default void oneCommandRunsOnceForEachSubmission() {
    DeviceBuffer<int[]> x = ints(1);
    Command increment = kernels().affine(x, 1, 1);
    long completed = device().stats().completed();
    AtomicInteger outcomes = new AtomicInteger();
    CompletableFuture.allOf(
            Stream.generate(() -> submit(increment).thenRun(outcomes::incrementAndGet))
                .limit(100)
                .toArray(CompletableFuture<?>[]::new))
        .join();
    assertThat(outcomes).hasValue(100);
    assertThat(device().stats().completed() - completed).isEqualTo(100);
    assertThat(read(x)).containsExactly(100);
  }

  @Test
  default void cancellingAGatedCommandLeavesTheDeviceUsable() {
    DeviceBuffer<int[]> x = ints(8);
    CompletableFuture<Void> gate = gate();
    CompletableFuture<Event> fill = submit(Command.fill(x, 9).after(gate));
    assertThat(fill.cancel(false)).isTrue();
    assertThat(fill).isCancelled();
    failure(fill, CancellationException.class);
    assertThat(device().status(fill).join()).isEqualTo(ExecutionStatus.FAILED);
    submit(Command.marker()).join();

    gate.complete(null);
    submit(Command.clearMark(x));
    assertThat(read(x)).containsOnly(0);
    submit(kernels().iota(x, 1));
    assertThat(read(x)).isEqualTo(counting(1, 8));
    assertThat(device().state()).isEqualTo(DeviceState.READY);
  }

  @Test
  default void cancelFailsOnceTheCommandHasStarted() {
    DeviceBuffer<int[]> x = ints(1);
    CompletableFuture<Void> started = gate();
    CompletableFuture<Void> finish = gate();
    HostTask task =
        views -> {
          started.complete(null);
          finish.join();
          views.get(0).putInt(0, 5);
        };
    CompletableFuture<Event> running = submit(Command.host(task, x));
    started.join();
    assertThat(running.cancel(true)).isFalse();
    assertThat(running).isNotDone();
    finish.complete(null);
    running.join();
    assertThat(running.cancel(true)).isFalse();
    assertThat(read(x)).containsExactly(5);
  }

  @Test
  default void aCancelThatRacesWithDispatchTellsTheTruth() {
    DeviceBuffer<int[]> x = ints(300);
    int[] expected = new int[300];
    SplittableRandom random = new SplittableRandom(1);
    for (int i = 0; i < expected.length; i++) {
      CompletableFuture<Event> fill = submit(Command.fill(x.slice(i, 1), 1));
      for (int spins = random.nextInt(2000); spins > 0; spins--) {
        Thread.onSpinWait();
      }
      expected[i] = fill.cancel(false) ? 0 : 1;
      assertThat(fill.isCancelled()).isEqualTo(expected[i] == 0);
    }
    submit(Command.clearMark(x));
    assertThat(read(x)).isEqualTo(expected);
  }

  @Test
  default void aDeadlinePassesWhileTheCommandIsHeld() {
    DeviceBuffer<int[]> x = ints(1);
    CompletableFuture<Void> gate = gate();
    submit(Command.fill(x, 1).after(gate));
    CompletableFuture<Event> late = submit(Command.fill(x, 2).withDeadline(Duration.ofMillis(10)));
    assertThat(failure(late, DeadlineException.class).mayHaveRun()).isFalse();
    gate.complete(null);
    submit(Command.clearMark(x));
    assertThat(read(x)).containsExactly(1);
  }

  @Test
  default void aDeadlineThatHasPassedStartsNothingAndAnEndlessOneIsNoError() {
    DeviceBuffer<int[]> x = ints(1);
    Duration forever = ChronoUnit.FOREVER.getDuration();
    submit(Command.fill(x, 1).withDeadline(forever).after(submit(Command.marker()), forever))
        .join();
    failure(
        submit(Command.fill(x, 2).withDeadline(Duration.ofSeconds(-1))), DeadlineException.class);
    submit(Command.clearMark(x));
    assertThat(read(x)).containsExactly(1);
  }

  @Test
  default void completingTheFutureOnlyEndsTheWait() {
    DeviceBuffer<int[]> x = ints(3);
    CompletableFuture<Void> gate = gate();
    CompletableFuture<Event> timedOut = submit(Command.fill(x.slice(0, 1), 1).after(gate));
    CompletableFuture<Event> completed = submit(Command.fill(x.slice(1, 1), 2).after(gate));

    failure(timedOut.orTimeout(1, TimeUnit.MILLISECONDS), TimeoutException.class);
    assertThat(completed.complete(null)).isTrue();
    assertThat(completed.join()).isNull();
    assertThat(device().status(timedOut).join()).isEqualTo(ExecutionStatus.WAITING);

    gate.complete(null);
    assertThat(read(x)).containsExactly(1, 2, 0);
    failure(timedOut, TimeoutException.class);
  }

  @Test
  default void aFutureLooksDoneInEveryWayOnceJoinReturns() {
    DeviceBuffer<int[]> x = ints(1);
    for (int i = 0; i < 200; i++) {
      CompletableFuture<Event> fill = submit(Command.fill(x, i));
      Event event = fill.join();
      assertThat(fill.isDone()).isTrue();
      assertThat(fill.getNow(null)).isSameAs(event);
      assertThat(fill.complete(null)).isFalse();
      assertThat(fill.thenApply(same -> same).join()).isSameAs(event);
    }
  }

  @Test
  default void everyThreadThatWaitsOnAFutureWakes() {
    CompletableFuture<Void> gate = gate();
    CompletableFuture<Event> fill = submit(Command.fill(ints(1), 1).after(gate));
    List<Thread> waiters = Stream.generate(() -> new Thread(fill::join)).limit(3).toList();
    waiters.forEach(Thread::start);
    eventually(
        () ->
            assertThat(waiters).extracting(Thread::getState).doesNotContain(Thread.State.RUNNABLE));
    gate.complete(null);
    eventually(() -> assertThat(waiters).noneMatch(Thread::isAlive));
  }

  @Test
  default void getCanBeInterruptedAndTimedOut() {
    CompletableFuture<Event> fill = submit(Command.fill(ints(1), 1).after(gate()));
    assertThatThrownBy(() -> fill.get(1, TimeUnit.MILLISECONDS))
        .isInstanceOf(TimeoutException.class);
    Thread.currentThread().interrupt();
    assertThatThrownBy(fill::get).isInstanceOf(InterruptedException.class);
    assertThat(fill).isNotDone();
  }

  @Test
  default void aHostTaskThatThrowsMayHaveRun() {
    for (Throwable thrown :
        List.of(
            new IOException("disk full"),
            new AssertionError("broken"),
            new UnsatisfiedLinkError("no library"))) {
      HostTask task =
          views -> {
            if (thrown instanceof Error error) {
              throw error;
            }
            throw (Exception) thrown;
          };
      ClactorException failure =
          failure(submit(Command.host(task, ints(1))), ClactorException.class);
      assertThat(failure).cause().isSameAs(thrown);
      assertThat(failure.mayHaveRun()).isTrue();
    }
  }

  @Test
  default void submitAllGivesTheFirstFailureOnceAllHaveAnOutcome() {
    DeviceBuffer<int[]> x = ints(1);
    IOException cause = new IOException("no input");
    CompletableFuture<Void> gate = gate();
    CompletableFuture<List<Event>> all =
        device()
            .submitAll(
                List.of(
                    Command.fill(ints(1), 1).after(CompletableFuture.failedFuture(cause)),
                    Command.fill(x, 2).after(gate)));
    eventually(() -> assertThat(device().stats().pendingCommands()).isEqualTo(1));
    assertThat(all).isNotDone();
    gate.complete(null);
    assertThat(failure(all, ClactorException.class)).hasRootCauseMessage("no input");
    assertThat(read(x)).containsExactly(2);
  }

  @Test
  default void submitAllIsCancelledWholeOrNotAtAll() {
    DeviceBuffer<int[]> x = ints(2);
    CompletableFuture<Void> gate = gate();
    CompletableFuture<List<Event>> held =
        device().submitAll(List.of(Command.fill(x, 1).after(gate), Command.fill(x, 2)));
    assertThat(held.cancel(false)).isTrue();
    submit(Command.clearMark(x));
    assertThat(read(x)).containsOnly(0);

    CompletableFuture<Void> started = gate();
    CompletableFuture<List<Event>> begun =
        device()
            .submitAll(
                List.of(
                    Command.host(views -> started.complete(null)), Command.fill(x, 3).after(gate)));
    started.join();
    assertThat(begun.cancel(false)).isFalse();
    gate.complete(null);
    assertThat(begun.join()).hasSize(2);
    assertThat(read(x)).containsOnly(3);
  }
}
