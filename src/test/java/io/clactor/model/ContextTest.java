package io.clactor.model;

import static io.clactor.memory.ElementType.BYTE;
import static io.clactor.memory.ElementType.INT;
import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.DeviceListener;
import io.clactor.bench.soak.Faults;
import io.clactor.command.Command;
import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.error.NoDeviceException;
import io.clactor.error.SpoiledException;
import io.clactor.internal.driver.Connector;
import io.clactor.internal.driver.jocl.OpenCl;
import io.clactor.internal.runtime.Bootstrap;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.DeviceImage;
import io.clactor.memory.HostBuffer;
import io.clactor.memory.HostData;
import io.clactor.memory.MapMode;
import io.clactor.memory.Rect;
import io.clactor.platform.DeviceInfo;
import io.clactor.platform.DeviceType;
import io.clactor.testing.ChildJvm;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ContextTest extends ModelFixture {
  private Clactor pair;
  private Device first;
  private Device second;

  /** Two connections to the preferred device, each with a native context of its own. */
  @BeforeAll
  void openTwoDevices() {
    DeviceInfo info = device().info();
    Connector connector =
        OpenCl.connectors().stream().filter(c -> c.info().equals(info)).findFirst().orElseThrow();
    pair =
        new Bootstrap()
            .connectors(List.of(connector, new Faults().discrete().wrap(connector)))
            .start();
    first = pair.devices().get(0);
    second = pair.devices().get(1);
  }

  @BeforeEach
  void checkBothAfterwards() {
    adopt(new Opened(first, () -> {}));
    adopt(new Opened(second, () -> {}));
  }

  @AfterAll
  void closeTwoDevices() {
    pair.close();
  }

  @Test
  void isMadeFromAListOfDevices() {
    DeviceInfo info = device().info();
    try (Clactor clactor = Clactor.builder().devices(List.of(info)).start()) {
      assertThat(clactor.deviceInfos()).containsExactly(info);
      assertThat(clactor.devices()).containsExactly(clactor.device());
      assertThat(clactor.device().queue().context().deviceInfos()).containsExactly(info);
    }
  }

  @Test
  void isMadeFromAType() {
    DeviceType type = device().info().type();
    List<DeviceInfo> ofType =
        Clactor.platforms().stream().flatMap(p -> p.devices(type).stream()).toList();
    try (Clactor clactor = Clactor.builder().devices(type).start()) {
      assertThat(clactor.deviceInfos()).isEqualTo(ofType);
      assertThat(clactor.devices(type)).isEqualTo(clactor.devices());
      assertThat(clactor.devices(DeviceType.CUSTOM)).isEmpty();
    }
  }

  @Test
  void aTypeWithNoDeviceIsAnErrorThatListsThoseThatExist() {
    assertThatThrownBy(() -> Clactor.builder().devices(DeviceType.CUSTOM).start())
        .isInstanceOf(NoDeviceException.class)
        .hasMessageContaining(device().info().name());
  }

  @Test
  void listenersHearTheDriversMessages() {
    Faults faults = new Faults();
    Device device = ownDevice("", faults);
    CompletableFuture<String> heard = new CompletableFuture<>();
    device.addListener(
        new DeviceListener() {
          @Override
          public void driverMessage(String message) {
            heard.complete(message);
          }
        });
    device.read(ints(device, 1)).join();
    faults.events().message("running low on memory");
    assertThat(heard.join()).isEqualTo("running low on memory");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 64 * KIB, 64 * KIB + 1, 9 * MIB + 3})
  void copiesBetweenDevicesWhicheverIsAsked(int size) {
    for (Device asked : List.of(first, second)) {
      byte[] data = noise(size + 5, size);
      DeviceBuffer<byte[]> from = closeLater(first.copyOf(BYTE, data));
      DeviceBuffer<byte[]> to = closeLater(second.allocate(BYTE, size + 9));
      CompletableFuture<Event> copy =
          asked.submit(Command.copy(from.slice(5, size), to.slice(2, size)));
      byte[] expected = new byte[size + 9];
      System.arraycopy(data, 5, expected, 2, size);
      assertSameBytes(second.read(to).join(), expected, "the copy");
      assertThat(copy.join().type()).isEqualTo(CommandType.COPY_BUFFER);
      assertThat(copy.join().bytes()).isEqualTo(size);
    }
  }

  @Test
  void aCopyBetweenDevicesIsOrderedOnBoth() {
    DeviceBuffer<int[]> from = ints(first, 100);
    DeviceBuffer<int[]> to = ints(second, 100);
    CompletableFuture<Void> sourceGate = gate();
    CompletableFuture<Void> targetGate = gate();
    int[] before = new int[100];

    first.submit(Command.write(from, counting(1, 100)).after(sourceGate));
    second.submit(Command.fill(to, 7).after(targetGate));
    second.submit(Command.read(to, before));
    first.submit(Command.copy(from, to));
    first.submit(Command.fill(from, -1));
    second.submit(kernels().affine(to, 1, 10));
    CompletableFuture<int[]> after = second.read(to);
    sourceGate.complete(null);
    assertThat(after).isNotDone();
    targetGate.complete(null);

    assertThat(after.join()).isEqualTo(counting(11, 100));
    assertThat(before).containsOnly(7);
    assertThat(first.read(from).join()).containsOnly(-1);
  }

  @Test
  void copiesInBothDirectionsFromTwoThreadsDoNotDeadlock() {
    DeviceBuffer<int[]> left = closeLater(first.copyOf(INT, counting(0, 64)));
    DeviceBuffer<int[]> right = closeLater(second.copyOf(INT, counting(0, 64)));
    CompletableFuture<Void> other =
        CompletableFuture.runAsync(
            () -> IntStream.range(0, 100).forEach(i -> second.submit(Command.copy(right, left))));
    IntStream.range(0, 100).forEach(i -> first.submit(Command.copy(left, right)));
    other.join();
    assertThat(first.read(left).join()).isEqualTo(counting(0, 64));
    assertThat(second.read(right).join()).isEqualTo(counting(0, 64));
  }

  @Test
  void aFailureCrossesWithTheCopy() {
    DeviceBuffer<int[]> from = ints(first, 4);
    DeviceBuffer<int[]> to = ints(second, 4);
    first.submit(
        Command.fill(from, 1).after(CompletableFuture.failedFuture(new IOException("no input"))));
    first.submit(Command.copy(from, to));
    assertThat(failure(second.read(to), SpoiledException.class))
        .hasStackTraceContaining("no input");
  }

  @Test
  void aCopyFromAnotherContextIsRefusedAndSpoilsItsTarget() {
    DeviceBuffer<int[]> to = ints(second, 2);
    assertRefused(() -> second.submit(Command.copy(intsOf(1, 2), to)), "same open Clactor");
    failure(second.read(to), SpoiledException.class);
  }

  @Test
  void aCancelledCopyLeavesBothDevicesFree() {
    DeviceBuffer<int[]> from = closeLater(first.copyOf(INT, counting(1, 4)));
    DeviceBuffer<int[]> to = ints(second, 4);
    assertThat(first.submit(Command.copy(from, to).after(gate())).cancel(false)).isTrue();
    failure(second.read(to), SpoiledException.class);
    second.submit(Command.copy(from, to));
    assertThat(second.read(to).join()).containsExactly(1, 2, 3, 4);
  }

  @Test
  void copiesBoxesAndImagesBetweenDevices() {
    byte[] data = noise(64, 1);
    DeviceBuffer<byte[]> from = closeLater(first.copyOf(BYTE, data));
    DeviceBuffer<byte[]> to = closeLater(second.copyOf(BYTE, new byte[] {9, 9, 9, 9, 9, 9}));
    Rect box = Rect.of(2, 2, 1);
    second.submit(Command.copy(from, box.at(1, 1, 0, 8, 0), to, box.at(0, 0, 0, 3, 0)));
    assertThat(second.read(to).join()).containsExactly(data[9], data[10], 9, data[17], data[18], 9);

    DeviceImage image = closeLater(second.allocateImage(ImageTest.BYTES, 4, 4));
    byte[] pixels = new byte[64];
    first.submit(Command.copy(from, image));
    second.submit(Command.copy(image, HostData.of(pixels))).join();
    assertThat(pixels).isEqualTo(data);
  }

  @Test
  void aPinnedBufferServesAnotherDevice() {
    HostBuffer<int[]> host = closeLater(first.allocateHost(INT, 4).join());
    DeviceBuffer<int[]> buffer = ints(second, 4);
    host.put(counting(1, 4));
    second.submit(Command.copy(host, buffer));
    second.submit(kernels().affine(buffer, 2, 0));
    second.submit(Command.copy(buffer, host)).join();
    assertThat(host.get(new int[4])).containsExactly(2, 4, 6, 8);
  }

  @Test
  void aBufferOfAnotherDeviceIsRefusedAndUntouched() {
    DeviceBuffer<int[]> foreign = closeLater(first.copyOf(INT, counting(1, 4)));
    String name = first.info().name();
    assertRefused(() -> second.submit(kernels().affine(foreign, 0, 0)), name);
    assertRefused(() -> second.submit(Command.fill(foreign, 0)), name);
    assertRefused(() -> second.submit(Command.host(buffers -> {}, foreign)), name);
    assertRefused(() -> second.submit(Command.lend(handles -> {}, foreign)), name);
    assertRefused(() -> second.map(foreign, MapMode.WRITE), name);
    first.submit(Command.clearMark(foreign));
    assertThat(first.read(foreign).join()).containsExactly(1, 2, 3, 4);
  }

  @Test
  @Tag("pocl")
  void copiesBetweenTwoDevicesOfOnePlatform() throws Exception {
    String driver =
        Clactor.platforms().stream().anyMatch(p -> p.version().matches(".*PoCL [1-3]\\..*"))
            ? "pthread"
            : "cpu";
    ChildJvm.Result result =
        ChildJvm.of(TwoDevices.class).env("POCL_DEVICES", driver + " " + driver).run();
    assertThat(result.output()).contains("2 devices, read [1, 2, 3]");
    assertThat(result.exitCode()).isZero();
  }

  static final class TwoDevices {
    public static void main(String[] args) {
      try (Clactor clactor = Clactor.builder().devices(DeviceType.CPU).start();
          DeviceBuffer<int[]> from = clactor.devices().get(0).copyOf(INT, new int[] {1, 2, 3});
          DeviceBuffer<int[]> to = clactor.devices().get(1).allocate(INT, 3)) {
        clactor.devices().get(0).submit(Command.copy(from, to));
        int[] copy = clactor.devices().get(1).read(to).join();
        System.out.println(
            Set.copyOf(clactor.deviceInfos()).size() + " devices, read " + Arrays.toString(copy));
      }
    }
  }
}
