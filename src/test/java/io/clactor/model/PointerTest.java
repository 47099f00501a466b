package io.clactor.model;

import static io.clactor.memory.ElementType.BYTE;
import static io.clactor.memory.ElementType.FLOAT;
import static io.clactor.memory.ElementType.INT;
import static io.clactor.memory.ElementType.LONG;
import static io.clactor.testing.Checks.afterCollection;
import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.clactor.command.Command;
import io.clactor.error.ClosedException;
import io.clactor.kernel.Arg;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.DevicePointer;
import io.clactor.memory.HostBuffer;
import io.clactor.memory.HostData;
import io.clactor.memory.HostPointer;
import io.clactor.testing.Kernels;
import java.util.List;
import org.junit.jupiter.api.Test;

class PointerTest extends ModelFixture {
  @Test
  void movesByBytesAndByElements() {
    DevicePointer<int[]> start = DevicePointer.to(intsOf(counting(0, 10)));
    assertThat(start.advance(3))
        .isEqualTo(start.plusBytes(12))
        .hasSameHashCodeAs(start.plusBytes(12));
    assertThat(start.cast(LONG).advance(2).bytesFrom(start)).isEqualTo(16);
    assertThat(start.bytesFrom(start.advance(3))).isEqualTo(-12);
    assertThat(start.advance(3).byteSize()).isEqualTo(28);
    assertThat(start.advance(3).cast(LONG).byteSize()).isEqualTo(24);
    assertThat(read(start.advance(100).advance(-97).buffer(2))).containsExactly(3, 4);
    assertThat(start.advance(10).buffer(0).length()).isZero();

    HostBuffer<int[]> host = pinned(INT, 10);
    host.put(counting(0, 10));
    HostPointer<int[]> pinned = HostPointer.to(host);
    assertThat(pinned.advance(3)).isEqualTo(pinned.cast(BYTE).plusBytes(12));
    assertThat(pinned.cast(LONG).advance(2).bytesFrom(pinned)).isEqualTo(16);
    assertThat(pinned.plusBytes(9).align(8).buffer(2).get(new int[2])).containsExactly(4, 5);
  }

  @Test
  void alignsFromTheStartOfTheMemory() {
    DeviceBuffer<byte[]> buffer = allocate(BYTE, 100);
    DevicePointer<byte[]> start = DevicePointer.to(buffer);
    DevicePointer<byte[]> inSlice = DevicePointer.to(buffer.slice(5, 50));
    assertThat(inSlice.align(16).bytesFrom(start)).isEqualTo(16);
    assertThat(inSlice.align(12).bytesFrom(start)).isEqualTo(12);
    assertThat(inSlice.align(5)).isEqualTo(inSlice);
    assertThat(start.advance(-3).align(16)).isEqualTo(start);
    assertMalformed(() -> start.align(0), 0);
  }

  @Test
  void isOrderedWithinAndBetweenBuffers() {
    DeviceBuffer<int[]> buffer = ints(4);
    DevicePointer<int[]> a = DevicePointer.to(buffer);
    DevicePointer<int[]> b = DevicePointer.to(ints(4));
    List<DevicePointer<?>> ascending =
        List.of(
            DevicePointer.nullOf(INT),
            a,
            a.cast(BYTE).advance(1),
            a.advance(1L << 40),
            b,
            b.advance(1));
    assertThat(ascending).isSorted().doesNotHaveDuplicates();
    assertThat(DevicePointer.to(closeLater(buffer.slice(2, 2).retain())))
        .isEqualTo(a.advance(2))
        .isEqualByComparingTo(a.advance(2));
    assertMalformed(() -> a.bytesFrom(b), a, b);

    HostPointer<int[]> host = HostPointer.to(pinned(INT, 4));
    assertThat(List.<HostPointer<?>>of(HostPointer.nullOf(INT), host, host.advance(1))).isSorted();
  }

