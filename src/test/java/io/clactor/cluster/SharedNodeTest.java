package io.clactor.cluster;

import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Device;
import io.clactor.DeviceState;
import io.clactor.Scope;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.error.DeviceLostException;
import io.clactor.kernel.Program;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.memory.MemoryFlag;
import io.clactor.remote.Hazards;
import io.clactor.remote.Processes;
import io.clactor.testing.Checks;
import io.clactor.testing.DeviceFixture;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.actor.typed.ActorSystem;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What two clients of one node see of each other. */
class SharedNodeTest extends DeviceFixture {
  private final Members members = new Members();
  private ActorSystem<Void> system;
  private DeviceServer server;
  private Device mine;
  private Device theirs;

  @Override
  protected String classSettings() {
    return Processes.ISOLATED + "limits.device-memory = 8MiB";
  }

  @BeforeAll
  void startCluster() {
    system = members.start("");
  }

  @BeforeEach
  void connectTwoClients() {
    server = closeLater(DeviceCluster.serve(system, List.of(device())));
    mine = client();
    theirs = client();
  }

  private Device client() {
    RemoteDevices remote = closeLater(DeviceCluster.find(system));
    return Members.await(remote, 1).get(0);
  }

  @AfterEach
  void waitUntilUnlisted() {
    server.close();
    eventually(() -> assertThat(mine.state()).isEqualTo(DeviceState.CLOSED));
  }

  @AfterAll
  void stopCluster() {
    members.close();
  }

  @Test
  void aNewBufferNeverHoldsAnotherClientsData() {
    try (RemoteDevices remote = DeviceCluster.find(system);
        Scope scope = Members.await(remote, 1).get(0).scope()) {
      scope.read(scope.copyOf(ElementType.INT, counting(1, 4096))).join();
    }
    Checks.assertIdle(device());
    long reused = device().stats().poolHits();

    DeviceBuffer<int[]> fresh =
        closeLater(mine.allocate(ElementType.INT, 4096, MemoryFlag.UNINITIALIZED));

    assertThat(mine.read(fresh).join()).containsOnly(0);
    assertThat(device().stats().poolHits()).isGreaterThan(reused);
  }

  @Test
  void aClientsSystemDrainsItsCommandsBeforeItLeavesTheCluster() {
    ActorSystem<Void> leaving = members.start("");
    Device device = Members.await(DeviceCluster.find(leaving), 1).get(0);
    DeviceBuffer<int[]> x = ints(device, 2);
    CompletableFuture<Void> gate = gate();
    device.submit(Command.fill(x, 5).after(gate));
    CompletableFuture<int[]> result = device.read(x);

    leaving.terminate();
    eventually(() -> assertThat(device.state()).isEqualTo(DeviceState.CLOSING));
    gate.complete(null);

    assertThat(result.join()).containsExactly(5, 5);
  }

  @Test
  void aClientThatOverfillsTheNodeHearsWhyAndHarmsNoOther() {
    DeviceBuffer<int[]> kept = closeLater(theirs.copyOf(ElementType.INT, counting(0, 1 << 20)));
    theirs.read(kept).join();

    CompletableFuture<Event> tooMuch = mine.submit(Command.fill(ints(mine, 3 << 19), 1));

    assertThat(failure(tooMuch, DeviceLostException.class))
        .hasMessageContaining("clactor.limits.device-memory");
    assertThat(theirs.read(kept).join()).isEqualTo(counting(0, 1 << 20));
    assertThat(mine.read(ints(mine, 2)).join()).containsExactly(0, 0);
  }

  @Test
  void bothRecoverFromOnesWildKernelAndOnlyItsOwnerLearnsTheName() {
    Program program = mine.build(Hazards.SOURCE).join();
    DeviceBuffer<int[]> old = ints(theirs, 2);
    theirs.read(old).join();

    assertThat(
            failure(mine.submit(Hazards.wild(program)), DeviceLostException.class).suspectKernels())
        .containsExactly("wild");

    eventually(() -> assertThat(old.isOpen()).isFalse());
    assertThat(failure(theirs.read(old), DeviceLostException.class))
        .hasMessageNotContaining("wild");
    Hazards.assertWorks(mine, program);
    Hazards.assertWorks(theirs, program);
  }
}
