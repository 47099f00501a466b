package io.clactor.schedule;

import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.clactor.Scope;
import io.clactor.ScopeOptions;
import io.clactor.command.Command;
import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.command.HostTask;
import io.clactor.error.CancelledException;
import io.clactor.error.ClactorException;
import io.clactor.error.ClosedException;
import io.clactor.error.DeadlineException;
import io.clactor.error.OverloadedException;
import io.clactor.error.SpoiledException;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.Checks;
import io.clactor.testing.DeviceFixture;
import io.clactor.testing.Kernels;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Request scopes: their ends, deadlines and reservations. */
class RequestTest extends DeviceFixture {
  private static final int COMMANDS = 8;
  private static final int BYTES = 1 << 20;
  private static final ScopeOptions PLAIN = ScopeOptions.defaults();
  private static final ScopeOptions EVERYTHING = PLAIN.withReservation(COMMANDS, BYTES);

  @Override
  protected String classSettings() {
    return "limits { pending-commands = "
        + COMMANDS
        + ", device-memory = "
        + BYTES
        + ", waiting-requests = 64 }";
  }

  /**
   * What is closed later is closed in reverse, so this check comes after the test's own buffers are
   * closed.
   */
  @BeforeEach
  void checkLaterThatNoReservationIsLeft() {
    closeLater(
        () ->
            assertThat(device().request(EVERYTHING, RequestTest::nothing))
                .succeedsWithin(Checks.PATIENCE));
  }

  private static CompletableFuture<String> nothing(Scope scope) {
    return CompletableFuture.completedFuture("done");
  }

  @Test
  void aRequestRunsOnTheCallingThreadAndFreesItsBuffersBeforeItCompletes() {
    Thread caller = Thread.currentThread();
    Kernels kernels = kernels();
    AtomicReference<DeviceBuffer<int[]>> buffer = new AtomicReference<>();
    CompletableFuture<int[]> result =
        device()
            .request(
                PLAIN,
                scope -> {
                  assertThat(Thread.currentThread()).isSameAs(caller);
                  buffer.set(scope.allocate(ElementType.INT, 4));
                  return scope
                      .submit(kernels.iota(buffer.get(), 1))
                      .thenCompose(event -> scope.read(buffer.get()));
                });
    assertThat(result.join()).isEqualTo(counting(1, 4));
    assertThat(buffer.get().isOpen()).isFalse();
  }

  @Test
  void workThatThrowsOrFailsOrReturnsNullEndsTheRequest() {
    IllegalStateException bug = new IllegalStateException("a bug");
    for (Exception thrown : List.of(bug, new IOException("no such model"))) {
      CompletableFuture<Object> request =
          device()
              .request(
                  EVERYTHING,
                  scope -> {
                    scope.allocate(ElementType.INT, 4);
                    throw Checks.undeclared(thrown);
                  });
      assertThat(failure(request, thrown.getClass())).isSameAs(thrown);
      Checks.assertIdle(device());
    }
    assertThat(
            failure(
                device().request(EVERYTHING, scope -> CompletableFuture.failedFuture(bug)),
                IllegalStateException.class))
        .isSameAs(bug);
    failure(device().request(EVERYTHING, scope -> null), NullPointerException.class);
  }

  @Test
  void aStageThatCannotBeWatchedFailsItsCommand() {
    RuntimeException bug = new UnsupportedOperationException("no callbacks");
    CompletableFuture<Void> broken =
        new CompletableFuture<>() {
          @Override
          public CompletableFuture<Void> whenComplete(
              BiConsumer<? super Void, ? super Throwable> action) {
            throw bug;
          }
        };
    try (Scope scope = device().scope()) {
      DeviceBuffer<int[]> x = scope.allocate(ElementType.INT, 1);
      assertThat(failure(scope.submit(Command.fill(x, 1).after(broken)), ClactorException.class))
          .hasCause(bug);
      failure(scope.read(x), SpoiledException.class);
    }
    Checks.assertIdle(device());
  }

  @Test
  void cancellingARequestDropsItsCommandsThatHaveNotStarted() {
    DeviceBuffer<int[]> shared = ints(1);
    CompletableFuture<Void> gate = gate();
    List<CompletableFuture<Event>> commands = new ArrayList<>();
    CompletableFuture<Event> request =
        device()
            .request(
                PLAIN,
                scope -> {
                  commands.add(
                      scope.submit(
                          Command.fill(scope.allocate(ElementType.INT, 1), 1).after(gate)));
                  commands.add(scope.submit(Command.fill(shared, 1).after(gate)));
                  return commands.get(1);
                });
    CompletableFuture<Event> others = submit(Command.fill(ints(1), 1).after(gate));

    assertThat(request.cancel(true)).isTrue();
    gate.complete(null);
    commands.forEach(
        command -> assertThat(failure(command, CancelledException.class).mayHaveRun()).isFalse());
    others.join();
    assertThat(failure(device().read(shared), SpoiledException.class))
        .hasCauseInstanceOf(CancelledException.class);
    submit(Command.clearMark(shared));
    assertThat(read(shared)).containsExactly(0);
  }

