package io.clactor.contract;

import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Device;
import io.clactor.bench.soak.Workload;
import io.clactor.command.Command;
import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.command.ExecutionStatus;
import io.clactor.command.Priority;
import io.clactor.error.DeadlineException;
import io.clactor.kernel.Arg;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.Fixture;
import io.clactor.testing.Kernels;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Results equal those of running the commands one by one in the order of submission. */
public interface OrderContract extends Fixture {
  @Test
  default void theFirstProgramRuns() {
    int n = 4096;
    float[] xs = new float[n];
    float[] ys = new float[n];
    float[] expected = new float[n];
    for (int i = 0; i < n; i++) {
      xs[i] = i;
      ys[i] = 0.5f * i;
      expected[i] = 2.5f * i;
    }
    Device device = device();
    CompletableFuture<float[]> result;
    try (DeviceBuffer<float[]> x = device.allocate(ElementType.FLOAT, n);
        DeviceBuffer<float[]> y = device.allocate(ElementType.FLOAT, n)) {
      device.submit(Command.write(x, xs));
      device.submit(Command.write(y, ys));
      device.submit(Command.launch(kernels().named("saxpy"), NDRange.of(n), 2f, x, y));
      result = device.read(y);
    }
    assertThat(result.join()).isEqualTo(expected);
  }

  @Test
  default void aLongChainOfKernelsRunsInOrder() {
    DeviceBuffer<int[]> x = ints(64);
    int expected = 0;
    for (int i = 0; i < 500; i++) {
      submit(kernels().affine(x, 3, i));
      expected = expected * 3 + i;
    }
    assertThat(read(x)).containsOnly(expected);
  }

  @Test
  default void aReadWaitsForASlowWriter() {
    DeviceBuffer<int[]> x = ints(1);
    DeviceBuffer<int[]> copy = ints(1);
    submit(kernels().spin(x, 3_000_000));
    submit(Command.copy(x, copy));
    assertThat(read(copy)).containsExactly(Kernels.spun(0, 3_000_000));
  }

  @Test
  default void aWriteWaitsForEveryEarlierReader() {
    DeviceBuffer<int[]> x = ints(100);
    DeviceBuffer<int[]> held = ints(100);
    DeviceBuffer<int[]> free = ints(100);
    CompletableFuture<Void> gate = gate();
    submit(Command.fill(x, 1));
    submit(kernels().add(x, held).after(gate));
    submit(Command.copy(x, free));
    CompletableFuture<Event> overwrite = submit(Command.fill(x.slice(99, 1), 2));
    assertThat(device().status(overwrite).join()).isEqualTo(ExecutionStatus.WAITING);
    gate.complete(null);
    assertThat(read(held)).containsOnly(1);
    assertThat(read(free)).containsOnly(1);
    assertThat(read(x)).endsWith(1, 2);
  }

  @Test
  default void writesThatShareOneByteKeepTheirOrder() {
    DeviceBuffer<byte[]> x = closeLater(device().allocate(ElementType.BYTE, 7));
    CompletableFuture<Void> gate = gate();
    submit(Command.fill(x.slice(0, 4), (byte) 1).after(gate));
    submit(Command.fill(x.slice(3, 4), (byte) 2));
    CompletableFuture<byte[]> result = device().read(x);
    gate.complete(null);
    assertThat(result.join()).containsExactly(1, 1, 1, 2, 2, 2, 2);
  }

  @Test
  default void kernelsWorkOnSlicesAtAnyOffset() {
    DeviceBuffer<int[]> x = ints(600);
    int[] expected = counting(0, 600);
    submit(Command.write(x, counting(0, 600)));
    for (int offset : new int[] {1, 3, 31, 32, 128, 255, 256, 400}) {
      submit(kernels().affine(x.slice(offset, 200), 5, offset));
      for (int i = offset; i < offset + 200; i++) {
        expected[i] = expected[i] * 5 + offset;
      }
    }
    assertThat(read(x)).isEqualTo(expected);
  }

  @Test
  default void anOverlappingCopyIsAnArrayCopy() {
    DeviceBuffer<int[]> x = ints(1000);
    int[] expected = counting(0, 1000);
    submit(Command.write(x, counting(0, 1000)));
    submit(Command.copy(x.slice(0, 900), x.slice(7, 900)));
    submit(Command.copy(x.slice(50, 900), x.slice(1, 900)));
    System.arraycopy(expected, 0, expected, 7, 900);
    System.arraycopy(expected, 50, expected, 1, 900);
    assertThat(read(x)).isEqualTo(expected);
  }

