package io.clactor.graph;

import static io.clactor.memory.ElementType.INT;
import static io.clactor.testing.Checks.assertIdle;
import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.clactor.Device;
import io.clactor.RequestRunner;
import io.clactor.error.ClactorException;
import io.clactor.error.ClosedException;
import io.clactor.error.OverloadedException;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.HostData;
import io.clactor.testing.ListenerSpy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ResidentTest extends GroupFixture {
  private Resident<int[]> upload(RequestRunner runner, int first) {
    return closeLater(Resident.upload(runner, INT, counting(first, 4)).join());
  }

  private CompletableFuture<int[]> ends(Resident<int[]> table, Device device) {
    return program
        .lookingUp()
        .with("table", table)
        .with("keys", new int[] {0, 3})
        .call(device)
        .thenApply(v -> v.array("out", INT));
  }

  private static void assertHoldsOneCopy(Device device) {
    eventually(() -> assertThat(device.stats().liveBuffers()).isEqualTo(1));
  }

  @Test
  void aCallSeesTheOldDataOrTheNewAndOnlyTheLastStays() {
    Resident<int[]> table = upload(device(), 0);
    List<CompletableFuture<int[]>> calls = new ArrayList<>();
    for (int version = 1; version <= 20; version++) {
      int first = 100 * version;
      table.replace(counting(-1, 9));
      CompletableFuture<Void> reload = table.replace(counting(first, 4 + version));
      do {
        calls.add(ends(table, device()));
      } while (!reload.isDone() && calls.size() < 50 * version);
      reload.join();
      assertThat(ends(table, device()).join()).containsExactly(first, first + 3);
    }
    calls.forEach(call -> assertThat(call.join()[1] - call.join()[0]).isEqualTo(3));
    assertHoldsOneCopy(device());
  }

  @Test
  void aRetainedHandleOutlivesAReloadAndAClose() {
    Resident<int[]> table = upload(device(), 10);
    DeviceBuffer<int[]> old = closeLater(table.retain(device()));
    table.replace(counting(20, 4)).join();
    table.close();
    assertThat(read(old)).isEqualTo(counting(10, 4));
    failure(ends(table, device()), ClosedException.class);
    failure(table.replace(new int[4]), ClosedException.class);
  }

  @Test
  void aFailedReloadKeepsTheOldData(@TempDir Path folder) {
    Device small = ownDevice("limits.device-memory = 1MiB");
    Resident<int[]> table = upload(small, 10);
    failure(table.replace(new int[1 << 20]), OverloadedException.class);
    HostData missing = HostData.ofFile(folder.resolve("missing"), 0, 16);
    assertThat(failure(table.replaceFrom(missing), ClactorException.class))
        .hasMessageContaining("missing");
    failure(Resident.uploadFrom(small, INT, missing), ClactorException.class);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> table.replaceFrom(HostData.of(new byte[6])))
        .withMessageContaining("6 bytes");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> table.retain(device()))
        .withMessageContaining("is not on");
    assertThat(ends(table, small).join()).containsExactly(10, 13);
    assertHoldsOneCopy(small);
  }

  @Test
  void isUploadedAgainWithTheLatestDataWhenItsDeviceRecovers() {
    Card card = card();
    Resident<int[]> table = upload(card.device(), 10);
    CompletableFuture<Void> back = gate();
    card.loseUntil(back);
    table.replace(counting(20, 4)).join();
    back.complete(null);
    eventually(
        () -> assertThat(card.device().stats().bytesWritten()).as("before any call").isEqualTo(32));
    assertThat(ends(table, card.device()).join()).containsExactly(20, 23);
  }

  @Test
  void dataOfTheWrongTypeFailsItsCallsButNotAMembersJoining() {
    DeviceGroup group = group();
    Resident<int[]> table =
        closeLater(Resident.uploadFrom(group, INT, HostData.of(new float[4])).join());
    group.add(device());
    assertThat(group.devices()).containsExactly(device());
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ends(table, device()))
        .withMessageContaining("element types differ");
    table.replace(counting(10, 4)).join();
    assertThat(ends(table, device()).join()).containsExactly(10, 13);
  }

  @Test
  void aRefusedUploadLeavesNoListenerOnTheDevice() {
    Set<Object> listeners = ConcurrentHashMap.newKeySet();
    Device watched = ListenerSpy.around(device(), listeners);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Resident.uploadFrom(watched, INT, HostData.of(new float[4])))
        .withMessageContaining("element types differ");
    assertThat(listeners).isEmpty();
  }

  @Test
  void followsTheMembersOfAGroup() {
    Card first = card();
    Card second = card();
    DeviceGroup group = group(first);
    Resident<int[]> table = upload(group, 10);
    group.add(second.device());
    assertHoldsOneCopy(second.device());
    table.replace(counting(20, 4)).join();
    assertThat(ends(table, first.device()).join()).containsExactly(20, 23);
    assertThat(ends(table, second.device()).join()).containsExactly(20, 23);
    group.remove(first.device()).join();
    assertIdle(first.device());
    group.close();
    assertIdle(second.device());
    failure(Resident.upload(group, INT, new int[4]), ClosedException.class);
  }
}