  @Test
  void cancellingAScopeLetsAStartedCommandFinish() {
    CompletableFuture<Void> started = gate();
    CompletableFuture<Void> finish = gate();
    Scope scope = device().scope();
    DeviceBuffer<int[]> x = scope.allocate(ElementType.INT, 1);
    HostTask task =
        views -> {
          started.complete(null);
          finish.join();
        };
    CompletableFuture<Event> running = scope.submit(Command.host(task, x));
    CompletableFuture<int[]> waiting = scope.read(x);
    started.join();
    scope.close();
    scope.cancel();
    failure(waiting, CancelledException.class);
    finish.complete(null);
    assertThat(running.join().type()).isEqualTo(CommandType.NATIVE_KERNEL);
  }

  @Test
  void aDeadlineDropsCommandsAndFailsARequestWhoseStageNeverEnds() {
    Command held = Command.fill(ints(1), 1).after(gate());
    CompletableFuture<CompletableFuture<Event>> command = new CompletableFuture<>();
    // On a busy machine the deadline may pass before the function runs.
    for (long millis = 50; !command.isDone(); millis *= 2) {
      CompletableFuture<Object> request =
          device()
              .request(
                  PLAIN.withDeadline(Duration.ofMillis(millis)),
                  scope -> {
                    command.complete(scope.submit(held));
                    return new CompletableFuture<>();
                  });
      failure(request, DeadlineException.class);
    }
    assertThat(failure(command.join(), DeadlineException.class).mayHaveRun()).isFalse();
  }

  @Test
  void aScopeClosesItselfAtItsDeadline() {
    for (long millis = 50; ; millis *= 2) {
      Scope scope = device().scope(PLAIN.withDeadline(Duration.ofMillis(millis)));
      DeviceBuffer<int[]> x;
      try {
        x = scope.allocate(ElementType.INT, 1);
      } catch (DeadlineException tooSoon) {
        continue;
      }
      eventually(() -> assertThat(x.isOpen()).isFalse());
      failure(scope.submit(Command.marker()), DeadlineException.class);
      return;
    }
  }

  @Test
  void theDeadlineOfAClosedScopeStillDropsItsCommands() {
    CompletableFuture<Event> held;
    try (Scope scope = device().scope(PLAIN.withDeadline(Duration.ofMillis(500)))) {
      held = scope.submit(Command.marker().after(gate()));
    }
    failure(held, DeadlineException.class);
  }

  @Test
  void aReservationKeepsOthersOutAndItsOwnerIn() {
    CompletableFuture<Void> gate = gate();
    try (Scope scope = device().scope(EVERYTHING)) {
      assertThatThrownBy(() -> device().allocate(ElementType.BYTE, 1))
          .isInstanceOf(OverloadedException.class);
      assertThatThrownBy(() -> device().scope(PLAIN.withReservation(1, 0)))
          .isInstanceOf(OverloadedException.class);
      assertThat(device().trySubmit(Command.marker())).isEmpty();

      for (int round = 0; round < 3; round++) { // What it gives back, it can use again.
        try (DeviceBuffer<byte[]> all = scope.allocate(ElementType.BYTE, BYTES)) {
          CompletableFuture<List<Event>> full =
              scope.submitAll(
                  Collections.nCopies(COMMANDS, Command.fill(all, (byte) 1).after(gate)));
          if (round == 0) {
            assertThat(scope.trySubmit(Command.marker())).isEmpty();
          }
          gate.complete(null);
          assertThat(full.join()).hasSize(COMMANDS);
        }
        assertThat(device().trySubmit(Command.marker())).isEmpty();
      }
    }
  }

  @Test
  void requestsWaitForTheirReservationInOrder() {
    Scope holder = closeLater(device().scope(EVERYTHING));
    List<Integer> order = new CopyOnWriteArrayList<>();
    List<CompletableFuture<byte[]>> results = new ArrayList<>();
    for (int i = 0; i < 30; i++) {
      int index = i;
      results.add(
          device()
              .request(
                  PLAIN.withReservation(2, BYTES / 2 + 1),
                  scope -> {
                    order.add(index);
                    DeviceBuffer<byte[]> x = scope.allocate(ElementType.BYTE, BYTES / 2 + 1);
                    scope.submit(Command.fill(x, (byte) index));
                    return scope.read(x.slice(0, 1));
                  }));
    }
    assertThat(order).isEmpty();
    holder.close();
    assertThat(results.stream().mapToInt(result -> result.join()[0]).toArray())
        .isEqualTo(counting(0, 30));
    assertThat(order).isSorted();
  }

  @Test
  void aWaitingRequestWakesWhenPlainBuffersAndCommandsMakeRoom() {
    DeviceBuffer<int[]> x = ints(1);
    CompletableFuture<String> needsMemory =
        device().request(PLAIN.withReservation(0, BYTES), RequestTest::nothing);
    assertThat(needsMemory).isNotDone();
    x.close();
    assertThat(needsMemory.join()).isEqualTo("done");

    CompletableFuture<Void> gate = gate();
    submit(Command.marker().after(gate));
    CompletableFuture<String> needsCommands =
        device().request(PLAIN.withReservation(COMMANDS, 0), RequestTest::nothing);
    assertThat(needsCommands).isNotDone();
    gate.complete(null);
    assertThat(needsCommands.join()).isEqualTo("done");
  }

