package io.clactor.schedule;

import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import io.clactor.Device;
import io.clactor.DeviceState;
import io.clactor.bench.soak.Faults;
import io.clactor.bench.soak.Faults.Callbacks;
import io.clactor.bench.soak.Faults.Fault;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.command.ExecutionStatus;
import io.clactor.error.ClactorException;
import io.clactor.error.DeadlineException;
import io.clactor.error.DriverException;
import io.clactor.error.SpoiledException;
import io.clactor.internal.driver.Operation;
import io.clactor.kernel.NDRange;
import io.clactor.kernel.Program;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.Checks;
import io.clactor.testing.DeviceFixture;
import io.clactor.testing.Kernels;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Misbehaviour of the driver that the device survives. */
class DriverFaultTest extends DeviceFixture {
  private final Faults faults = new Faults().discrete();

  @Override
  protected String classSettings() {
    return "queue { completion = callbacks, watchdog-interval = 5ms }";
  }

  @Override
  protected Opened open(Config overrides) {
    return open(overrides, faults);
  }

  @AfterEach
  void everyFaultStruckAndTheDeviceSurvived() {
    faults.callbacks(Callbacks.NORMAL).release();
    assertThat(faults.disarm()).isZero();
    assertThat(device().state()).isEqualTo(DeviceState.READY);
    assertThat(device().stats().restarts()).isZero();
  }

  @ParameterizedTest
  @EnumSource(names = {"LOST", "LATE", "ON_CALLING_THREAD"})
  void commandsCompleteOnceHoweverCallbacksCome(Callbacks how) {
    faults.callbacks(how);
    DeviceBuffer<int[]> x = ints(1);
    long completed = device().stats().completed();
    int expected = 0;
    for (int i = 0; i < 10; i++) {
      submit(kernels().spin(x, 500_000));
      expected = Kernels.spun(expected, 500_000);
      assertThat(read(x)).containsExactly(expected);
    }
    assertThat(device().stats().completed() - completed).isEqualTo(20);
  }

  @Test
  void aRefusedEnqueueFailsOnlyThatCommandAndItsReaders() {
    DeviceBuffer<int[]> x = ints(8);
    DeviceBuffer<int[]> y = ints(8);
    faults.inject(Fault.REFUSE, Faults.launchOf("affine"));
    CompletableFuture<Event> before = submit(Command.fill(x, 1));
    CompletableFuture<Event> refused = submit(kernels().affine(x, 2, 0));
    submit(kernels().iota(y, 1));
    CompletableFuture<int[]> reader = device().read(x);

    DriverException failure = failure(refused, DriverException.class);
    assertThat(failure).hasMessageContainingAll("affine", "CL_INVALID_OPERATION");
    assertThat(failure.code()).isEqualTo(Faults.REFUSAL);
    assertThat(failure.mayHaveRun()).isFalse();
    assertThat(failure(reader, SpoiledException.class)).cause().isSameAs(failure);
    assertThat(before.join().bytes()).isEqualTo(32);
    assertThat(read(y)).isEqualTo(counting(1, 8));
  }

  @Test
  void aRefusalAtTheEndOfARunLeavesNoEarlierCommandWithoutAnEvent() {
    DeviceBuffer<int[]> x = ints(8);
    CompletableFuture<Void> gate = gate();
    faults.inject(Fault.REFUSE, Faults.launchOf("add"));
    submit(Command.fill(x, 1).after(gate));
    CompletableFuture<Event> earlier = submit(kernels().affine(x, 2, 0));
    CompletableFuture<Event> refused = submit(kernels().add(x.slice(0, 4), x.slice(4, 4)));
    gate.complete(null);
    failure(refused, DriverException.class);
    assertThat(earlier.join().kernel()).contains("affine");
    assertThat(read(x.slice(0, 4))).containsOnly(2);
  }

  @Test
  void aRefusedChunkFailsItsTransferAsPartlyRun() {
    int n = 1 << 20;
    DeviceBuffer<int[]> x = ints(n);
    AtomicInteger chunks = new AtomicInteger();
    faults.inject(
        Fault.REFUSE,
        operation -> operation instanceof Operation.Write && chunks.incrementAndGet() == 3);
    assertThat(
            failure(submit(Command.write(x, counting(0, n))), DriverException.class).mayHaveRun())
        .isTrue();
    failure(device().read(x.slice(0, 1)), SpoiledException.class);

    submit(Command.write(x, counting(5, n)));
    faults.inject(
        Fault.REFUSE, operation -> operation instanceof Operation.Read read && read.offset() > 0);
    failure(device().read(x), DriverException.class);
    assertThat(read(x)).isEqualTo(counting(5, n));
  }

  @Test
  void aTransferThatFailsWhileItWaitsForStagingMemoryEndsAndHoldsUpNoOther() {
    Faults own = new Faults().discrete();
    Device device = ownDevice("limits.staged-bytes = 256KiB", own);
    int n = 1 << 20;
    DeviceBuffer<int[]> x = ints(device, n);
    own.inject(Fault.REFUSE, operation -> operation instanceof Operation.Write);
    failure(device.submit(Command.write(x, new int[n])), DriverException.class);
    device.submit(Command.write(x, counting(5, n)));
    assertThat(device.read(x).join()).isEqualTo(counting(5, n));
  }