  @Test
  void theNullPointerIsANullBufferAndNothingElse() {
    DevicePointer<int[]> none = DevicePointer.nullOf(INT);
    DeviceBuffer<int[]> out = ints(1);
    assertThat(none.isNull()).isTrue();
    assertThat(DevicePointer.to(ints(0)).isNull()).isFalse();
    assertThat(none.cast(FLOAT).align(64).advance(0).bytesFrom(none)).isZero();
    assertThat(none.toHandle()).isZero();
    assertThat(DevicePointer.fromHandle(INT, 0)).isEqualTo(none);
    assertThat(HostPointer.fromHandle(INT, 0).isNull()).isTrue();
    task("first_or", none, 9, out);
    assertThat(read(out)).containsExactly(9);
    task("first_or", Arg.in(none), 8, out);
    assertThat(read(out)).containsExactly(8);

    assertMalformed(() -> none.advance(1), "null");
    assertMalformed(() -> none.buffer(1), "null");
    assertMalformed(() -> none.use(buffer -> 0), "null");
    assertMalformed(() -> HostPointer.nullOf(INT).use(bytes -> 0), "null");
    assertMalformed(() -> Command.copy(none, out), "null");
    assertMalformed(() -> Command.copy(out, HostPointer.nullOf(INT)), "null");
  }

  @Test
  void servesInCopiesAndAsAnArgument() {
    DeviceBuffer<int[]> buffer = ints(6);
    HostBuffer<int[]> host = pinned(INT, 5);
    host.put(counting(1, 5));
    DevicePointer<int[]> pointer = DevicePointer.to(buffer);
    submit(Command.copy(HostPointer.to(host).advance(2), pointer.advance(3)));
    submit(Command.copy(HostPointer.to(host).buffer(1), pointer.advance(1).buffer(1)));
    task("first_or", Arg.in(pointer.advance(5)), 0, pointer.buffer(1));
    submit(
        Command.launch(kernels().named("affine"), Kernels.over(2), pointer.advance(3), 10, 0, 2));
    assertThat(read(buffer)).containsExactly(5, 1, 0, 30, 40, 5);
    assertMalformed(() -> task("first_or", pointer.cast(FLOAT), 0, buffer), "maybe", "float");
  }

  @Test
  void mayPointBetweenElements() {
    DeviceBuffer<byte[]> bytes = allocate(BYTE, 11);
    DevicePointer<int[]> odd = DevicePointer.to(bytes).cast(INT).plusBytes(1);
    assertThat(odd.byteSize()).isEqualTo(8);
    task("first_or", null, -1, odd);
    assertThat(read(bytes)).containsExactly(0, -1, -1, -1, -1, 0, 0, 0, 0, 0, 0);
  }

  @Test
  void outOfRangeIsAnErrorAtEveryUse() {
    DeviceBuffer<int[]> buffer = intsOf(counting(0, 10));
    DevicePointer<int[]> start = DevicePointer.to(buffer.slice(2, 5));
    for (long bytes : new long[] {-4, 24, 1L << 50}) {
      DevicePointer<int[]> outside = start.plusBytes(bytes);
      assertThat(outside.byteSize()).isZero();
      assertMalformed(() -> outside.buffer(0), bytes, 20);
      assertMalformed(() -> outside.use(view -> 0), bytes, 20);
      assertMalformed(outside::toHandle, bytes, 20);
      assertMalformed(() -> Command.copy(HostData.of(new int[0]), outside), bytes, 20);
      assertMalformed(() -> task("first_or", null, 0, outside), bytes, 20);
      assertMalformed(
          () -> HostPointer.to(pinned(INT, 5)).plusBytes(bytes).use(view -> 0), bytes, 20);
    }
    assertMalformed(() -> task("first_or", null, 0, start.advance(5)), "end");
    assertMalformed(() -> task("first_or", null, 0, start.plusBytes(17)), "end");
    assertMalformed(() -> start.advance(1).buffer(5), 5, 4);
    assertMalformed(() -> start.buffer(-1), -1);
    assertMalformed(() -> start.advance(1L << 62), 1L << 62);
    assertMalformed(() -> start.plusBytes(Long.MAX_VALUE), Long.MAX_VALUE);
    assertThat(read(buffer)).isEqualTo(counting(0, 10));
  }

