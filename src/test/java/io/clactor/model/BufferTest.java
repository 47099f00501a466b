package io.clactor.model;

import static io.clactor.memory.ElementType.BYTE;
import static io.clactor.memory.ElementType.DOUBLE;
import static io.clactor.memory.ElementType.FLOAT;
import static io.clactor.memory.ElementType.INT;
import static io.clactor.memory.ElementType.LONG;
import static io.clactor.memory.ElementType.SHORT;
import static io.clactor.memory.ElementType.UINT;
import static io.clactor.memory.MemoryFlag.COPIED;
import static io.clactor.memory.MemoryFlag.HOST_ALLOCATED;
import static io.clactor.memory.MemoryFlag.READ_ONLY;
import static io.clactor.memory.MemoryFlag.READ_WRITE;
import static io.clactor.memory.MemoryFlag.WRAPPED;
import static io.clactor.memory.MemoryFlag.WRITE_ONLY;
import static io.clactor.testing.Checks.assertIdle;
import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.clactor.command.Command;
import io.clactor.command.Mapping;
import io.clactor.error.ClosedException;
import io.clactor.kernel.Arg;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.HostBuffer;
import io.clactor.memory.HostPointer;
import io.clactor.memory.MapMode;
import io.clactor.memory.Rect;
import io.clactor.testing.Kernels;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BufferTest extends ModelFixture {
  @Test
  void describesItself() {
    DeviceBuffer<double[]> buffer = allocate(DOUBLE, 5);
    assertThat(buffer.type()).isEqualTo(DOUBLE);
    assertThat(buffer.length()).isEqualTo(5);
    assertThat(buffer.byteSize()).isEqualTo(40);
    assertThat(buffer.flags()).containsExactly(READ_WRITE);
    assertThat(buffer.deviceInfo()).isEqualTo(device().info());
    assertThat(buffer.context()).isSameAs(device().queue().context());
    assertThat(read(buffer)).containsOnly(0);
  }

  @Test
  void kernelsReadAReadOnlyBufferAndWriteAWriteOnlyOne() {
    DeviceBuffer<int[]> in = allocate(INT, 2, READ_ONLY);
    DeviceBuffer<int[]> out = allocate(INT, 2, WRITE_ONLY);
    assertThat(in.flags()).containsExactly(READ_ONLY);
    assertThat(out.flags()).containsExactly(WRITE_ONLY);
    submit(Command.fill(in, 3));
    submit(Command.write(in.slice(1, 1), new int[] {8}));
    task("first_or", in, 0, out);
    task("first_or", in.slice(1, 1), 0, out.slice(1, 1));
    assertThat(read(out)).containsExactly(3, 8);
  }

  @Test
  void contradictoryFlagsAreRefused() {
    assertMalformed(() -> device().allocate(INT, 1, READ_ONLY, WRITE_ONLY), READ_ONLY, WRITE_ONLY);
    assertMalformed(() -> device().allocate(INT, 1, WRAPPED), WRAPPED);
    assertMalformed(
        () -> device().wrap(INT, ByteBuffer.allocateDirect(4), HOST_ALLOCATED), HOST_ALLOCATED);
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 300_000})
  void aCopyOfHostDataIsTakenAtOnce(int length) {
    int[] data = counting(1, length);
    DeviceBuffer<int[]> plain = upload(INT, data);
    DeviceBuffer<int[]> hostAllocated = upload(INT, data, HOST_ALLOCATED);
    Arrays.fill(data, -1);
    assertThat(plain.flags()).containsExactlyInAnyOrder(READ_WRITE, COPIED);
    assertThat(hostAllocated.flags()).containsExactlyInAnyOrder(READ_WRITE, COPIED, HOST_ALLOCATED);
    submit(kernels().affine(hostAllocated, 1, 1));
    assertThat(read(plain)).isEqualTo(counting(1, length));
    assertThat(read(hostAllocated)).isEqualTo(counting(2, length));
  }

  @Test
  void hostAllocatedMemoryStartsAsZeros() {
    for (int round = 0; round < 2; round++) {
      try (DeviceBuffer<int[]> buffer = device().allocate(INT, 100, HOST_ALLOCATED)) {
        assertThat(buffer.flags()).containsExactlyInAnyOrder(READ_WRITE, HOST_ALLOCATED);
        submit(kernels().affine(buffer, 2, 5));
        assertThat(read(buffer)).containsOnly(5);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {4, 300_000})
  void liesOnTheUsersMemoryFromPositionToLimit(int length) {
    ByteBuffer memory = ByteBuffer.allocateDirect(4 * length + 16).order(order());
    memory.asIntBuffer().put(counting(0, length + 4));
    DeviceBuffer<int[]> buffer =
        closeLater(device().wrap(INT, memory.duplicate().position(8).limit(8 + 4 * length)));
    assertThat(buffer.length()).isEqualTo(length);
    assertThat(buffer.flags()).containsExactlyInAnyOrder(READ_WRITE, WRAPPED);

    submit(kernels().affine(buffer, 1, 100));
    try (Mapping mapping = device().map(buffer, MapMode.READ_WRITE).join()) {
      assertThat(List.of(memory.getInt(4), memory.getInt(8), memory.getInt(8 + 4 * length)))
          .containsExactly(1, 102, length + 2);
      memory.putInt(12, -7);
      assertThat(mapping.bytes().getInt(4)).isEqualTo(-7);
    }
    assertThat(read(buffer.slice(0, 3))).containsExactly(102, -7, 104);
  }

  @Test
  void memoryThatCannotBeWrappedIsRefused() {
    assertMalformed(() -> device().wrap(INT, ByteBuffer.allocate(8)), "direct");
    assertMalformed(() -> device().wrap(INT, ByteBuffer.allocateDirect(7)), 7, "int");
    assertMalformed(() -> device().wrap(INT, ByteBuffer.allocateDirect(8).asReadOnlyBuffer()));
  }

  @Test
  void castsShareTheBytes() {
    DeviceBuffer<float[]> floats = upload(FLOAT, new float[] {1f, -2f, 3f, 4f});
    assertThat(read(floats.cast(INT)))
        .startsWith(Float.floatToIntBits(1f), Float.floatToIntBits(-2f));
    assertThat(floats.cast(BYTE).length()).isEqualTo(16);
    assertThat(floats.cast(FLOAT.vector(4)).length()).isEqualTo(1);
    submit(Command.fill(floats.cast(LONG).slice(1, 1), 0L));
    assertThat(read(floats)).containsExactly(1f, -2f, 0f, 0f);
  }

  @Test
  void aCastMustDivide() {
    assertMalformed(() -> ints(3).cast(LONG), 12, "long");
    assertMalformed(() -> allocate(FLOAT, 3).cast(FLOAT.vector(3)), 12, "float3");
    assertMalformed(() -> pinned(BYTE, 7).cast(SHORT), 7, "short");
  }

  @Test
  void slicesOfSlicesAddUp() {
    DeviceBuffer<int[]> whole = intsOf(counting(0, 10));
    DeviceBuffer<int[]> inner = whole.slice(2, 7).slice(1, 5).slice(2, 2);
    assertThat(inner.byteSize()).isEqualTo(8);
    assertThat(read(inner)).containsExactly(5, 6);
    submit(Command.fill(inner, -1));
    assertThat(read(whole)).containsExactly(0, 1, 2, 3, 4, -1, -1, 7, 8, 9);
  }

  @Test
  void aSliceOutOfRangeOrOverflowingIsRefused() {
    DeviceBuffer<int[]> buffer = ints(10);
    HostBuffer<int[]> host = pinned(INT, 10);
    long[][] bad = {
      {8, 3},
      {11, 0},
      {-1, 2},
      {2, -1},
      {1, Long.MAX_VALUE},
      {Long.MAX_VALUE, 2},
      {1L << 62, 1},
      {0, 1L << 62}
    };
    for (long[] slice : bad) {
      assertMalformed(() -> buffer.slice(slice[0], slice[1]), slice[0], slice[1], 10);
      assertMalformed(() -> host.slice(slice[0], slice[1]), slice[0], slice[1], 10);
    }
    assertMalformed(() -> buffer.slice(2, 4).slice(3, 2), 3, 2, 4);
  }

  @Test
  void aLengthThatNoDeviceHoldsIsRefused() {
    assertMalformed(() -> device().allocate(INT, -3), -3);
    assertMalformed(() -> device().allocate(LONG, 1L << 61), 1L << 61);
    long most = device().info().maxAllocationBytes();
    assertNames(catchThrowable(() -> closeLater(device().allocate(BYTE, most + 1))), most + 1);
    assertRefused(() -> device().allocateHost(INT, -3), -3);
    assertRefused(() -> device().allocateHost(BYTE, 1L << 31), 1L << 31);
  }

  @Test
  void nothingWritesAReadOnlyView() {
    DeviceBuffer<int[]> buffer = intsOf(1, 2, 3, 4);
    DeviceBuffer<int[]> view = buffer.readOnly();
    Rect box = Rect.of(4, 2, 1);
    for (DeviceBuffer<int[]> target :
        List.of(view, view.slice(0, 4), view.cast(UINT), closeLater(view.retain()))) {
      assertMalformed(() -> Command.write(target, new int[4]), "read-only");
      assertMalformed(() -> Command.copy(ints(4), target), "read-only");
      assertMalformed(() -> Command.copy(ints(4), box, target, box), "read-only");
      assertMalformed(() -> Command.fill(target, 0), "read-only");
      assertMalformed(() -> kernels().iota(target, 0), "read-only");
      assertMalformed(() -> Command.host(buffers -> {}, Arg.out(target)), "read-only");
      assertRefused(() -> device().map(target, MapMode.READ_WRITE), "read-only");
    }
    assertThat(read(view)).containsExactly(1, 2, 3, 4);
  }

  @Test
  void aBracketFreesAfterTheLastCommand() {
    CompletableFuture<Void> gate = gate();
    CompletableFuture<int[]> result;
    DeviceBuffer<int[]> view;
    try (DeviceBuffer<int[]> buffer = device().allocate(INT, 4)) {
      view = buffer.slice(1, 2);
      submit(Command.write(buffer, counting(1, 4)).after(gate));
      result = device().read(view);
    }
    assertThat(view.isOpen()).isFalse();
    assertThat(device().stats().liveBuffers()).isOne();
    gate.complete(null);
    assertThat(result.join()).containsExactly(2, 3);
    assertIdle(device());
    failure(device().read(view), ClosedException.class);
    assertThatThrownBy(view::retain).isInstanceOf(ClosedException.class);
  }

  @Test
  void aModelIsSwappedWhileARequestUsesTheOldOne() {
    DeviceBuffer<int[]> old = device().copyOf(INT, new int[] {1, 2, 3});
    DeviceBuffer<int[]> held = old.slice(1, 2).retain();
    old.close();
    DeviceBuffer<int[]> replacement = intsOf(7, 8, 9);
    assertThat(read(replacement)).containsExactly(7, 8, 9);

    DeviceBuffer<int[]> sum = ints(2);
    submit(kernels().add(held, sum));
    held.close();
    assertThat(read(sum)).containsExactly(2, 3);
    eventually(() -> assertThat(device().stats().liveBuffers()).isEqualTo(2));
  }

  @Test
  void aRetainedHostBufferOutlivesItsFirstHandle() {
    HostBuffer<int[]> first = pinned(INT, 3);
    first.put(new int[] {1, 2, 3});
    HostBuffer<int[]> held = closeLater(first.slice(1, 2).retain());
    first.close();
    assertThatThrownBy(first::retain).isInstanceOf(ClosedException.class);
    assertThat(pinned(INT, 3).get(new int[3])).containsOnly(0);

    HostPointer<int[]> last = HostPointer.fromHandle(INT, HostPointer.to(held).toHandle() + 4);
    assertThat(last.buffer(1).get(new int[1])).containsExactly(3);
    DeviceBuffer<int[]> copy = ints(2);
    submit(Command.copy(held, copy));
    held.close();
    assertThat(read(copy)).containsExactly(2, 3);
  }

  @Test
  void emptyBuffersWorkEverywhere() {
    int[] none = {};
    DeviceBuffer<int[]> full = intsOf(1, 2);
    for (DeviceBuffer<int[]> empty :
        List.of(
            ints(0),
            upload(INT, none),
            allocate(INT, 0, HOST_ALLOCATED),
            closeLater(device().wrap(INT, ByteBuffer.allocateDirect(0))),
            full.slice(2, 0))) {
      assertThat(empty.cast(DOUBLE).slice(0, 0).byteSize()).isZero();
      assertThat(run(Command.write(empty, none)).bytes()).isZero();
      assertThat(run(Command.fill(empty, 9)).bytes()).isZero();
      assertThat(run(Command.copy(empty, full.slice(1, 0))).bytes()).isZero();
      assertThat(run(Command.copy(empty, pinned(INT, 0))).bytes()).isZero();
      run(kernels().affine(empty, 0, 9));
      run(Command.launch(kernels().named("add"), Kernels.over(1), empty, full, 0));
      run(Command.host(buffers -> assertThat(buffers.get(0).remaining()).isZero(), empty));
      try (Mapping mapping = device().map(empty, MapMode.READ_WRITE).join()) {
        assertThat(mapping.bytes().remaining()).isZero();
      }
      assertThat(read(empty)).isEmpty();
    }
    assertThat(read(full)).containsExactly(1, 2);
  }
}