  @Test
  default void commandsOnOneArrayKeepTheirOrder() {
    for (int length : new int[] {10, 300_000}) {
      DeviceBuffer<int[]> first = ints(length);
      DeviceBuffer<int[]> second = ints(length);
      DeviceBuffer<int[]> third = ints(length);
      int[] array = new int[length];
      CompletableFuture<Void> gate = gate();
      submit(Command.fill(first, 7));
      submit(Command.read(first, array).after(gate));
      submit(Command.write(second, array));
      CompletableFuture<Event> cleared = submit(Command.read(third, array));
      gate.complete(null);
      cleared.join();
      assertThat(IntStream.of(read(second)).distinct()).containsExactly(7);
      assertThat(array).isEqualTo(new int[length]);
    }
  }

  @Test
  default void aHeldCommandHoldsOthersOnlyInAnInOrderQueue() {
    DeviceBuffer<int[]> x = ints(64);
    CompletableFuture<Void> gate = gate();
    CompletableFuture<Event> held = submit(Command.fill(x.slice(0, 32), 1).after(gate));
    CompletableFuture<Event> beside = submit(Command.fill(x.slice(32, 32), 2));
    assertPassesIfOutOfOrder(beside, held, gate);
    assertThat(read(x.slice(31, 2))).containsExactly(1, 2);
  }

  @Test
  default void readersDoNotWaitForEachOtherHoweverTheyAreMarked() {
    DeviceBuffer<int[]> x = ints(32);
    submit(Command.fill(x, 3));
    Kernel loose = kernels().named("add_without_const");
    NDRange range = Kernels.over(32);
    List<Function<DeviceBuffer<int[]>, Command>> readers =
        List.of(
            to -> kernels().add(x, to),
            to -> Command.launch(kernels().named("add_constant"), range, x, to, 32),
            to -> Command.launch(loose, range, Arg.in(x), to, 32),
            to -> Command.launch(loose.readOnly("from"), range, x, to, 32),
            to -> Command.launch(loose, range, x.readOnly(), to, 32));
    for (Function<DeviceBuffer<int[]>, Command> reader : readers) {
      CompletableFuture<Void> gate = gate();
      DeviceBuffer<int[]> sum = ints(32);
      CompletableFuture<Event> held = submit(reader.apply(ints(32)).after(gate));
      assertPassesIfOutOfOrder(submit(reader.apply(sum)), held, gate);
      assertThat(read(sum)).containsOnly(3);
    }
  }

  @Test
  default void aPointerWithoutConstCountsAsWritten() {
    DeviceBuffer<int[]> x = ints(32);
    CompletableFuture<Void> gate = gate();
    CompletableFuture<Event> launch =
        submit(
            Command.launch(kernels().named("add_without_const"), Kernels.over(32), x, ints(32), 32)
                .after(gate));
    CompletableFuture<Event> read = submit(Command.read(x, new int[32]));
    assertThat(device().status(read).join()).isEqualTo(ExecutionStatus.WAITING);
    gate.complete(null);
    assertThat(read.join().dispatchedNanos() - launch.join().dispatchedNanos()).isNotNegative();
  }

  @Test
  default void afterOrdersCommandsThatShareNothing() {
    DeviceBuffer<int[]> x = ints(1);
    CompletableFuture<Event> slow = submit(kernels().spin(x, 3_000_000));
    CompletableFuture<Event> next = submit(Command.fill(ints(1), 1).after(slow));
    assertThat(next.join().completedNanos() - slow.join().completedNanos()).isNotNegative();
  }

  @Test
  default void aCommandWaitsForAllItsStages() {
    DeviceBuffer<int[]> x = ints(1);
    CompletableFuture<Void> first = gate();
    CompletableFuture<Void> second = gate();
    CompletableFuture<Event> fill =
        submit(Command.fill(x, 1).after(first).after(second.minimalCompletionStage()));
    first.complete(null);
    assertThat(device().status(fill).join()).isEqualTo(ExecutionStatus.WAITING);
    second.complete(null);
    assertThat(read(x)).containsExactly(1);
  }

  @Test
  default void aStageThatNeverCompletesTimesOut() {
    CompletableFuture<Event> fill =
        submit(Command.fill(ints(1), 1).after(new CompletableFuture<>(), Duration.ofMillis(20)));
    assertThat(failure(fill, DeadlineException.class).mayHaveRun()).isFalse();
  }

