package io.clactor.remote;

import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Device;
import io.clactor.DeviceState;
import io.clactor.ScopeOptions;
import io.clactor.graph.DeviceGroup;
import io.clactor.graph.Graph;
import io.clactor.graph.Resident;
import io.clactor.memory.ElementType;
import io.clactor.testing.DeviceFixture;
import io.clactor.testing.Kernels;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A group of two isolated devices whose workers keep being killed. */
class WorkerKillsTest extends DeviceFixture {
  private static final int CALLS = 10_000;
  private static final int KILLS = 20;
  private static final int IN_FLIGHT = 32;
  private static final int LENGTH = 64;

  @Test
  @Timeout(value = 400, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void everyCallGivesTheRightAnswer(@TempDir Path first, @TempDir Path second, @TempDir Path cache)
      throws Exception {
    List<Path> folders = List.of(first, second);
    List<Device> devices =
        folders.stream()
            .map(
                folder ->
                    ownDevice(
                        Processes.ISOLATED
                            + "worker.socket-directory = \""
                            + folder
                            + "\", program-cache { enabled = on, directory = \""
                            + cache
                            + "\" }"))
            .toList();
    DeviceGroup group = closeLater(DeviceGroup.of(devices));
    Resident<int[]> offsets =
        closeLater(Resident.upload(group, ElementType.INT, counting(1000, LENGTH)).join());
    Graph add =
        Graph.builder()
            .input("x", ElementType.INT)
            .resident("offsets", ElementType.INT)
            .output("sum", "x")
            .launch(
                new Kernels(devices.get(0)).named("add"),
                values -> Kernels.over(LENGTH),
                "offsets",
                "x",
                LENGTH)
            .build()
            .with("offsets", offsets);

    Semaphore room = new Semaphore(IN_FLIGHT);
    List<CompletableFuture<int[]>> sums = new ArrayList<>();
    for (int kill = 0; kill < KILLS; kill++) {
      // A worker that has not come back yet has no call to lose.
      Device member = devices.get(kill % 2);
      int restarts = kill / 2;
      eventually(
          () -> {
            assertThat(member.stats().restarts()).isGreaterThanOrEqualTo(restarts);
            assertThat(member.state()).isEqualTo(DeviceState.READY);
          });
      ProcessHandle victim =
          Processes.workers(ProcessHandle.current(), folders.get(kill % 2)).get(0);
      for (int i = 0; i < CALLS / KILLS; i++) {
        room.acquire();
        sums.add(
            group
                .request(
                    ScopeOptions.defaults(), add.with("x", counting(sums.size(), LENGTH))::call)
                .thenApply(values -> values.array("sum", ElementType.INT))
                .whenComplete((sum, failure) -> room.release()));
        if (i == CALLS / KILLS / 2) {
          victim.destroyForcibly();
        }
      }
    }

    for (int call = 0; call < CALLS; call++) {
      int base = call + 1000;
      assertThat(sums.get(call).join())
          .isEqualTo(IntStream.range(0, LENGTH).map(i -> base + 2 * i).toArray());
    }
    eventually(
        () ->
            assertThat(devices.stream().mapToLong(device -> device.stats().restarts()).sum())
                .isEqualTo(KILLS));
    assertThat(devices.stream().mapToLong(device -> device.stats().failed()).sum())
        .as("commands lost to kills")
        .isPositive();
  }
}
