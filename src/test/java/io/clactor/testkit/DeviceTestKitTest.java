package io.clactor.testkit;

import static io.clactor.testing.Checks.afterCollection;
import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static io.clactor.testing.Checks.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.clactor.Device;
import io.clactor.DeviceListener;
import io.clactor.DeviceState;
import io.clactor.Scope;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.error.BuildException;
import io.clactor.error.DeviceLostException;
import io.clactor.error.DriverException;
import io.clactor.error.OverloadedException;
import io.clactor.error.SpoiledException;
import io.clactor.kernel.Arg;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.memory.HostData;
import io.clactor.memory.Rect;
import io.clactor.testing.Kernels;
import java.nio.IntBuffer;
import java.nio.ReadOnlyBufferException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class DeviceTestKitTest {
  private static final DeviceTestKit.Builder KIT =
      DeviceTestKit.builder()
          .withKernel(
              "affine",
              call -> {
                IntBuffer x = call.ints("x");
                int a = call.intValue("a");
                int b = call.intValue("b");
                IntStream.range(0, call.intValue("n")).forEach(i -> x.put(i, x.get(i) * a + b));
              })
          .withKernel("add", call -> call.ints("from").put(0, 1));

  @RegisterExtension static final ClactorExtension CLACTOR = ClactorExtension.testDevice(KIT);

  private Scope scope;
  private Kernels kernels;

  @BeforeEach
  void open(Device device) {
    scope = device.scope();
    kernels = new Kernels(device);
  }

  @AfterEach
  void close() {
    scope.close();
  }

  private DeviceBuffer<int[]> ints(long length) {
    return scope.allocate(ElementType.INT, length);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 1000, 3_000_000})
  void movesDataAndRunsKernelsInOrder(int n) {
    DeviceBuffer<int[]> x = ints(n);
    DeviceBuffer<int[]> y = ints(n);
    scope.submit(Command.write(x, counting(0, n)));
    scope.submit(kernels.affine(x, -1, 0));
    scope.submit(kernels.affine(x, -1, 7));
    scope.submit(Command.copy(x, y));
    assertThat(Arrays.mismatch(scope.read(y).join(), counting(7, n))).isEqualTo(-1);
  }

  @Test
  void slicesFillsAndBoxesWork() {
    DeviceBuffer<int[]> x = ints(9);
    scope.submit(Command.fill(x.slice(1, 7), 2));
    scope.submit(kernels.affine(x.slice(3, 2), 2, 1));
    assertThat(scope.read(x).join()).containsExactly(0, 2, 2, 5, 5, 2, 2, 2, 0);
    Rect packed = Rect.of(8, 2, 1);
    scope.submit(
        Command.copy(HostData.of(new int[] {6, 7, 8, 9}), packed, x, packed.at(4, 1, 0, 12, 0)));
    assertThat(scope.read(x).join()).containsExactly(0, 2, 2, 5, 6, 7, 2, 8, 9);
    int[] corner = new int[4];
    scope.submit(Command.copy(x, packed.at(0, 0, 0, 12, 0), HostData.of(corner), packed)).join();
    assertThat(corner).containsExactly(0, 2, 5, 6);
  }

  @Test
  void checksArgumentsAgainstTheSource() {
    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                Command.launch(
                    kernels.named("affine"),
                    NDRange.of(1),
                    scope.allocate(ElementType.FLOAT, 1),
                    1,
                    1,
                    1))
        .withMessageContainingAll("affine", "x", "float");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.launch(kernels.named("affine"), NDRange.of(1), ints(1)));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> kernels.named("afine"))
        .withMessageContaining("affine");
  }

  @Test
  void aKernelWithNoJavaCodeSaysSo() {
    assertThat(failure(scope.submit(kernels.iota(ints(1), 0)), DriverException.class))
        .hasMessageContainingAll("iota", "withKernel");
  }

  @Test
  void launchesCompleteInTheOrderThatTheTestChooses(DeviceTestKit kit) {
    kit.holdLaunches();
    DeviceBuffer<int[]> x = ints(1);
    CompletableFuture<Event> first = scope.submit(kernels.affine(x, 1, 1));
    HeldLaunch heldFirst = kit.awaitLaunch();
    CompletableFuture<Event> dependent = scope.submit(kernels.affine(x, 10, 0));
    CompletableFuture<Event> independent = scope.submit(kernels.affine(ints(64), 1, 1));

    HeldLaunch heldIndependent = kit.awaitLaunch();
    assertThat(heldIndependent.kernel()).isEqualTo("affine");
    assertThat(heldIndependent.range().globalSize(0)).isEqualTo(64);
    heldIndependent.complete();
    independent.join();
    assertThat(first).isNotDone();
    assertThat(first.cancel(false)).isFalse();
    heldFirst.complete();
    heldFirst.complete();
    first.join();
    assertThat(dependent).isNotDone();
    kit.resumeLaunches();
    assertThat(scope.read(x).join()).containsExactly(10);
  }

  @Test
  void anInjectedFailureSpoilsOnlyItsOutput(DeviceTestKit kit) {
    DeviceBuffer<int[]> x = ints(1);
    kit.failNextLaunch("affine");
    scope.submit(kernels.affine(x, 1, 1));
    assertThat(failure(scope.read(x), SpoiledException.class))
        .hasCauseInstanceOf(DriverException.class);
    kit.failNextTransfer();
    failure(scope.submit(Command.write(x, new int[] {3})), DriverException.class);
    scope.submit(Command.write(x, new int[] {4}));
    scope.submit(kernels.affine(x, 1, 1));
    assertThat(scope.read(x).join()).containsExactly(5);
  }

  @Test
  void losingTheDeviceFailsWhatIsOnIt(DeviceTestKit kit) {
    kit.holdLaunches();
    DeviceBuffer<int[]> x = ints(1);
    CompletableFuture<Event> running = scope.submit(kernels.affine(x, 1, 1));
    kit.awaitLaunch();
    kit.loseDevice();
    assertThat(failure(running, DeviceLostException.class).suspectKernels())
        .containsExactly("affine");
    eventually(() -> assertThat(kit.device().state()).isEqualTo(DeviceState.LOST));
    assertThat(x.isOpen()).isFalse();
  }

  @Test
  void aDeviceCanBeLostBeforeItsFirstUse() {
    try (DeviceTestKit kit = KIT.start()) {
      kit.loseDevice();
      eventually(() -> assertThat(kit.device().state()).isEqualTo(DeviceState.LOST));
    }
  }

  @Test
  void aDeviceWithRecoveryComesBack() {
    try (DeviceTestKit kit = KIT.withRecovery().start()) {
      Semaphore recoveries = new Semaphore(0);
      kit.device()
          .addListener(
              new DeviceListener() {
                @Override
                public void recovered() {
                  recoveries.release();
                }
              });
      for (int round = 0; round < 2; round++) {
        try (DeviceBuffer<int[]> x = kit.device().allocate(ElementType.INT, 1)) {
          kit.device().submit(kernels.affine(x, 1, 3));
          assertThat(kit.device().read(x).join()).containsExactly(3);
        }
        kit.loseDevice();
        recoveries.acquireUninterruptibly();
      }
    }
  }

  @Test
  void writingAConstBufferIsAFault() {
    DeviceLostException lost =
        failure(scope.submit(kernels.add(ints(1), ints(1))), DeviceLostException.class);
    assertThat(lost)
        .hasRootCauseInstanceOf(ReadOnlyBufferException.class)
        .hasMessageContaining("kernel add");
  }

  @Test
  void aKernelSeesValuesMacrosAndOffsetsAndIsToldOfItsMistakes() {
    List<Object> seen = new CopyOnWriteArrayList<>();
    JavaKernel body =
        call -> {
          seen.addAll(
              List.of(
                  call.macro("N"),
                  call.longValue("big"),
                  call.doubleValue("d"),
                  call.floats("v").get(1),
                  call.isNull("none")));
          call.forEach(seen::add);
          assertThatThrownBy(() -> call.ints("d")).hasMessageContaining("holds double, not int");
          assertThatThrownBy(() -> call.ints("nope"))
              .hasMessageContaining("only [big, d, v, none, tile]");
          assertThatThrownBy(() -> call.intValue("none"))
              .hasMessageContaining("not passed by value");
          assertThatThrownBy(() -> call.shorts("tile")).hasMessageContaining("local memory");
          assertThatThrownBy(() -> call.macro("M")).hasMessageContaining("no macro M");
        };
    try (DeviceTestKit kit =
        DeviceTestKit.builder()
            .withKernel(
                "made", "long big, double d, float2 v, global int *none, local short *tile", body)
            .start()) {
      Kernel made = kit.device().build("DEFINE_KERNEL(made)", "-DN=16").join().kernel("made");
      kit.device()
          .submit(
              Command.launch(
                  made,
                  NDRange.of(2).offset(5),
                  1L << 40,
                  0.5,
                  new float[] {1, 2},
                  null,
                  Arg.local(8)))
          .join();
    }
    assertThat(seen).containsExactly("16", 1L << 40, 0.5, 2f, true, 5, 6);
  }

  @Test
  void anUnreadableSignatureFailsTheBuild(Device device) {
    assertThat(failure(device.build("kernel void k(float *x) {}"), BuildException.class))
        .hasMessageContainingAll("pointer x of kernel k", "withKernel");
  }

  @Test
  void limitsApply() {
    try (DeviceTestKit kit = KIT.withConfig(settings("limits.device-memory = 1KiB")).start()) {
      assertThatThrownBy(() -> kit.device().allocate(ElementType.INT, 1024))
          .isInstanceOf(OverloadedException.class);
    }
  }

  @Test
  void leaksAreFoundOpenOrCollected() {
    try (DeviceTestKit kit = KIT.start()) {
      DeviceBuffer<int[]> open = kit.device().allocate(ElementType.INT, 4);
      assertThatThrownBy(() -> Leaks.assertNone(kit.device(), 0, Duration.ZERO))
          .hasMessageContaining("live buffers: 1");
      Leaks.assertNone(kit.device(), 1, Duration.ZERO);
      open.close();
      kit.assertNoLeaks();
      kit.device().allocate(ElementType.INT, 4);
      afterCollection(() -> assertThat(kit.device().stats().leaks()).isEqualTo(1));
      assertThatThrownBy(kit::assertNoLeaks).hasMessageContaining("unreachable while open: 1");
    }
  }
}