  @Test
  default void aMarkerWaitsForEveryEarlierOutcomeAndSucceedsAfterAFailure() {
    CompletableFuture<Void> gate = gate();
    CompletableFuture<Event> slow = submit(kernels().spin(ints(1), 3_000_000));
    CompletableFuture<Event> doomed = submit(Command.fill(ints(1), 1).after(gate));
    CompletableFuture<Event> marker = submit(Command.marker());
    assertThat(device().status(marker).join()).isEqualTo(ExecutionStatus.WAITING);
    gate.completeExceptionally(new IOException("no input"));
    assertThat(marker.join().type()).isEqualTo(CommandType.MARKER);
    assertThat(device().status(slow).join()).isEqualTo(ExecutionStatus.COMPLETE);
    assertThat(device().status(doomed).join()).isEqualTo(ExecutionStatus.FAILED);
  }

  @Test
  default void aBarrierHoldsEveryLaterCommand() {
    CompletableFuture<Void> gate = gate();
    CompletableFuture<Event> before = submit(Command.fill(ints(1), 1).after(gate));
    submit(Command.barrier());
    CompletableFuture<Event> after = submit(Command.fill(ints(1), 2).withPriority(Priority.HIGH));
    assertThat(device().status(after).join()).isEqualTo(ExecutionStatus.WAITING);
    gate.complete(null);
    assertThat(after.join().dispatchedNanos() - before.join().completedNanos()).isNotNegative();
  }

  @Test
  default void aHostTaskRunsBetweenItsNeighbours() {
    DeviceBuffer<int[]> x = ints(2);
    DeviceBuffer<int[]> sum = ints(1);
    submit(kernels().iota(x, 20));
    submit(
        Command.host(
            views -> views.get(1).putInt(0, views.get(0).getInt(0) + views.get(0).getInt(4)),
            Arg.in(x),
            Arg.out(sum)));
    submit(Command.fill(x, 0));
    submit(kernels().affine(sum, 2, 0));
    assertThat(read(sum)).containsExactly(82);
  }

  @Test
  default void submitAllLetsNoOtherCommandInBetween() {
    DeviceBuffer<int[]> x = ints(1);
    ExecutorService threads = Executors.newFixedThreadPool(4);
    closeLater(threads::shutdown);
    List<CompletableFuture<Void>> checks = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      int value = i;
      int[] seen = new int[1];
      List<Command> batch =
          List.of(Command.fill(x, value), kernels().affine(x, 2, 1), Command.read(x, seen));
      checks.add(
          CompletableFuture.supplyAsync(() -> device().submitAll(batch), threads)
              .thenCompose(events -> events)
              .thenAccept(
                  events -> {
                    assertThat(seen).containsExactly(2 * value + 1);
                    assertThat(events)
                        .extracting(Event::name)
                        .containsExactly("fill_buffer", "affine", "read_buffer");
                  }));
    }
    checks.forEach(CompletableFuture::join);
  }

  @Test
  default void threadsShareAKernelWithoutMixingArguments() {
    ExecutorService threads = Executors.newFixedThreadPool(4);
    closeLater(threads::shutdown);
    List<CompletableFuture<int[]>> results = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      int first = 1000 * i;
      results.add(
          CompletableFuture.supplyAsync(
                  () -> {
                    try (DeviceBuffer<int[]> x = device().allocate(ElementType.INT, 50)) {
                      submit(kernels().iota(x, first));
                      return device().read(x);
                    }
                  },
                  threads)
              .thenCompose(result -> result));
    }
    for (int i = 0; i < results.size(); i++) {
      assertThat(results.get(i).join()).isEqualTo(counting(1000 * i, 50));
    }
  }

  @Test
  default void randomCommandsFromSeveralThreadsEqualTheModel() throws InterruptedException {
    try (Workload workload = new Workload(device())) {
      workload.round(1, 1200, Set.of(Workload.Twist.PIPELINED));
      workload.round(2, 600, Set.of(Workload.Twist.DROPS));
      workload.round(3, 200, Set.of(Workload.Twist.LARGE));
      assertThat(workload.tally().problems()).isEmpty();
      assertThat(workload.tally().bytesChecked()).isPositive();
    }
  }

  private void assertPassesIfOutOfOrder(
      CompletableFuture<Event> later, CompletableFuture<Event> held, CompletableFuture<Void> gate) {
    if (device().queue().isOutOfOrder()) {
      later.join();
      assertThat(held).isNotDone();
      gate.complete(null);
      held.join();
    } else {
      assertThat(device().status(later).join()).isEqualTo(ExecutionStatus.WAITING);
      gate.complete(null);
      assertThat(later.join().completedNanos() - held.join().completedNanos()).isNotNegative();
    }
  }
}
