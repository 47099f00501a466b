package io.clactor.schedule;

import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.DeviceState;
import io.clactor.bench.soak.Faults;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.error.DeviceLostException;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.Checks;
import io.clactor.testing.Kernels;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * A driver call that does not return. That takes seconds to notice, so both devices wait at once.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class StuckActorTest {
  /** A device whose actor stays inside a launch until {@link #returns} completes. */
  private static final class Stuck {
    final CompletableFuture<Void> returns = new CompletableFuture<>();
    final Clactor clactor;
    final Device device;
    final DeviceBuffer<int[]> buffer;
    final CompletableFuture<Event> launch;

    Stuck(Faults faults) {
      clactor = faults.start(Checks.settings("queue.time-limit = 2s, restart.wait = 2s"));
      device = clactor.device();
      eventually(() -> assertThat(device.state()).isEqualTo(DeviceState.READY));
      buffer = device.allocate(ElementType.INT, 1);
      Kernels kernels = new Kernels(device);
      faults.observe(
          operation -> {
            if (Faults.LAUNCH.test(operation)) {
              returns.join();
            }
          });
      launch = device.submit(kernels.iota(buffer, 0));
    }

    void awaitLoss() {
      DeviceLostException loss = failure(launch, DeviceLostException.class);
      assertThat(loss).hasMessageContaining("a driver call did not return");
      assertThat(loss.suspectKernels()).containsExactly("iota");
      assertThat(loss.mayHaveRun()).isTrue();
    }

    void close() {
      returns.complete(null);
      buffer.close();
      clactor.close();
    }
  }

  private Stuck local;
  private Stuck reopening;

  @BeforeAll
  void stick() {
    local = new Stuck(new Faults());
    reopening = new Stuck(new Faults().reopening());
  }

  @AfterAll
  void close() {
    local.close();
    reopening.close();
  }

  @Test
  void aLocalDeviceIsLostWithItsBuffers() {
    local.awaitLoss();
    assertThat(local.device.state()).isEqualTo(DeviceState.LOST);
    assertThat(local.buffer.isOpen()).isFalse();
    failure(local.device.submit(Command.marker()), DeviceLostException.class);
  }

  @Test
  void laterWorkWaitsOnlySoLongForADeviceThatMayComeBack() {
    Device device = reopening.device;
    reopening.awaitLoss();
    for (int i = 0; i < 2; i++) {
      assertThat(failure(device.submit(Command.marker()), DeviceLostException.class).mayHaveRun())
          .isFalse();
    }
    failure(device.build("kernel void k() {}"), DeviceLostException.class);
    assertThat(device.state()).isEqualTo(DeviceState.RESTARTING);

    reopening.returns.complete(null);
    eventually(() -> assertThat(device.state()).isEqualTo(DeviceState.READY));
    assertThat(reopening.buffer.isOpen()).isFalse();
    try (DeviceBuffer<int[]> x = device.allocate(ElementType.INT, 1)) {
      assertThat(device.read(x).join()).containsExactly(0);
    }
  }
}
