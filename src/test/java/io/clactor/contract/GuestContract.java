package io.clactor.contract;

import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.clactor.Device;
import io.clactor.DeviceState;
import io.clactor.ScopeOptions;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.error.ClactorException;
import io.clactor.error.ClosedException;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.Fixture;
import io.clactor.testing.Kernels;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Closing refuses new work, drains for a bounded time and fails the rest. */
public interface GuestContract extends Fixture {
  @Test
  default void closingRefusesNewWorkAndDrainsTheOld() {
    Opened opened = openOwn("shutdown-timeout = 60s");
    Device device = opened.device();
    DeviceBuffer<int[]> x = ints(device, 100);
    assertThat(device.read(x).join()).containsOnly(0);
    CompletableFuture<Void> gate = gate();
    device.submit(Command.fill(x, 7).after(gate));
    CompletableFuture<int[]> result = device.read(x);

    CompletableFuture<Void> closed =
        CompletableFuture.runAsync(opened.closer(), task -> new Thread(task).start());
    eventually(() -> assertThat(device.state()).isEqualTo(DeviceState.CLOSING));
    assertThat(failure(device.submit(Command.fill(x, 8)), ClosedException.class).mayHaveRun())
        .isFalse();
    assertThatThrownBy(() -> device.allocate(ElementType.INT, 1))
        .isInstanceOf(ClosedException.class);
    assertThat(closed).isNotDone();

    gate.complete(null);
    closed.join();
    assertThat(result.join()).containsOnly(7);
    assertThat(device.state()).isEqualTo(DeviceState.CLOSED);
    assertThat(x.isOpen()).isFalse();
    failure(device.read(x), ClosedException.class);
    failure(device.build(Kernels.SOURCE), ClosedException.class);
    failure(device.allocateHost(ElementType.INT, 1), ClosedException.class);
    failure(
        device.request(ScopeOptions.defaults(), scope -> scope.submit(Command.marker())),
        ClosedException.class);
  }

  @Test
  default void closingFailsWhatDoesNotDrainInTime() {
    Opened opened = openOwn("shutdown-timeout = 20ms");
    Device device = opened.device();
    DeviceBuffer<int[]> x = ints(device, 100);
    assertThat(device.read(x).join()).containsOnly(0);
    CompletableFuture<Event> held =
        device.submit(Command.fill(x, 7).after(new CompletableFuture<>()));
    CompletableFuture<int[]> behind = device.read(x);

    opened.closer().run();
    assertThat(held).isDone();
    assertThat(behind).isDone();
    assertThat(failure(held, ClosedException.class).mayHaveRun()).isFalse();
    assertThat(failure(behind, ClactorException.class).mayHaveRun()).isFalse();
  }
}
