package io.clactor.actor;

import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.DeviceState;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.error.ClosedException;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.DeviceFixture;
import io.clactor.testing.Kernels;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.Done;
import org.apache.pekko.actor.CoordinatedShutdown;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.junit.jupiter.api.Test;

/** Clactor as a guest in an application's actor system. */
class HostSystemTest extends DeviceFixture {
  private ActorSystem<Void> system(String settings) {
    ActorSystem<Void> system =
        ActorSystem.create(
            Behaviors.empty(),
            "host",
            ConfigFactory.parseString(settings).withFallback(ConfigFactory.load()));
    closeLater(() -> terminate(system));
    return system;
  }

  private static void terminate(ActorSystem<?> system) {
    system.terminate();
    system.getWhenTerminated().toCompletableFuture().join();
  }

  @Test
  void theExtensionIsOneInstanceWithTheSystemsSettingsAndLife() {
    ActorSystem<Void> system =
        system("clactor { queue.out-of-order = off, shutdown-timeout = 20ms }");
    CompletableFuture<Clactor> racing = CompletableFuture.supplyAsync(() -> Clactor.get(system));
    Clactor clactor = Clactor.get(system);
    assertThat(racing.join()).isSameAs(clactor);

    Device device = adopt(Opened.of(clactor)).device();
    assertThat(device.queue().isOutOfOrder()).isFalse();
    assertThat(device.actor().path().address()).isEqualTo(system.address());
    assertThat(device.read(ints(device, 2)).join()).containsOnly(0);

    CompletableFuture<Event> held = device.submit(Command.fill(ints(device, 2), 1).after(gate()));
    terminate(system);
    failure(held, ClosedException.class);
    assertThat(device.state()).isEqualTo(DeviceState.CLOSED);
  }

  @Test
  void coordinatedShutdownDrainsAfterTheServicesOwnRequestsAreDone() {
    ActorSystem<Void> system = system("");
    Device device = adopt(Opened.of(Clactor.get(system))).device();
    DeviceBuffer<int[]> x = ints(device, 1);
    Kernels kernels = new Kernels(device);
    CompletableFuture<CompletableFuture<int[]>> lastRequest = new CompletableFuture<>();
    CoordinatedShutdown shutdown = CoordinatedShutdown.get(system);
    shutdown.addTask(
        CoordinatedShutdown.PhaseServiceRequestsDone(),
        "last-request",
        () -> {
          device.submit(kernels.spin(x, 10_000_000));
          lastRequest.complete(device.read(x));
          return CompletableFuture.completedFuture(Done.getInstance());
        });

    shutdown.runAll(CoordinatedShutdown.unknownReason()).toCompletableFuture().join();
    assertThat(lastRequest.join().join()).containsExactly(Kernels.spun(0, 10_000_000));
    assertThat(device.state()).isEqualTo(DeviceState.CLOSED);
  }

  @Test
  void noFutureHangsWhenTheSystemEndsWithoutCoordinatedShutdown() {
    ActorSystem<Void> system =
        system("pekko.coordinated-shutdown.run-by-actor-system-terminate = off");
    Device device = adopt(Opened.of(Clactor.get(system))).device();
    DeviceBuffer<int[]> x = ints(device, 1);
    device.read(x).join();
    CompletableFuture<Event> held = device.submit(Command.fill(x, 1).after(gate()));
    terminate(system);
    failure(held, ClosedException.class);
    failure(device.read(x), ClosedException.class);
  }

  @Test
  void closingLeavesTheSystemRunningForAnotherInstance() {
    ActorSystem<Void> system = system("");
    for (int i = 1; i <= 2; i++) {
      Clactor clactor = Clactor.builder().system(system).startAsync().join();
      Device device = adopt(Opened.of(clactor)).device();
      assertThat(device.read(device.copyOf(ElementType.INT, new int[] {i})).join())
          .containsExactly(i);
      clactor.closeAsync().join();
      assertThat(system.getWhenTerminated().toCompletableFuture()).isNotDone();
    }
  }
}
