package io.clactor.contract;

import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.clactor.Device;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.error.OverloadedException;
import io.clactor.error.SpoiledException;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.memory.HostBuffer;
import io.clactor.testing.Fixture;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/**
 * Past a limit, work waits or fails at once with a typed error. Each test opens a device of its
 * own, so each covers one kind of limit whole.
 */
public interface BoundsContract extends Fixture {
  @Test
  default void pendingCommandsAreLimited() {
    Device device = ownDevice("limits.pending-commands = 4");
    DeviceBuffer<int[]> x = ints(device, 4);
    CompletableFuture<Void> gate = gate();
    for (int i = 0; i < 3; i++) {
      device.submit(Command.fill(x, 1).after(gate));
    }

    CompletableFuture<List<Event>> tooMany =
        device.submitAll(List.of(Command.fill(x.slice(0, 1), 2), Command.fill(x.slice(1, 1), 2)));
    failure(tooMany, OverloadedException.class);
    assertThat(device.stats().pendingCommands())
        .as("none of a refused batch is admitted")
        .isEqualTo(3);

    CompletableFuture<Event> last = device.trySubmit(Command.marker()).orElseThrow();
    assertThat(device.trySubmit(Command.fill(x.slice(3, 1), 2))).isEmpty();
    OverloadedException refusal =
        failure(device.submit(Command.fill(x.slice(2, 1), 2)), OverloadedException.class);
    assertThat(refusal.setting()).isEqualTo("clactor.limits.pending-commands");
    assertThat(refusal.mayHaveRun()).isFalse();
    assertThat(device.stats().refused()).isEqualTo(4);

    gate.complete(null);
    last.join();
    for (int i = 0; i < 3; i++) {
      assertThat(failure(device.read(x.slice(i, 1)), SpoiledException.class))
          .hasCauseInstanceOf(OverloadedException.class);
    }
    assertThat(device.read(x.slice(3, 1)).join())
        .as("a refused trySubmit spoils nothing")
        .containsExactly(1);

    // Permits come back before the future completes, so the limit can be used in full for ever.
    List<Command> four = Collections.nCopies(4, Command.fill(x, 5));
    CompletableFuture<?> chain = device.submitAll(four);
    for (int i = 0; i < 50; i++) {
      chain = chain.thenCompose(done -> device.submitAll(four));
    }
    chain.join();
    for (int i = 0; i < 50; i++) {
      device.submitAll(four).join();
    }
    assertThat(device.read(x).join()).containsOnly(5);
  }

  @Test
  default void memoryIsLimited() {
    Device device =
        ownDevice("limits { device-memory = 1MiB, staged-bytes = 1MiB, pinned-memory = 1MiB }");
    int quarter = 1 << 16;
    try (DeviceBuffer<int[]> all = device.allocate(ElementType.INT, 4L * quarter)) {
      assertThat(device.stats().openBytes()).isEqualTo(all.byteSize());
      assertThatThrownBy(() -> device.allocate(ElementType.BYTE, 1))
          .isInstanceOfSatisfying(
              OverloadedException.class,
              e -> assertThat(e.setting()).isEqualTo("clactor.limits.device-memory"));
    }

    // A loop that closes what it opens never fails, however far ahead of the device it runs.
    CompletableFuture<Void> gate = gate();
    List<CompletableFuture<int[]>> results = new ArrayList<>();
    for (int i = 0; i < 16; i++) {
      int n = 2 * quarter - 1001 * i;
      try (DeviceBuffer<int[]> x = device.allocate(ElementType.INT, n);
          DeviceBuffer<int[]> y = device.allocate(ElementType.INT, n)) {
        device.submit(Command.write(x, counting(i, n)));
        device.submit(Command.copy(x, y).after(gate));
        results.add(device.read(y));
      }
    }
    gate.complete(null);
    for (int i = 0; i < results.size(); i++) {
      assertThat(results.get(i).join()).isEqualTo(counting(i, 2 * quarter - 1001 * i));
      assertThat(device.stats().deviceBytes()).isLessThanOrEqualTo(1 << 20);
      assertThat(device.stats().stagedBytes()).isLessThanOrEqualTo(1 << 20);
    }

    try (HostBuffer<int[]> pinned = device.allocateHost(ElementType.INT, 4L * quarter).join()) {
      assertThat(device.stats().pinnedBytes()).isEqualTo(pinned.byteSize());
      assertThat(
              failure(device.allocateHost(ElementType.INT, quarter), OverloadedException.class)
                  .setting())
          .isEqualTo("clactor.limits.pinned-memory");
    }
    device.allocateHost(ElementType.INT, 3L * quarter).join().close();
  }

  @Test
  default void threadsDoNotGrowWithLoad() {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    int before = threads.getThreadCount();
    threads.resetPeakThreadCount();
    DeviceBuffer<int[]> x = ints(1000);
    CompletableFuture<Event> slow = submit(kernels().spin(x, 5_000_000));
    for (int i = 0; i < 500; i++) {
      submit(Command.write(x.slice(i, 1), new int[] {i}));
      submit(Command.read(x.slice(500 + i, 1), new int[1]));
    }
    slow.join();
    assertThat(read(x.slice(0, 500))).isEqualTo(counting(0, 500));
    // Pools start their threads lazily, and are sized by the cores.
    assertThat(threads.getPeakThreadCount() - before)
        .isLessThan(16 + 4 * Runtime.getRuntime().availableProcessors());
  }
}
