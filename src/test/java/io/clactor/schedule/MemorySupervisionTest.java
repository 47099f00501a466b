package io.clactor.schedule;

import static io.clactor.testing.Checks.afterCollection;
import static io.clactor.testing.Checks.assertIdle;
import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Device;
import io.clactor.DeviceListener;
import io.clactor.Scope;
import io.clactor.ScopeOptions;
import io.clactor.Submitter;
import io.clactor.command.Command;
import io.clactor.command.DeviceStats;
import io.clactor.command.Event;
import io.clactor.command.Priority;
import io.clactor.error.SpoiledException;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.DeviceFixture;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Leak reports, pools and the budget. */
class MemorySupervisionTest extends DeviceFixture {
  private static final int MIB = 1 << 20;

  @Override
  protected String classSettings() {
    return "limits { device-memory = 8MiB, spoiled-ranges = 4 }, memory.pool-size = 2MiB";
  }

  private record Leak(String buffer, Throwable site) {}

  private List<Leak> leaksOf(Device device) {
    List<Leak> leaks = new CopyOnWriteArrayList<>();
    DeviceListener listener =
        new DeviceListener() {
          @Override
          public void leaked(String buffer, Throwable site) {
            leaks.add(new Leak(buffer, site));
          }
        };
    device.addListener(listener);
    closeLater(() -> device.removeListener(listener));
    return leaks;
  }

  private static void forgetABuffer(Submitter submitter) {
    submitter.submit(Command.fill(submitter.allocate(ElementType.INT, 1234), 1)).join();
  }

  private static void use(Device device, long bytes) {
    try (DeviceBuffer<byte[]> buffer = device.allocate(ElementType.BYTE, bytes)) {
      device.submit(Command.fill(buffer, (byte) 1)).join();
    }
    assertIdle(device);
  }

  @Test
  void aForgottenHandleIsFreedAndReportedWithItsSite() {
    List<Leak> leaks = leaksOf(device());
    long before = device().stats().leaks();
    device().allocate(ElementType.INT, 1).close();
    forgetABuffer(device());
    afterCollection(() -> assertThat(leaks).hasSize(1));
    assertThat(leaks.get(0).buffer()).contains("4936 bytes");
    assertThat(leaks.get(0).site().getStackTrace())
        .extracting(StackTraceElement::getMethodName)
        .contains("forgetABuffer");
    assertThat(device().stats().leaks() - before).isEqualTo(1);
  }

  @Test
  void aForgottenScopeGivesBackItsBuffersAndItsReservation() {
    ScopeOptions all = ScopeOptions.defaults().withReservation(0, 8 * MIB);
    Device device = ownDevice("");
    forgetABuffer(device.scope(all));
    afterCollection(() -> assertThat(device.stats().liveBuffers()).isZero());
    CompletableFuture<Event> next = device.request(all, scope -> scope.submit(Command.marker()));
    afterCollection(() -> assertThat(next).isCompleted());
  }

  @Test
  void aViewOrACommandOrAScopeKeepsAHandleFromLeaking() {
    List<Leak> leaks = leaksOf(device());
    Scope scope = closeLater(device().scope());
    forgetABuffer(scope);
    DeviceBuffer<int[]> view = device().copyOf(ElementType.INT, counting(0, 8)).slice(2, 2);
    int[] seen = new int[2];
    Command read = Command.read(device().copyOf(ElementType.INT, counting(5, 2)), seen);

    forgetABuffer(device());
    afterCollection(() -> assertThat(leaks).isNotEmpty());
    assertThat(read(view)).containsExactly(2, 3);
    submit(read).join();
    assertThat(seen).containsExactly(5, 6);

    view = null;
    read = null;
    afterCollection(() -> assertThat(leaks).hasSize(3));
  }