  @Test
  void aRefusedZeroFillNeverShowsOldData() {
    try (DeviceBuffer<int[]> secret = device().allocate(ElementType.INT, 100)) {
      submit(Command.fill(secret, 0x5ec2e7)).join();
    }
    Checks.assertIdle(device());
    DeviceBuffer<int[]> x = ints(100);
    faults.inject(Fault.REFUSE, operation -> operation instanceof Operation.Fill);
    failure(device().read(x), ClactorException.class);
    submit(Command.clearMark(x));
    assertThat(read(x)).containsOnly(0);
  }

  @Test
  void aRefusedOverwriteOfANewBufferNeverShowsOldData() {
    try (DeviceBuffer<int[]> secret = device().allocate(ElementType.INT, 100)) {
      submit(Command.fill(secret, 0x5ec2e7)).join();
    }
    Checks.assertIdle(device());
    DeviceBuffer<int[]> x = ints(100);
    faults.inject(Fault.REFUSE, operation -> operation instanceof Operation.Write);
    failure(submit(Command.write(x, counting(1, 100))), DriverException.class);
    submit(Command.clearMark(x));
    assertThat(read(x)).containsOnly(0);
  }

  @Test
  void anAllocationThatFailsAtFirstUseIsTriedAgainWithThePoolTrimmed() {
    try (DeviceBuffer<int[]> pooled = device().allocate(ElementType.INT, 100_000)) {
      submit(Command.fill(pooled, 1)).join();
    }
    eventually(() -> assertThat(device().stats().pooledBytes()).isPositive());
    DeviceBuffer<int[]> x = ints(30_000);
    faults.inject(Fault.FAIL_ALLOCATION, Faults.ANY);
    submit(kernels().affine(x, 1, 4));
    assertThat(read(x)).containsOnly(4);
    assertThat(device().stats().pooledBytes()).isZero();
  }

  @Test
  void anAllocationThatKeepsFailingFailsTheCommandByName() {
    DeviceBuffer<int[]> x = ints(8);
    faults.inject(Fault.FAIL_ALLOCATION, Faults.ANY);
    faults.inject(Fault.FAIL_ALLOCATION, Faults.ANY);
    DriverException failure = failure(submit(Command.fill(x, 1)), DriverException.class);
    assertThat(failure).hasMessageContaining("CL_MEM_OBJECT_ALLOCATION_FAILURE");
    failure(device().read(x), SpoiledException.class);
    submit(Command.fill(x, 2));
    assertThat(read(x)).containsOnly(2);
  }

  @Test
  void aDispatchedCommandCanNeitherBeCancelledNorExpire() {
    DeviceBuffer<int[]> x = ints(8);
    submit(Command.fill(x, 0)).join();
    faults.hold();
    Duration deadline = Duration.ofMillis(50);
    CompletableFuture<Event> fill;
    do { // On a busy machine it may expire before it starts.
      deadline = deadline.multipliedBy(2);
      fill = submit(Command.fill(x, 1).withDeadline(deadline));
    } while (!starts(fill));
    CompletableFuture<Event> clock = submit(Command.marker().after(gate(), deadline));
    assertThat(fill.cancel(true)).isFalse();
    failure(clock, DeadlineException.class);
    assertThat(fill).isNotDone();
    faults.release();
    assertThat(read(x)).containsOnly(1);
  }

  /** Waits until a command runs or fails, and says whether it runs. */
  private boolean starts(CompletableFuture<Event> command) {
    eventually(
        () ->
            assertThat(device().status(command).join())
                .isIn(ExecutionStatus.RUNNING, ExecutionStatus.FAILED));
    return device().status(command).join() == ExecutionStatus.RUNNING;
  }

  @Test
  void aRunOfCommandsSharesCallbacks() {
    DeviceBuffer<int[]> x = ints(8);
    int before = faults.callbacksAsked();
    device().submitAll(Collections.nCopies(1000, kernels().affine(x, 1, 1))).join();
    assertThat(faults.callbacksAsked() - before).isBetween(1, 500);
    assertThat(read(x)).containsOnly(1000);
  }

  @Test
  void manyCallersShareOneBuild() {
    kernels();
    int before = faults.builds();
    List<CompletableFuture<Program>> builds =
        Stream.generate(
                () -> device().build("kernel void k(global int* x) { x[0] = N; }", "-DN=16"))
            .limit(10)
            .toList();
    assertThat(builds.get(0).cancel(true) || builds.get(0).isDone()).isTrue();
    DeviceBuffer<int[]> x = ints(1);
    submit(Command.launch(builds.get(9).join().kernel("k"), NDRange.of(1), x));
    assertThat(read(x)).containsExactly(16);
    assertThat(faults.builds() - before).isEqualTo(1);
  }
}
