package io.clactor.graph;

import static io.clactor.memory.ElementType.INT;
import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.DeviceState;
import io.clactor.ScopeOptions;
import io.clactor.bench.soak.Faults;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.command.Priority;
import io.clactor.error.ClosedException;
import io.clactor.error.DeadlineException;
import io.clactor.error.DeviceLostException;
import io.clactor.error.NoDeviceException;
import io.clactor.error.OverloadedException;
import io.clactor.testing.Checks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DeviceGroupTest extends GroupFixture {
  private static final ScopeOptions PLAIN = ScopeOptions.defaults();

  private static CompletableFuture<Device> where(DeviceGroup group) {
    return where(group, PLAIN);
  }

  private static CompletableFuture<Device> where(DeviceGroup group, ScopeOptions options) {
    return group.request(options, scope -> CompletableFuture.completedFuture(scope.device()));
  }

  /** Takes all the room that a new member has, until the result is completed. */
  private CompletableFuture<Void> occupy(DeviceGroup group) {
    CompletableFuture<Void> gate = gate();
    for (int i = 0; i < 4; i++) {
      group.request(PLAIN, scope -> gate);
    }
    return gate;
  }

  /** A request whose kernel loses every device that it runs on, noted in {@code victims}. */
  private CompletableFuture<Values> poison(
      DeviceGroup group, List<Card> cards, List<Card> victims) {
    return group.request(
        PLAIN,
        scope -> {
          Card card =
              cards.stream().filter(c -> c.device().equals(scope.device())).findAny().orElseThrow();
          victims.add(card);
          card.faults().inject(Faults.Fault.FALSE_SUCCESS, Faults.launchOf("scale"));
          return program.scaling().with("factor", 1).with("x", new int[1]).call(scope);
        });
  }

  @Test
  void spreadsRequestsAndLetsMembersComeAndGo() {
    Card first = card();
    Card second = card();
    DeviceGroup group = group(first);
    CompletableFuture<Void> gate = occupy(group);
    CompletableFuture<Device> waiting = where(group);
    assertThat(waiting).isNotDone();
    group.add(second.device());
    assertThat(waiting.join()).isSameAs(second.device());

    CompletableFuture<Void> removal = group.remove(first.device());
    assertThat(group.devices()).containsExactly(second.device());
    assertThat(removal).isNotDone();
    gate.complete(null);
    removal.join();
    for (int i = 0; i < 10; i++) {
      assertThat(where(group).join()).isSameAs(second.device());
    }
  }

  @Test
  void waitingRequestsAreBoundedOrderedAndDroppedInTime() {
    DeviceGroup group = group(DeviceGroup.builder().maxWaiting(3));
    Card card = card();
    group.add(card.device());
    List<CompletableFuture<Void>> gates = Stream.generate(this::gate).limit(4).toList();
    gates.forEach(gate -> group.request(PLAIN, scope -> gate));
    failure(where(group, PLAIN.withDeadline(Duration.ofMillis(5))), DeadlineException.class);

    List<String> ran = new CopyOnWriteArrayList<>();
    BiFunction<String, Priority, CompletableFuture<Boolean>> send =
        (name, priority) ->
            group.request(
                PLAIN.withPriority(priority),
                scope -> CompletableFuture.completedFuture(ran.add(name)));
    CompletableFuture<Boolean> low = send.apply("low", Priority.LOW);
    CompletableFuture<Boolean> cancelled = send.apply("cancelled", Priority.HIGH);
    CompletableFuture<Boolean> normal = send.apply("normal", Priority.NORMAL);
    failure(where(group), OverloadedException.class);
    assertThat(cancelled.cancel(false)).isTrue();
    CompletableFuture<Boolean> high = send.apply("high", Priority.HIGH);
    group.close();
    failure(where(group), ClosedException.class);
    // A failure makes room for just one.
    gates.get(0).completeExceptionally(new ArithmeticException());
    CompletableFuture.allOf(low, normal, high).join();
    assertThat(ran).containsExactlyInAnyOrder("high", "normal", "low").startsWith("high");
  }

  @Test
  void aLongQueueOfRequestsThatFinishAtOnceDrains() {
    DeviceGroup group = group(card());
    CompletableFuture<Void> gate = occupy(group);
    List<CompletableFuture<Device>> queue =
        Stream.generate(() -> where(group)).limit(20_000).toList();
    gate.complete(null);
    queue.forEach(request -> assertThat(request.join()).isIn(group.devices()));
  }

  @Test
  void cancellingARunningRequestDropsItsCommands() {
    Card card = card();
    CompletableFuture<CompletableFuture<Event>> command = new CompletableFuture<>();
    CompletableFuture<Event> request =
        group(card)
            .request(
                PLAIN,
                scope -> {
                  command.complete(scope.submit(Command.marker().after(gate())));
                  return command.join();
                });
    assertThat(request.cancel(false)).isTrue();
    eventually(() -> assertThat(command.join()).isCompletedExceptionally());
  }

  @Test
  void retriesALossEvenAsACauseButNoOtherFailure() {
    DeviceGroup group = group(card(), card());
    List<Device> visited = new CopyOnWriteArrayList<>();
    RuntimeException lost =
        new IllegalStateException(new DeviceLostException("gone", List.of(), null, true));
    CompletableFuture<String> retried =
        group.request(
            PLAIN,
            scope -> {
              visited.add(scope.device());
              return visited.size() == 1
                  ? CompletableFuture.failedFuture(lost)
                  : CompletableFuture.completedFuture("done");
            });
    assertThat(retried.join()).isEqualTo("done");
    assertThat(visited).containsExactlyInAnyOrderElementsOf(group.devices());

    AtomicInteger runs = new AtomicInteger();
    Function<RuntimeException, CompletableFuture<Void>> throwing =
        thrown ->
            group.request(
                PLAIN,
                scope -> {
                  runs.incrementAndGet();
                  throw thrown;
                });
    failure(throwing.apply(new ArithmeticException()), ArithmeticException.class);
    assertThat(runs.getAndSet(0)).isEqualTo(1);
    failure(
        throwing.apply(new DeviceLostException("never started", List.of(), null, false)),
        DeviceLostException.class);
    assertThat(runs).hasValue(33);
  }

  @Test
  void avoidsAMemberThatIsDownAndWaitsWhileAllAre() {
    Card first = card();
    Card second = card();
    DeviceGroup group = group(first, second);
    CompletableFuture<Void> firstBack = gate();
    first.loseUntil(firstBack);
    for (int i = 0; i < 10; i++) {
      assertThat(where(group).join()).isSameAs(second.device());
    }
    second.loseUntil(gate());
    DeviceGroup impatient =
        group(DeviceGroup.builder().maxOutage(Duration.ofMillis(10)), first, second);
    CompletableFuture<Device> waiting = where(group);
    assertThat(failure(where(impatient), NoDeviceException.class))
        .hasMessageContaining("RESTARTING");
    firstBack.complete(null);
    assertThat(waiting.join()).isSameAs(first.device());
    failure(where(group()), NoDeviceException.class);
  }

  @Test
  void aPoisonousRequestRunsThreeTimesAndNeverOnTheLastReadyMember() {
    List<Card> cards = List.of(card(), card());
    DeviceGroup group =
        group(DeviceGroup.builder().suspectWait(Duration.ofHours(1)), cards.get(0), cards.get(1));
    CompletableFuture<Void> back = gate();
    cards.forEach(card -> card.faults().openAfter(back));
    List<Card> victims = new CopyOnWriteArrayList<>();
    CompletableFuture<Values> poison = poison(group, cards, victims);
    Card first = victims.get(0);
    Card other = cards.get(1 - cards.indexOf(first));
    eventually(() -> assertThat(first.device().state()).isEqualTo(DeviceState.RESTARTING));
    for (int i = 0; i < 100; i++) {
      assertThat(group.request(PLAIN, scope -> scope.submit(Command.marker())).join()).isNotNull();
    }
    assertThat(victims).hasSize(1);

    back.complete(null);
    assertThat(failure(poison, DeviceLostException.class).suspectKernels()).contains("scale");
    assertThat(victims).containsExactly(first, other, first);
  }

  @Test
  void aPoisonousRequestSparesTheLastOfMembersThatCannotComeBack() {
    List<Card> cards = List.of(card(new Faults()), card(new Faults()), card(new Faults()));
    DeviceGroup group = group(cards.toArray(Card[]::new));
    List<Card> victims = new CopyOnWriteArrayList<>();
    failure(poison(group, cards, victims), DeviceLostException.class);
    assertThat(victims).hasSize(2).doesNotHaveDuplicates();
    assertThat(where(group).join().state()).isEqualTo(DeviceState.READY);
  }

  @Test
  void aSuspectRunsOnTheOnlyMemberWhenTheOtherStaysAway() {
    Card away = card();
    Card other = card();
    DeviceGroup group = group(DeviceGroup.builder().suspectWait(Duration.ofMillis(10)), away);
    away.faults().openAfter(gate());
    away.faults().inject(Faults.Fault.FALSE_SUCCESS, Faults.LAUNCH);
    CompletableFuture<Values> call =
        group.request(PLAIN, program.scaling().with("factor", 2).with("x", new int[] {4})::call);
    group.add(other.device());
    assertThat(call.join().array("y", INT)).containsExactly(8);
  }

  @Test
  void aMemberThatClosesLeavesAndItsRequestsMove() {
    Clactor leaving = closeLater(Clactor.start(Checks.settings("shutdown-timeout = 1ms")));
    Device staying = card().device();
    DeviceGroup group = closeLater(DeviceGroup.of(List.of(leaving.device())));
    leaving.device().submit(Command.barrier().after(gate()));
    CompletableFuture<Device> request =
        group.request(
            PLAIN, scope -> scope.submit(Command.marker()).thenApply(event -> scope.device()));
    eventually(() -> assertThat(leaving.device().stats().pendingCommands()).isEqualTo(2));
    group.add(staying);
    leaving.close();
    assertThat(request.join()).isSameAs(staying);
    eventually(() -> assertThat(group.devices()).containsExactly(staying));
  }

  @Test
  void everyCallAndBatchedRequestSurvivesTwentyLosses() throws InterruptedException {
    List<Card> cards = List.of(card(), card());
    DeviceGroup group = group(cards.get(0), cards.get(1));
    Resident<int[]> table = closeLater(Resident.upload(group, INT, counting(7, 10_000)).join());
    Graph graph = program.lookingUp().with("table", table);
    Batcher<int[], int[]> batcher =
        closeLater(Batcher.builder(graph, "keys", INT, "out", INT).start(group));
    AtomicInteger attempts = new AtomicInteger();
    IntFunction<CompletableFuture<int[]>> lookUp =
        i -> {
          int[] keys = {i};
          return i % 4 == 0
              ? batcher.submit(keys)
              : group
                  .request(
                      PLAIN,
                      scope -> {
                        attempts.incrementAndGet();
                        return graph.with("keys", keys).call(scope);
                      })
                  .thenApply(values -> values.array("out", INT));
        };
    Semaphore room = new Semaphore(64);
    List<CompletableFuture<int[]>> calls = new ArrayList<>();
    for (int loss = 0; loss < 20; loss++) {
      for (int i = 0; i < 450; i++) {
        room.acquire();
        calls.add(lookUp.apply(calls.size()).whenComplete((value, failure) -> room.release()));
      }
      // Retries are bounded, so the last loss's calls finish before the next.
      calls.subList(0, 500 * loss).forEach(CompletableFuture::join);
      Card victim = cards.get(loss % 2);
      victim.awaitReady();
      victim.faults().hold();
      for (int i = 0; i < 50; i++) {
        calls.add(lookUp.apply(calls.size()));
      }
      victim.lose();
      victim.faults().release();
    }
    for (int i = 0; i < calls.size(); i++) {
      assertThat(calls.get(i).join()).containsExactly(7 + i);
    }
    assertThat(attempts).as("first tries and retries").hasValueGreaterThan(7_500);
    eventually(
        () ->
            assertThat(cards.stream().mapToLong(card -> card.device().stats().restarts()).sum())
                .isEqualTo(20));
  }
}
