package io.clactor.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.clactor.Device;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.HostData;
import io.clactor.memory.MapMode;
import io.clactor.testing.DeviceFixture;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class CommandTypeTest extends DeviceFixture {
  @Test
  void aUserCommandEndsWithItsStageAndHoldsBackMarkers() {
    CompletableFuture<Void> gate = gate();
    CompletableFuture<Event> user = submit(Command.user(gate));
    CompletableFuture<Event> marker = submit(Command.marker());
    assertThat(read(ints(1))).containsExactly(0);
    assertThat(device().status(marker).join()).isEqualTo(ExecutionStatus.WAITING);
    gate.complete(null);
    marker.join();
    assertThat(user.join().type()).isEqualTo(CommandType.USER);
  }

  @Test
  void migrationBindsMemoryAndChangesNoByte() {
    Device device = ownDevice("");
    DeviceBuffer<int[]> x = ints(device, 1024);
    assertThat(device.stats().deviceBytes()).isZero();
    assertThat(device.submit(Command.migrate(x)).join().type())
        .isEqualTo(CommandType.MIGRATE_MEM_OBJECTS);
    assertThat(device.stats().deviceBytes()).isEqualTo(4096);
    device.submit(Command.fill(x.slice(0, 1), 7));
    device.submit(Command.migrate(x));
    assertThat(device.read(x.slice(0, 2)).join()).containsExactly(7, 0);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.migrate(HostData.of(new int[1])))
        .withMessageContaining("int[1]");
  }

  @Test
  void aMappingHasAnEventForEachEnd() {
    DeviceBuffer<int[]> x = ints(1);
    Mapping mapping = device().map(x, MapMode.READ_WRITE).join();
    mapping.bytes().putInt(0, 5);
    Event unmapped = mapping.unmap().join();
    assertThat(mapping.event().type()).isEqualTo(CommandType.MAP_BUFFER);
    assertThat(unmapped.type()).isEqualTo(CommandType.UNMAP_MEM_OBJECT);
    assertThat(unmapped.dispatchedNanos())
        .isBetween(mapping.event().completedNanos(), unmapped.completedNanos());
    assertThat(read(x)).containsExactly(5);
  }
}
