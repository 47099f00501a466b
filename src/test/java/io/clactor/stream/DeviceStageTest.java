package io.clactor.stream;

import static io.clactor.testing.Checks.assertIdle;
import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static io.clactor.testing.Checks.undeclared;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import io.clactor.Device;
import io.clactor.Scope;
import io.clactor.ScopeOptions;
import io.clactor.command.Command;
import io.clactor.error.DeadlineException;
import io.clactor.graph.DeviceGroup;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.DeviceFixture;
import io.clactor.testing.Kernels;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.pekko.Done;
import org.apache.pekko.NotUsed;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.japi.Pair;
import org.apache.pekko.stream.ActorAttributes;
import org.apache.pekko.stream.KillSwitches;
import org.apache.pekko.stream.Materializer;
import org.apache.pekko.stream.Supervision;
import org.apache.pekko.stream.UniqueKillSwitch;
import org.apache.pekko.stream.javadsl.JavaFlowSupport;
import org.apache.pekko.stream.javadsl.Keep;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What holds for a stage, both as a Pekko flow and as a processor. */
class DeviceStageTest extends DeviceFixture {
  private static final ScopeOptions TERMS = ScopeOptions.defaults().withReservation(3, 4096);

  enum Form {
    FLOW,
    PROCESSOR;

    <I, O> org.apache.pekko.stream.javadsl.Flow<I, O, NotUsed> of(DeviceStage<I, O> stage) {
      return this == FLOW
          ? DeviceFlows.of(stage)
          : assertDoesNotThrow(() -> JavaFlowSupport.Flow.fromProcessor(stage::toProcessor));
    }
  }

  private ActorSystem<Void> system;

  @BeforeAll
  void startSystem() {
    system = ActorSystem.create(Behaviors.empty(), "streams");
  }

  @AfterAll
  void stopSystem() {
    system.terminate();
  }

  /** Gives {@code 2n + 1}, once {@code gate} opens. */
  private CompletableFuture<Integer> twicePlusOne(Scope scope, int n, CompletionStage<?> gate) {
    DeviceBuffer<int[]> x = scope.allocate(ElementType.INT, 1024);
    scope.submit(Command.fill(x, n).after(gate));
    scope.submit(kernels().affine(x, 2, 1));
    return scope.read(x).thenApply(values -> values[1023]);
  }

  private CompletableFuture<Integer> twicePlusOne(Scope scope, int n) {
    return twicePlusOne(scope, n, CompletableFuture.completedFuture(null));
  }

  @BeforeEach
  void buildFirst() {
    kernels();
  }

  private <O> CompletableFuture<List<O>> run(Source<O, ?> source) {
    return source.runWith(Sink.<O>seq(), system).toCompletableFuture();
  }

  private static List<Integer> odd(int count) {
    return IntStream.range(0, count).mapToObj(n -> 2 * n + 1).toList();
  }

  @ParameterizedTest
  @EnumSource
  void keepsOrderWhenTheFirstElementIsTheSlowest(Form form) {
    CompletableFuture<Void> gate = gate();
    AtomicInteger finished = new AtomicInteger();
    DeviceStage<Integer, Integer> stage =
        DeviceStage.of(
            device(),
            TERMS,
            (scope, n) ->
                n == 0
                    ? twicePlusOne(scope, n, gate)
                    : twicePlusOne(scope, n).whenComplete((r, e) -> finished.incrementAndGet()));
    CompletableFuture<List<Integer>> results =
        run(Source.range(0, 49).via(form.of(stage.withParallelism(4))));
    eventually(() -> assertThat(finished).hasValue(3));
    gate.complete(null);
    assertThat(results.join()).isEqualTo(odd(50));
  }

