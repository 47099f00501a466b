package io.clactor.graph;

import static io.clactor.graph.GraphKernels.times;
import static io.clactor.memory.ElementType.FLOAT;
import static io.clactor.memory.ElementType.INT;
import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.clactor.Device;
import io.clactor.Scope;
import io.clactor.bench.soak.Faults;
import io.clactor.command.Command;
import io.clactor.error.ClosedException;
import io.clactor.error.DriverException;
import io.clactor.error.OverloadedException;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.HostBuffer;
import io.clactor.memory.HostData;
import io.clactor.testing.DeviceFixture;
import io.clactor.testing.Kernels;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class GraphTest extends DeviceFixture {
  private GraphKernels program;
  private Graph triple;

  @BeforeAll
  void build() {
    program = new GraphKernels(device());
    triple = program.scaling().with("factor", 3);
  }

  private static int[] y(CompletableFuture<Values> call) {
    return call.join().array("y", INT);
  }

  private static void refused(ThrowingCallable code, String... words) {
    assertThatIllegalArgumentException().isThrownBy(code).withMessageContainingAll(words);
  }

  @Test
  void concurrentCallsOfDifferentLengthsEachGetTheirOwnResult() {
    List<CompletableFuture<Values>> calls =
        IntStream.range(0, 300)
            .parallel()
            .mapToObj(i -> triple.with("x", counting(i, i)).with("factor", i).call(device()))
            .toList();
    for (int i = 0; i < calls.size(); i++) {
      assertThat(y(calls.get(i))).isEqualTo(times(counting(i, i), i));
    }
  }

  @Test
  void aLengthCanFollowFromAFraction() {
    Graph thinned =
        Graph.builder()
            .parameter("count")
            .parameter("ratio")
            .output("y", INT, v -> Math.round((double) v.integer("count") * v.number("ratio")))
            .fill("y", 7)
            .build();
    assertThat(y(thinned.with("count", 8).with("ratio", 0.25f).call(device())))
        .containsExactly(7, 7);
  }

  @Test
  void stepsRunInOrderOverTemporariesAndSeveralOutputs() {
    Graph graph =
        Graph.builder()
            .input("x", INT)
            .parameter("n", v -> (int) v.length("x"))
            .temporary("t", INT, v -> v.integer("n"))
            .output("sevens", INT, v -> v.array("x", INT)[0])
            .copy("x", "t")
            .launch(program.named("scale"), v -> Kernels.over(v.length("t")), "t", 10, "n")
            .fill("sevens", 7)
            .fill("x", -1)
            .output("y", "t")
            .build();
    int[] x = {2, 5, 9};
    Values result = graph.with("x", x).call(device()).join();
    assertThat(result.array("y", INT)).containsExactly(20, 50, 90);
    assertThat(result.array("sevens", INT)).containsExactly(7, 7);
    assertThat(x).containsExactly(2, 5, 9);
  }

  @Test
  void anOutputNeverShowsAnEarlierCallsData() {
    Graph.Builder builder =
        Graph.builder()
            .output("y", INT, v -> 64)
            .launch(program.named("scale"), v -> Kernels.over(64), "y", 1, 64);
    Graph zeros = builder.build();
    Graph ones = builder.fill("y", 1).uninitialized("y").build();
    for (int i = 0; i < 5; i++) {
      assertThat(y(ones.call(device()))).containsOnly(1);
      assertThat(y(zeros.call(device()))).containsOnly(0);
    }
  }

  @Test
  void takesAndFillsArraysHostBuffersAndHostData() {
    HostBuffer<int[]> in = closeLater(device().allocateHost(INT, 3).join());
    HostBuffer<int[]> out = closeLater(device().allocateHost(INT, 3).join());
    in.put(new int[] {1, 2, 3});
    Values pinned = triple.with("x", in).with("y", out).call(device()).join();
    assertThat(out.get(new int[3])).containsExactly(3, 6, 9);
    refused(() -> pinned.array("y", INT), "output \"y\"", "not in an array");

    int[] both = {1, 2, 3, 4};
    assertThat(y(triple.with("x", both).with("y", both).call(device()))).isSameAs(both);
    assertThat(y(triple.with("x", HostData.of(both, 1, 2)).call(device()))).containsExactly(18, 27);
  }

  @Test
  void aResidentBufferIsFixedOrGivenPerCall() {
    Graph fixed =
        program.lookingUp().with("table", closeLater(device().copyOf(INT, counting(100, 4))));
    Graph call = fixed.with("keys", new int[] {3, 0});
    CompletableFuture<Values> other;
    try (DeviceBuffer<int[]> table = device().copyOf(INT, counting(200, 4))) {
      other = call.with("table", table).call(device());
    }
    assertThat(other.join().array("out", INT)).containsExactly(203, 200);
    assertThat(call.call(device()).join().array("out", INT)).containsExactly(103, 100);
  }

  @Test
  void callsTooLargeToRunTogetherTakeTurnsOnAnotherDevice() {
    Device small = ownDevice("limits.device-memory = 1MiB");
    int[] x = counting(0, 150_000);
    List<CompletableFuture<Values>> calls =
        Stream.generate(() -> triple.with("x", x).call(small)).limit(12).toList();
    calls.forEach(call -> assertThat(y(call)).isEqualTo(times(x, 3)));
    failure(triple.with("x", new int[300_000]).call(small), OverloadedException.class);
  }

  @Test
  void cancellingDropsTheCommandsOfACallThatHasNotStarted() {
    CompletableFuture<Void> gate = gate();
    submit(Command.barrier().after(gate));
    int[] out = {-1};
    CompletableFuture<Values> call = triple.with("x", new int[] {5}).with("y", out).call(device());
    assertThat(call.cancel(false)).isTrue();
    assertThat(call).isCancelled();
    gate.complete(null);
    submit(Command.marker()).join();
    assertThat(out).containsExactly(-1);
  }

  @Test
  void aCallThatHasStartedCannotBeCancelled() {
    Faults faults = new Faults();
    AtomicBoolean started = new AtomicBoolean();
    faults.observe(operation -> started.set(true));
    Device device = ownDevice("", faults);
    faults.hold();
    CompletableFuture<Values> call = triple.with("x", new int[] {5}).call(device);
    eventually(() -> assertThat(started).isTrue());
    assertThat(call.cancel(false)).isFalse();
    faults.release();
    assertThat(y(call)).containsExactly(15);
  }

  @Test
  void aFailedStepFailsItsCallAndNoOther() {
    Faults faults = new Faults();
    Device device = ownDevice("", faults);
    faults.inject(Faults.Fault.REFUSE, Faults.LAUNCH);
    failure(triple.with("x", new int[] {5}).call(device), DriverException.class);
    assertThat(y(triple.with("x", new int[] {6}).call(device))).containsExactly(18);
  }

  @Test
  void aClosedScopeFailsTheFuture() {
    Scope scope = device().scope();
    Graph call = triple.with("x", new int[] {5});
    assertThat(y(call.call(scope))).containsExactly(15);
    scope.close();
    failure(call.call(scope), ClosedException.class);
  }

  @Test
  void theBuilderNamesEachMistake() {
    Kernel scale = program.named("scale");
    Function<Values, NDRange> one = v -> NDRange.of(1);
    Supplier<Graph.Builder> builder =
        () -> Graph.builder().input("x", INT).input("f", FLOAT).parameter("p");
    refused(() -> builder.get().parameter("x"), "parameter \"x\"", "input \"x\"");
    refused(() -> builder.get().launch(scale, one, "z", 1, 1), "\"z\" is not declared");
    refused(() -> builder.get().launch(scale, one, "x", 1), "scale takes 3", "factor", "got 2");
    refused(() -> builder.get().launch(scale, one, "x", "x", 1), "factor", "input \"x\"");
    refused(() -> builder.get().launch(scale, one, "f", 1, 1), "points to int", "holds float");
    refused(() -> builder.get().copy("x", "f"), "input \"x\" of int", "input \"f\" of float");
    refused(() -> builder.get().fill("p", 1), "parameter \"p\"", "not a buffer");
    refused(() -> builder.get().uninitialized("x"), "input \"x\"", "never zeroed");
    refused(() -> builder.get().output("y", INT, v -> 1).build(), "no step writes output \"y\"");
    refused(() -> builder.get().build(), "a step or an output");
  }

  @Test
  void aMalformedCallThrowsAndLeavesNothingBehind() {
    Graph call = triple.with("x", new int[2]);
    refused(() -> triple.with("z", 1), "nothing named \"z\"", "input \"x\"");
    refused(() -> triple.with("x", new float[1]), "int[]", "float[]");
    refused(() -> triple.with("x", HostData.of(new byte[5])), "whole elements", "5 bytes");
    refused(() -> triple.with("n", 1), "parameter \"n\"", "takes no value");
    refused(() -> program.lookingUp().with("table", new int[1]), "DeviceBuffer or a Resident");
    refused(() -> triple.call(device()), "input \"x\" has no value");
    refused(() -> call.with("y", new int[3]).call(device()), "2 elements", "destination has 3");
    Values result = call.call(device()).join();
    refused(() -> result.integer("x"), "input \"x\" is not a number");
    refused(() -> call.with("factor", 0.5).call(device()), "factor");

    Function<ToLongFunction<Values>, Graph> sized =
        length ->
            Graph.builder()
                .temporary("a", INT, length)
                .temporary("b", INT, v -> 1)
                .fill("a", 1)
                .build();
    Graph fractional =
        Graph.builder().parameter("p").output("y", INT, v -> v.integer("p")).fill("y", 1).build();
    refused(() -> fractional.with("p", 2.5).call(device()), "2.5, not a whole number");
    refused(() -> sized.apply(v -> -1).call(device()), "temporary \"a\"", "-1");
    refused(() -> sized.apply(v -> v.length("b")).call(device()), "\"b\" is not known yet");
  }
}