  @Test
  void aWaitingRequestThatIsCancelledOrExpiresNeverRunsAndHoldsNoOneUp() {
    Scope holder = closeLater(device().scope(PLAIN.withReservation(1, 0)));
    AtomicInteger runs = new AtomicInteger();
    Function<Scope, CompletableFuture<Integer>> work =
        scope -> CompletableFuture.completedFuture(runs.incrementAndGet());
    CompletableFuture<Integer> cancelled = device().request(EVERYTHING, work);
    CompletableFuture<Integer> expired =
        device().request(EVERYTHING.withDeadline(Duration.ofMillis(10)), work);
    CompletableFuture<String> small =
        device().request(PLAIN.withReservation(1, 0), RequestTest::nothing);

    assertThat(cancelled.cancel(false)).isTrue();
    assertThat(failure(expired, DeadlineException.class).mayHaveRun()).isFalse();
    assertThat(small.join()).isEqualTo("done");
    holder.close();
    device().request(EVERYTHING, RequestTest::nothing).join();
    assertThat(runs).hasValue(0);
  }

  @Test
  void aReservationThatCanNeverFitAndOneWaiterTooManyAreRefused() {
    assertThat(
            failure(
                    device().request(PLAIN.withReservation(COMMANDS + 1, 0), RequestTest::nothing),
                    OverloadedException.class)
                .setting())
        .isEqualTo("clactor.limits.pending-commands");
    assertThat(
            failure(
                    device()
                        .request(PLAIN.withReservation(0, Long.MAX_VALUE), RequestTest::nothing),
                    OverloadedException.class)
                .setting())
        .isEqualTo("clactor.limits.device-memory");

    Scope holder = closeLater(device().scope(EVERYTHING));
    List<CompletableFuture<String>> waiting =
        Stream.generate(() -> device().request(EVERYTHING, RequestTest::nothing))
            .limit(64)
            .toList();
    assertThat(
            failure(device().request(EVERYTHING, RequestTest::nothing), OverloadedException.class)
                .setting())
        .isEqualTo("clactor.limits.waiting-requests");
    holder.close();
    waiting.forEach(CompletableFuture::join);
  }

  @Test
  void requestsThatRaceWithTheirCancellationLeaveNothing() {
    ExecutorService clients = Executors.newFixedThreadPool(4);
    closeLater(clients::shutdown);
    SplittableRandom random = new SplittableRandom(7);
    List<CompletableFuture<Void>> calls = new ArrayList<>();
    for (int i = 0; i < 1000; i++) {
      int value = i;
      int spins = random.nextBoolean() ? random.nextInt(3000) : -1;
      calls.add(CompletableFuture.runAsync(() -> callAndPerhapsHangUp(value, spins), clients));
    }
    calls.forEach(CompletableFuture::join);
  }

  private void callAndPerhapsHangUp(int value, int spins) {
    CompletableFuture<int[]> result =
        device()
            .request(
                PLAIN.withReservation(3, BYTES / 2),
                scope -> {
                  DeviceBuffer<int[]> x = scope.allocate(ElementType.INT, 1);
                  scope.submit(Command.fill(x, value));
                  return scope.read(x);
                });
    for (int i = 0; i < spins; i++) {
      Thread.onSpinWait();
    }
    if (spins < 0 || !result.cancel(true)) {
      assertThat(result.join()).containsExactly(value);
    }
  }

  @Test
  void closingTheDeviceFailsWaitingRequests() {
    Opened opened = openOwn("shutdown-timeout = 20ms");
    closeLater(opened.device().scope(EVERYTHING));
    CompletableFuture<String> waiting = opened.device().request(EVERYTHING, RequestTest::nothing);
    opened.closer().run();
    failure(waiting, ClosedException.class);
  }

  @Test
  void cancellingARequestThatHasSucceededDropsNothing() {
    DeviceBuffer<int[]> shared = ints(1);
    CompletableFuture<Void> gate = gate();
    CompletableFuture<String> request =
        device()
            .request(
                PLAIN,
                scope -> {
                  scope.submit(Command.fill(shared, 1).after(gate));
                  return nothing(scope);
                });
    assertThat(request.cancel(true)).isFalse();
    gate.complete(null);
    assertThat(read(shared)).containsExactly(1);
  }

  @Test
  void aRequestWhoseDeadlineHasPassedNeverRuns() {
    AtomicInteger runs = new AtomicInteger();
    for (int i = 0; i < 50; i++) {
      CompletableFuture<Integer> late =
          device()
              .request(
                  PLAIN.withDeadline(Duration.ofMillis(-1)),
                  scope -> CompletableFuture.completedFuture(runs.incrementAndGet()));
      assertThat(failure(late, DeadlineException.class).mayHaveRun()).isFalse();
    }
    assertThat(runs).hasValue(0);
  }
}
