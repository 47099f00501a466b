package io.clactor.model;

import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.command.ExecutionStatus;
import io.clactor.command.Mapping;
import io.clactor.error.ClosedException;
import io.clactor.error.SpoiledException;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.HostData;
import io.clactor.memory.MapMode;
import io.clactor.testing.Checks;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MappingTest extends ModelFixture {
  @ParameterizedTest
  @ValueSource(ints = {4, 300_000})
  void readsWhatEarlierCommandsWroteInTheDevicesByteOrder(int length) {
    DeviceBuffer<int[]> buffer = ints(length + 2);
    submit(kernels().iota(buffer, 10));
    try (Mapping mapping = device().map(buffer.slice(1, length), MapMode.READ).join()) {
      assertThat(mapping.bytes().order()).isEqualTo(order());
      assertThat(mapping.bytes().isReadOnly()).isTrue();
      int[] seen = new int[mapping.bytes().remaining() / 4];
      mapping.bytes().asIntBuffer().get(seen);
      assertThat(seen).isEqualTo(counting(11, length));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {4, 300_000})
  void writesReachTheDeviceOnUnmapping(int length) {
    DeviceBuffer<int[]> buffer = intsOf(counting(0, length + 2));
    Mapping mapping = device().map(buffer.slice(1, length), MapMode.WRITE).join();
    ByteBuffer bytes = mapping.bytes();
    IntStream.rangeClosed(1, length).forEach(i -> bytes.putInt(-i));
    mapping.unmap().join();
    int[] expected = IntStream.range(0, length + 2).map(i -> i > length ? i : -i).toArray();
    assertThat(read(buffer)).isEqualTo(expected);
  }

  @Test
  void conflictingCommandsWaitUntilItIsUnmappedAndOthersDoNot() {
    DeviceBuffer<int[]> buffer = intsOf(1, 2, 3, 4);
    Mapping mapping = closeLater(device().map(buffer.slice(0, 2), MapMode.READ_WRITE).join());
    submit(kernels().affine(buffer.slice(0, 2), 10, 0));
    CompletableFuture<int[]> mapped = device().read(buffer.slice(0, 2));
    assertThat(read(buffer.slice(2, 2))).containsExactly(3, 4);
    assertThat(mapped).isNotDone();
    mapping.bytes().putInt(4, mapping.bytes().getInt(4) + 5);
    mapping.close();
    assertThat(mapped.join()).containsExactly(10, 70);
  }

  @Test
  void readersShareAndAWriterWaits() {
    DeviceBuffer<int[]> buffer = intsOf(1);
    Mapping one = closeLater(device().map(buffer, MapMode.READ).join());
    Mapping two = closeLater(device().map(buffer.readOnly(), MapMode.READ).join());
    assertThat(read(buffer)).containsExactly(1);
    CompletableFuture<Event> write = submit(Command.fill(buffer, 2));
    one.unmap().join();
    assertThat(device().status(write).join()).isEqualTo(ExecutionStatus.WAITING);
    assertThat(two.bytes().getInt(0)).isOne();
    two.close();
    assertThat(read(buffer)).containsExactly(2);
  }

  @Test
  void theBytesAreHarmlessAfterUnmapping() {
    DeviceBuffer<int[]> buffer = intsOf(1);
    Mapping mapping = device().map(buffer, MapMode.READ_WRITE).join();
    ByteBuffer bytes = mapping.bytes();
    mapping.unmap().join();
    bytes.putInt(0, 99);
    mapping.unmap().join();
    mapping.close();
    assertThat(read(buffer)).containsExactly(1);
  }

  @Test
  void outlivesTheHandleOfItsBuffer() {
    DeviceBuffer<int[]> buffer = intsOf(1);
    Mapping mapping = device().map(buffer, MapMode.READ_WRITE).join();
    CompletableFuture<int[]> result = device().read(buffer);
    buffer.close();
    mapping.bytes().putInt(0, 5);
    mapping.unmap().join();
    assertThat(result.join()).containsExactly(5);
    failure(device().map(buffer, MapMode.READ), ClosedException.class);
  }

  @Test
  void aCancelledMappingHoldsNothingUp() {
    DeviceBuffer<int[]> buffer = ints(1);
    CompletableFuture<Void> gate = gate();
    submit(Command.fill(buffer, 1).after(gate));
    assertThat(device().map(buffer, MapMode.READ).cancel(false)).isTrue();
    submit(Command.fill(buffer, 2));
    gate.complete(null);
    assertThat(read(buffer)).containsExactly(2);
  }

  @Test
  void aMappingThatNobodyWaitsForAnyMoreHoldsNothingUp() {
    DeviceBuffer<int[]> buffer = ints(1);
    CompletableFuture<Void> gate = gate();
    submit(Command.fill(buffer, 1).after(gate));
    device().map(buffer, MapMode.READ).completeExceptionally(new TimeoutException());
    submit(Command.fill(buffer, 2));
    gate.complete(null);
    assertThat(device().read(buffer)).succeedsWithin(Checks.PATIENCE).isEqualTo(new int[] {2});
  }

  @Test
  void spoiledBytesCannotBeReadButCanBeReplaced() {
    DeviceBuffer<int[]> buffer = ints(1);
    submit(Command.fill(buffer, 1).after(gate())).cancel(false);
    failure(device().map(buffer, MapMode.READ), SpoiledException.class);
    try (Mapping mapping = device().map(buffer, MapMode.WRITE).join()) {
      mapping.bytes().putInt(0, 3);
    }
    assertThat(read(buffer)).containsExactly(3);
  }

  @Test
  void onlyDeviceMemoryIsMapped() {
    assertRefused(() -> device().map(HostData.of(new int[1]), MapMode.READ), "int");
  }
}
