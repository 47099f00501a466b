package io.clactor.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Clactor;
import io.clactor.Scope;
import io.clactor.command.Command;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.ChildJvm;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** PoCL before 6.0 aborts if one kernel runs over different ranges on more than two threads. */
@Tag("pocl")
class MixedRangesTest {
  private static final int BUFFERS = 16;
  private static final int ROUNDS = 40;

  @ParameterizedTest(name = "in {0} Clactors")
  @ValueSource(ints = {1, 2})
  void oneKernelOverManyRangesOnManyThreadsGivesTheRightCounts(int clactors) throws Exception {
    ChildJvm.Result result =
        ChildJvm.of(MixedRangesTest.class)
            .env("POCL_MAX_PTHREAD_COUNT", "8")
            .env("CLACTOR_DEVICE", "cpu")
            .run(String.valueOf(clactors));
    assertThat(result.output()).contains("total " + clactors * BUFFERS * ROUNDS);
    assertThat(result.exitCode()).isZero();
  }

  public static void main(String[] args) {
    List<CompletableFuture<Integer>> totals =
        Stream.generate(
                () ->
                    CompletableFuture.supplyAsync(
                        MixedRangesTest::count, work -> new Thread(work).start()))
            .limit(Integer.parseInt(args[0]))
            .toList();
    System.out.println("total " + totals.stream().mapToInt(CompletableFuture::join).sum());
  }

  private static int count() {
    try (Clactor clactor = Clactor.start();
        Scope scope = clactor.device().scope()) {
      Kernel count =
          scope
              .device()
              .build(
                  "kernel void count(global int *x) { if (get_global_id(0) == 0) { for (volatile int i = 0; i < 2000000; i++) {} x[0]++; } }")
              .join()
              .kernel("count");
      List<DeviceBuffer<int[]>> buffers =
          Stream.generate(() -> scope.allocate(ElementType.INT, 1)).limit(BUFFERS).toList();
      for (int round = 1; round <= ROUNDS; round++) {
        for (int i = 0; i < BUFFERS; i++) {
          scope.submit(
              Command.launch(count, NDRange.of(i == 6 ? round + 1 : 1).local(1), buffers.get(i)));
        }
        scope.submit(Command.marker()).join();
      }
      return buffers.stream().mapToInt(buffer -> scope.read(buffer).join()[0]).sum();
    }
  }
}