  @Test
  void withoutSitesALeakReportNamesTheSettingAndIdleBlocksAreFreed() {
    Device device = ownDevice("memory { record-allocation-sites = off, pool-idle-time = 20ms }");
    List<Leak> leaks = leaksOf(device);
    forgetABuffer(device);
    afterCollection(() -> assertThat(leaks).hasSize(1));
    assertThat(leaks.get(0).site()).hasMessageContaining("clactor.memory.record-allocation-sites");
    eventually(() -> assertThat(device.stats().deviceBytes()).isZero());
  }

  @Test
  void aClosedBuffersMemoryServesTheNext() {
    use(device(), 50_000);
    DeviceStats before = device().stats();
    for (int i = 0; i < 10; i++) {
      use(device(), 50_000);
    }
    assertThat(device().stats().poolHits() - before.poolHits()).isEqualTo(10);
    assertThat(device().stats().poolMisses()).isEqualTo(before.poolMisses());
  }

  @Test
  void thePoolKeepsToItsSizeAndGivesWayToTheBudget() {
    for (int bytes = MIB / 4; bytes <= 2 * MIB; bytes += MIB / 4) {
      use(device(), bytes);
      assertThat(device().stats().pooledBytes()).isBetween(1L, 2L * MIB);
    }
    try (DeviceBuffer<byte[]> all = device().allocate(ElementType.BYTE, 8 * MIB)) {
      submit(Command.fill(all, (byte) 1)).join();
      assertThat(device().stats().deviceBytes()).isEqualTo(8 * MIB);
    }
  }

  @Test
  void buffersThatFitTheBudgetCanBeUsedTogetherWhateverTheirSizes() {
    DeviceBuffer<int[]> x = ints(MIB + 1);
    DeviceBuffer<int[]> y = ints(MIB - 1);
    submit(Command.fill(x, 1));
    submit(Command.copy(x.slice(1, MIB - 1), y));
    assertThat(read(y.slice(MIB - 2, 1))).containsExactly(1);
  }

  @Test
  void aLaterCommandDoesNotTakeTheMemoryThatAnEarlierOneNeeds() {
    CompletableFuture<Void> gate = gate();
    DeviceBuffer<int[]> total = ints(1);
    List<CompletableFuture<Event>> copies = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      // The fill could start at once, but its buffer is freed only after the copies before it.
      try (DeviceBuffer<int[]> x = device().allocate(ElementType.INT, 5 * MIB / 4)) {
        submit(
            i == 0
                ? Command.fill(x, i).after(gate)
                : Command.fill(x, i).withPriority(Priority.HIGH));
        copies.add(submit(Command.copy(x.slice(0, 1), total)));
      }
    }
    device().status(copies.get(3)).join();
    gate.complete(null);
    assertThat(read(total)).containsExactly(3);
  }

  @Test
  void aLoopThatClosesWhatItOpensNeverFailsWhenItsBuffersOverlapInTime() {
    DeviceBuffer<int[]> previous = ints(3 * MIB / 4);
    submit(Command.fill(previous, 9));
    for (int i = 0; i < 12; i++) {
      DeviceBuffer<int[]> next = ints(3 * MIB / 4);
      submit(Command.fill(next, 0));
      submit(Command.copy(previous, next));
      previous.close();
      previous = next;
    }
    assertThat(read(previous.slice(0, 1))).containsExactly(9);
  }

  @Test
  void pastTheCapSpoiledRangesMergeAndNoneIsForgotten() {
    DeviceBuffer<int[]> x = ints(1000);
    for (int i = 0; i < 20; i++) {
      submit(Command.fill(x.slice(2L * i, 1), 1).after(gate())).cancel(false);
    }
    for (int i = 0; i < 20; i++) {
      failure(device().read(x.slice(2L * i, 1)), SpoiledException.class);
    }
    long cleanGaps =
        IntStream.range(0, 19)
            .filter(i -> device().read(x.slice(2 * i + 1, 1)).handle((data, e) -> e == null).join())
            .count();
    assertThat(cleanGaps).isLessThan(4);
    assertThat(read(x.slice(39, 961))).containsOnly(0);
  }
}