  @Test
  void aStalePointerIsAnErrorEvenWhenTheMemoryIsReused() {
    DeviceBuffer<int[]> buffer = intsOf(1);
    HostBuffer<int[]> host = pinned(INT, 1);
    DevicePointer<int[]> stale = DevicePointer.to(buffer);
    HostPointer<int[]> staleHost = HostPointer.to(host);
    long handle = stale.toHandle();
    long hostHandle = staleHost.toHandle();
    read(buffer);
    buffer.close();
    host.close();
    DeviceBuffer<int[]> next = intsOf(2);
    assertThat(DevicePointer.to(next).toHandle()).isNotEqualTo(handle);

    failure(submit(Command.copy(next, stale)), ClosedException.class);
    failure(submit(Command.copy(next, staleHost)), ClosedException.class);
    failure(
        submit(Command.launch(kernel("first_or"), TASK, null, 0, stale)), ClosedException.class);
    assertThatThrownBy(() -> stale.use(view -> 0)).isInstanceOf(ClosedException.class);
    assertThatThrownBy(() -> staleHost.use(bytes -> 0)).isInstanceOf(ClosedException.class);
    assertThatThrownBy(stale::toHandle).isInstanceOf(ClosedException.class);
    assertMalformed(() -> DevicePointer.fromHandle(INT, handle), handle);
    assertMalformed(() -> HostPointer.fromHandle(INT, hostHandle), hostHandle);
    assertThat(read(next)).containsExactly(2);
  }

  @Test
  void aHandleLastsAsLongAsItsBufferAndTakesArithmetic() {
    DeviceBuffer<int[]> buffer = intsOf(counting(0, 10));
    HostBuffer<int[]> host = pinned(INT, 10);
    long handle = DevicePointer.to(buffer.slice(2, 3)).advance(1).toHandle();
    long hostHandle = HostPointer.to(host.slice(2, 3)).toHandle();
    System.gc();
    assertThat(DevicePointer.to(buffer).advance(3).toHandle()).isEqualTo(handle);
    assertThat(read(DevicePointer.fromHandle(INT, handle + 8).buffer(5)))
        .containsExactly(5, 6, 7, 8, 9);
    assertThat(HostPointer.fromHandle(INT, hostHandle)).isEqualTo(HostPointer.to(host).advance(2));

    for (long wrong :
        new long[] {handle - 13, handle + 29, hostHandle, 1, -1, Long.MAX_VALUE, Long.MIN_VALUE}) {
      assertMalformed(() -> DevicePointer.fromHandle(INT, wrong), wrong);
    }
    assertMalformed(() -> HostPointer.fromHandle(INT, handle), handle);
  }

  @Test
  void aHandleOfARetainedSliceKeepsToThatSlice() {
    DeviceBuffer<int[]> whole = intsOf(counting(0, 10));
    DeviceBuffer<int[]> part = closeLater(whole.slice(4, 3).retain());
    long handle = DevicePointer.to(part).advance(1).toHandle();
    whole.close();
    int[] rest = DevicePointer.fromHandle(INT, handle).use(this::read);
    assertThat(rest).containsExactly(5, 6);
    assertMalformed(() -> DevicePointer.fromHandle(INT, handle - 8), handle - 8);
  }

  @Test
  void aPointerToAReadOnlyViewStaysReadOnlyThroughAHandle() {
    DeviceBuffer<int[]> buffer = intsOf(1);
    long writable = DevicePointer.to(buffer).toHandle();
    long readOnly = DevicePointer.to(buffer.readOnly()).toHandle();
    assertMalformed(
        () -> Command.copy(ints(1), DevicePointer.fromHandle(INT, readOnly)), "read-only");
    submit(Command.copy(intsOf(2), DevicePointer.fromHandle(INT, writable)));
    assertThat(read(DevicePointer.fromHandle(INT, readOnly).buffer(1))).containsExactly(2);
  }

  @Test
  void aHandleDoesNotKeepAForgottenBufferAlive() {
    long handle = DevicePointer.to(device().allocate(INT, 4)).toHandle();
    afterCollection(() -> assertThat(device().stats().liveBuffers()).isZero());
    assertMalformed(() -> DevicePointer.fromHandle(INT, handle), handle);
  }

  @Test
  void scopedAccessKeepsTheMemoryUntilItEnds() {
    DeviceBuffer<int[]> buffer = intsOf(1, 2, 3);
    DeviceBuffer<int[]> escaped =
        DevicePointer.to(buffer)
            .advance(1)
            .use(
                view -> {
                  buffer.close();
                  assertThat(read(view)).containsExactly(2, 3);
                  return view;
                });
    assertThat(escaped.isOpen()).isFalse();

    HostBuffer<int[]> host = pinned(INT, 3);
    int reach = HostPointer.to(host).advance(1).use(bytes -> bytes.putInt(0, 7).remaining());
    assertThat(reach).isEqualTo(8);
    assertThat(host.get(new int[3])).containsExactly(0, 7, 0);
  }
}