  @ParameterizedTest
  @EnumSource
  void unorderedPassesASlowElement(Form form) {
    CompletableFuture<Void> gate = gate();
    List<Integer> seen = new CopyOnWriteArrayList<>();
    DeviceStage<Integer, Integer> stage =
        DeviceStage.of(
            device(),
            TERMS,
            (scope, n) -> n == 0 ? twicePlusOne(scope, n, gate) : twicePlusOne(scope, n));
    CompletionStage<Done> done =
        Source.range(0, 19).via(form.of(stage.unordered())).runForeach(seen::add, system);
    eventually(() -> assertThat(seen).hasSize(19));
    gate.complete(null);
    done.toCompletableFuture().join();
    assertThat(seen).containsExactlyInAnyOrderElementsOf(odd(20)).endsWith(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"limits.pending-commands = 7", "limits.device-memory = 8KiB"})
  void waitsAtALimitInsteadOfFailing(String limit) {
    Device small = ownDevice(limit);
    AtomicInteger inside = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    DeviceStage<Integer, Integer> stage =
        DeviceStage.of(
            small,
            TERMS,
            (scope, n) -> {
              most.accumulateAndGet(inside.incrementAndGet(), Math::max);
              return twicePlusOne(scope, n).whenComplete((r, e) -> inside.decrementAndGet());
            });
    List<CompletableFuture<List<Integer>>> streams =
        Stream.of(Form.values())
            .map(form -> run(Source.range(0, 199).via(form.of(stage.withParallelism(32)))))
            .toList();
    streams.forEach(stream -> assertThat(stream.join()).isEqualTo(odd(200)));
    assertThat(most.get()).isBetween(1, 2);
    assertThat(small.stats().refused()).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void cancellingDropsStartedAndWaitingRequests(Form form) {
    Device small = ownDevice("limits.pending-commands = 6");
    CompletableFuture<Void> gate = gate();
    AtomicInteger asked = new AtomicInteger();
    AtomicInteger begun = new AtomicInteger();
    DeviceStage<Integer, Integer> stage =
        DeviceStage.of(
            small,
            n -> {
              asked.incrementAndGet();
              return TERMS;
            },
            (scope, n) -> {
              CompletableFuture<Integer> result = twicePlusOne(scope, n, gate);
              begun.incrementAndGet();
              return result;
            });
    Pair<UniqueKillSwitch, CompletionStage<List<Integer>>> running =
        Source.repeat(1)
            .via(form.of(stage))
            .viaMat(KillSwitches.single(), Keep.right())
            .toMat(Sink.seq(), Keep.both())
            .run(system);
    eventually(() -> assertThat(List.of(asked.get(), begun.get())).containsExactly(8, 2));
    running.first().shutdown();
    assertThat(running.second().toCompletableFuture().join()).isEmpty();
    assertIdle(small);
    gate.complete(null);
    // It needs the whole device, so it runs only if every reservation came back.
    small
        .request(
            ScopeOptions.defaults().withReservation(6, 0), scope -> scope.submit(Command.marker()))
        .join();
    assertThat(small.stats().bytesRead()).isZero();
    assertThat(asked).hasValue(8);
  }

  @ParameterizedTest
  @EnumSource
  void aFailureEndsTheStreamAndTheOtherRequests(Form form) {
    CompletableFuture<Void> gate = gate();
    IllegalStateException bad = new IllegalStateException("bad element");
    DeviceStage<Integer, Integer> stage =
        DeviceStage.of(
            device(),
            TERMS,
            (scope, n) -> {
              CompletableFuture<Integer> result = twicePlusOne(scope, n, gate);
              if (n == 3) {
                throw bad;
              }
              return result;
            });
    assertThat(failure(run(Source.range(0, 9).via(form.of(stage))), RuntimeException.class))
        .hasMessageContaining("bad element");
    assertIdle(device());
  }

  @ParameterizedTest
  @EnumSource
  void aCheckedExceptionFromAnyFunctionFailsTheStream(Form form) {
    IOException bad = new IOException("bad element");
    DeviceStage<Integer, Integer> inWork =
        DeviceStage.of(
            device(),
            TERMS,
            (scope, n) -> {
              throw undeclared(bad);
            });
    DeviceStage<Integer, Integer> inOptions =
        DeviceStage.of(
            device(),
            (Integer n) -> {
              throw undeclared(bad);
            },
            (scope, n) -> CompletableFuture.completedFuture(n));
    DeviceStage<Integer, Integer> inSkipping =
        DeviceStage.<Integer, Integer>of(
                device(), TERMS, (scope, n) -> CompletableFuture.failedFuture(new EOFException()))
            .skipping(
                failure -> {
                  throw undeclared(bad);
                });
    for (DeviceStage<Integer, Integer> stage : List.of(inWork, inOptions, inSkipping)) {
      assertThat(failure(run(Source.range(0, 9).via(form.of(stage))), IOException.class))
          .isSameAs(bad);
    }
    assertThat(run(Source.range(0, 9).via(form.of(inOptions.skipping(bad::equals)))).join())
        .isEmpty();
  }

  @Test
  void aPublisherThatThrowsFailsTheStream() {
    IllegalStateException bad = new IllegalStateException("bad publisher");
    Flow.Processor<Integer, Integer> processor =
        DeviceStage.<Integer, Integer>of(device(), TERMS, (scope, n) -> twicePlusOne(scope, n))
            .toProcessor();
    processor.onSubscribe(
        new Flow.Subscription() {
          @Override
          public void request(long n) {
            throw bad;
          }

          @Override
          public void cancel() {
            throw new IllegalStateException("still bad");
          }
        });
    assertThat(
            failure(
                run(JavaFlowSupport.Source.fromPublisher(processor)), IllegalStateException.class))
        .isSameAs(bad);
  }

  @ParameterizedTest
  @EnumSource
  void aFailureUpstreamCancelsTheRequests(Form form) {
    CompletableFuture<Void> gate = gate();
    CompletableFuture<Integer> last = new CompletableFuture<>();
    DeviceStage<Integer, Integer> stage =
        DeviceStage.of(device(), TERMS, (scope, n) -> twicePlusOne(scope, n, gate));
    CompletableFuture<List<Integer>> results =
        run(Source.range(0, 1).concatLazy(Source.completionStage(last)).via(form.of(stage)));
    eventually(() -> assertThat(device().stats().pendingCommands()).isEqualTo(6));
    last.completeExceptionally(new IOException("the camera is gone"));
    failure(results, IOException.class);
    assertIdle(device());
  }

  private DeviceStage<Integer, Integer> expiringAt(int late) {
    CompletableFuture<Void> never = gate();
    return DeviceStage.of(
        device(),
        n -> n == late ? TERMS.withDeadline(Duration.ofMillis(20)) : TERMS,
        (scope, n) -> n == late ? twicePlusOne(scope, n, never) : twicePlusOne(scope, n));
  }

  @ParameterizedTest
  @EnumSource
  void skipsOnlyTheFailuresThatItIsToldTo(Form form) {
    assertThat(
            run(Source.range(0, 3)
                    .via(form.of(expiringAt(1).skipping(DeadlineException.class::isInstance))))
                .join())
        .containsExactly(1, 5, 7);
    failure(
        run(Source.range(0, 3).via(form.of(expiringAt(1).skipping(IOException.class::isInstance)))),
        DeadlineException.class);
  }

  @ParameterizedTest
  @EnumSource
  void aNullResultEmitsNothing(Form form) {
    DeviceStage<Integer, Integer> stage =
        DeviceStage.of(
            device(),
            TERMS,
            (scope, n) -> twicePlusOne(scope, n).thenApply(r -> r < 39 ? null : r));
    assertThat(run(Source.range(0, 20).via(form.of(stage))).join()).containsExactly(39, 41);
  }

  @ParameterizedTest
  @EnumSource
  void runsOnAGroup(Form form) {
    DeviceGroup group = closeLater(DeviceGroup.of(List.of(device(), ownDevice(""))));
    DeviceStage<Integer, Integer> stage = DeviceStage.of(group, TERMS, this::twicePlusOne);
    assertThat(run(Source.range(0, 99).via(form.of(stage))).join()).isEqualTo(odd(100));
  }

  @Test
  void theFlowObeysItsSupervisionStrategy() {
    List<Throwable> decided = new CopyOnWriteArrayList<>();
    org.apache.pekko.japi.function.Function<Throwable, Supervision.Directive> resume =
        thrown -> {
          decided.add(thrown);
          return (Supervision.Directive) Supervision.resume();
        };
    assertThat(
            run(Source.range(0, 3)
                    .via(
                        DeviceFlows.of(expiringAt(2))
                            .withAttributes(ActorAttributes.withSupervisionStrategy(resume))))
                .join())
        .containsExactly(1, 3, 7);
    assertThat(decided).isNotEmpty().allMatch(DeadlineException.class::isInstance);
  }

  @Test
  void stoppingTheMaterializerCancelsTheRequests() {
    CompletableFuture<Void> gate = gate();
    Materializer materializer = Materializer.createMaterializer(system);
    DeviceStage<Integer, Integer> stage =
        DeviceStage.of(device(), TERMS, (scope, n) -> twicePlusOne(scope, n, gate));
    Source.repeat(1).via(DeviceFlows.of(stage)).runWith(Sink.ignore(), materializer);
    eventually(() -> assertThat(device().stats().pendingCommands()).isEqualTo(24));
    materializer.shutdown();
    assertIdle(device());
  }

  @Test
  void theProcessorAsksForNoMoreThanItsParallelismBeyondDemand() {
    AtomicLong requested = new AtomicLong();
    List<Integer> seen = new CopyOnWriteArrayList<>();
    AtomicReference<Flow.Subscription> downstream = new AtomicReference<>();
    Flow.Processor<Integer, Integer> processor =
        DeviceStage.<Integer, Integer>of(device(), TERMS, this::twicePlusOne)
            .withParallelism(3)
            .toProcessor();
    processor.subscribe(
        new Flow.Subscriber<>() {
          @Override
          public void onSubscribe(Flow.Subscription subscription) {
            downstream.set(subscription);
          }

          @Override
          public void onNext(Integer item) {
            seen.add(item);
          }

          @Override
          public void onError(Throwable thrown) {
            seen.add(-1);
          }

          @Override
          public void onComplete() {
            seen.add(-2);
          }
        });
    processor.onSubscribe(
        new Flow.Subscription() {
          @Override
          public void request(long n) {
            requested.addAndGet(n);
          }

          @Override
          public void cancel() {
            requested.set(-1);
          }
        });
    List.of(0, 1, 2).forEach(processor::onNext);
    assertIdle(device());
    assertThat(requested).hasValue(3);
    assertThat(seen).isEmpty();
    downstream.get().request(2);
    eventually(() -> assertThat(requested).hasValue(5));
    assertThat(seen).containsExactly(1, 3);
    downstream.get().cancel();
    eventually(() -> assertThat(requested).hasValue(-1));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 7, 128, 129, 1000, 70_000})
  void takesByteStringsCutAnywhere(int piece) {
    int frame = piece < 70_000 ? 32 : 40_000;
    ByteBuffer bytes = ByteBuffer.allocate(12 * frame).order(device().info().byteOrder());
    bytes.asIntBuffer().put(counting(0, 3 * frame));
    ByteString all = ByteString.fromArray(bytes.array());
    List<ByteString> pieces =
        IntStream.iterate(0, at -> at < all.size(), at -> at + piece)
            .mapToObj(at -> all.drop(at).take(piece))
            .toList();
    DeviceStage<ByteString, int[]> stage =
        DeviceStage.of(
            device(),
            TERMS.withReservation(3, 4L * frame),
            (scope, input) -> {
              DeviceBuffer<int[]> x = scope.allocate(ElementType.INT, frame);
              scope.submit(DeviceFlows.write(x, input));
              scope.submit(
                  Command.launch(kernels().named("affine"), Kernels.over(frame), x, 1, 5, frame));
              return scope.read(x);
            });
    assertThat(
            run(Source.from(pieces).via(DeviceFlows.frames(4 * frame)).via(DeviceFlows.of(stage)))
                .join())
        .containsExactly(
            counting(5, frame), counting(5 + frame, frame), counting(5 + 2 * frame, frame));
  }

  @Test
  void aCutOffFrameFailsAfterTheWholeOnes() {
    List<String> seen = new CopyOnWriteArrayList<>();
    CompletionStage<Done> done =
        Source.single(ByteString.fromString("aaabbbcc"))
            .via(DeviceFlows.frames(3))
            .runForeach(frame -> seen.add(frame.utf8String()), system);
    assertThat(failure(done.toCompletableFuture(), EOFException.class))
        .hasMessageContaining("2 of a frame's 3");
    assertThat(seen).containsExactly("aaa", "bbb");
  }

  @Test
  void refusesSizesThatMakeNoSense() {
    assertThatIllegalArgumentException().isThrownBy(() -> DeviceFlows.frames(0));
    assertThatIllegalArgumentException().isThrownBy(() -> expiringAt(0).withParallelism(0));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> DeviceFlows.write(ints(2), ByteString.fromString("abc")));
  }
}
