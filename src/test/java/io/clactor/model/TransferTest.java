package io.clactor.model;

import static io.clactor.memory.ElementType.BYTE;
import static io.clactor.memory.ElementType.DOUBLE;
import static io.clactor.memory.ElementType.INT;
import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Scope;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.error.SpoiledException;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.DevicePointer;
import io.clactor.memory.HostBuffer;
import io.clactor.memory.HostData;
import io.clactor.memory.HostPointer;
import io.clactor.memory.Memory;
import io.clactor.memory.MemoryFlag;
import io.clactor.memory.Rect;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class TransferTest extends ModelFixture {
  private static final int MARGIN = 3;

  @TempDir Path folder;

  /** The kinds of memory that a copy takes. */
  enum Kind {
    BUFFER,
    HOST_ALLOCATED,
    ARRAY,
    HEAP,
    DIRECT,
    PINNED,
    FILE,
    DEVICE_POINTER,
    HOST_POINTER
  }

  /** Memory with known contents, of which any part can be one side of a copy. */
  private record Place(BiFunction<Integer, Integer, Memory> parts, Callable<byte[]> contents) {
    Memory part(int offset, int length) {
      return parts.apply(offset, length);
    }
  }

  private Place place(Scope scope, Kind kind, byte[] data) throws IOException {
    return switch (kind) {
      case BUFFER, HOST_ALLOCATED, DEVICE_POINTER -> {
        DeviceBuffer<byte[]> buffer =
            scope.copyOf(
                BYTE,
                data,
                kind == Kind.HOST_ALLOCATED ? MemoryFlag.HOST_ALLOCATED : MemoryFlag.READ_WRITE);
        yield new Place(
            (at, n) ->
                kind == Kind.DEVICE_POINTER
                    ? DevicePointer.to(buffer.slice(0, at + n)).advance(at)
                    : buffer.slice(at, n),
            () -> read(buffer));
      }
      case PINNED, HOST_POINTER -> {
        HostBuffer<byte[]> host = closeLater(scope.allocateHost(BYTE, data.length).join());
        host.put(data);
        yield new Place(
            (at, n) ->
                kind == Kind.HOST_POINTER
                    ? HostPointer.to(host.slice(0, at + n)).advance(at)
                    : host.slice(at, n),
            () -> host.get(new byte[data.length]));
      }
      case ARRAY -> {
        byte[] array = data.clone();
        yield new Place((at, n) -> HostData.of(array, at, n), () -> array);
      }
      case HEAP, DIRECT -> {
        int size = data.length + 1;
        ByteBuffer bytes =
            (kind == Kind.HEAP ? ByteBuffer.allocate(size) : ByteBuffer.allocateDirect(size))
                .slice(1, data.length)
                .put(0, data);
        yield new Place(
            (at, n) -> HostData.of(bytes.duplicate().position(at).limit(at + n)),
            () -> contents(bytes));
      }
      case FILE -> {
        Path file = Files.write(Files.createTempFile(folder, "données ", ".bin"), data);
        yield new Place((at, n) -> HostData.ofFile(file, at, n), () -> Files.readAllBytes(file));
      }
    };
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 64 * KIB, 64 * KIB + 1, MIB, MIB + 1})
  void copiesFromAnyKindToAnyOther(int size) throws Exception {
    byte[] source = noise(size + 2 * MARGIN, 1);
    byte[] target = noise(size + 2 * MARGIN, 2);
    byte[] expected = target.clone();
    System.arraycopy(source, 1, expected, MARGIN, size);
    for (Kind fromKind : Kind.values()) {
      try (Scope scope = device().scope()) {
        Place from = place(scope, fromKind, source);
        for (Kind toKind : Kind.values()) {
          Place to = place(scope, toKind, target);
          Event event = run(Command.copy(from.part(1, size), to.part(MARGIN, size)));
          assertSameBytes(to.contents().call(), expected, fromKind + " to " + toKind);
          assertThat(event.bytes()).isEqualTo(size);
        }
        assertSameBytes(from.contents().call(), source, "the source " + fromKind);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 64 * KIB - 1, 64 * KIB + 1, MIB - 1, 9 * MIB + 1})
  void movesWholeBuffersThroughEveryKind(int size) throws Exception {
    byte[] data = noise(size, size);
    for (Kind kind : List.of(Kind.ARRAY, Kind.HEAP, Kind.DIRECT, Kind.PINNED, Kind.FILE)) {
      try (Scope scope = device().scope()) {
        Memory between = place(scope, kind, new byte[size]).part(0, size);
        DeviceBuffer<byte[]> last = scope.allocate(BYTE, size);
        submit(Command.copy(scope.copyOf(BYTE, data), between));
        submit(Command.copy(between, last));
        assertSameBytes(read(last), data, "the way through " + kind);
      }
    }
  }

  @ParameterizedTest
  @EnumSource(Kind.class)
  void anOverlappingCopyBehavesAsArraycopyDoes(Kind kind) throws Exception {
    for (int size : new int[] {10, 64 * KIB + 1, 2 * MIB + 1}) {
      for (int[] move : new int[][] {{0, 3}, {3, 0}, {2, 2}}) {
        try (Scope scope = device().scope()) {
          byte[] expected = noise(size + 3, size);
          Place place = place(scope, kind, expected);
          run(Command.copy(place.part(move[0], size), place.part(move[1], size)));
          System.arraycopy(expected, move[0], expected, move[1], size);
          assertSameBytes(
              place.contents().call(),
              expected,
              size + " bytes from " + move[0] + " to " + move[1]);
        }
      }
    }
  }

  @Test
  void anArrayOverlapsTheByteBufferAroundIt() {
    byte[] array = noise(2 * MIB + 9, 1);
    byte[] expected = array.clone();
    System.arraycopy(expected, 0, expected, 9, 2 * MIB);
    run(
        Command.copy(
            HostData.of(array, 0, 2 * MIB), HostData.of(ByteBuffer.wrap(array, 9, 2 * MIB))));
    assertSameBytes(array, expected, "the array");
  }

  @ParameterizedTest
  @ValueSource(ints = {5, 70 * KIB + 1})
  void copiesBoxesFromAnyKindToAnyOther(int rowBytes) throws Exception {
    Rect box = Rect.of(rowBytes, 3, 2);
    Rect fromBox = box.at(2, 1, 1, rowBytes + 3, 4L * (rowBytes + 3));
    Rect toBox = box.at(1, 0, 0, rowBytes + 1, 3L * (rowBytes + 1) + 5);
    byte[] source = noise(12 * (rowBytes + 3) + 1, 1);
    byte[] target = noise(7 * (rowBytes + 3) + MARGIN, 2);
    byte[] expected = target.clone();
    copyBox(source, 1, fromBox, expected, MARGIN, toBox);
    for (Kind fromKind : Kind.values()) {
      try (Scope scope = device().scope()) {
        Memory from = place(scope, fromKind, source).part(1, source.length - 1);
        for (Kind toKind : Kind.values()) {
          Place to = place(scope, toKind, target);
          run(Command.copy(from, fromBox, to.part(MARGIN, target.length - MARGIN), toBox));
          assertSameBytes(to.contents().call(), expected, fromKind + " to " + toKind);
        }
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"BUFFER", "ARRAY", "DIRECT", "PINNED", "FILE"})
  void boxesMayOverlapAndDifferInPitch(Kind kind) throws Exception {
    Rect box = Rect.of(6, 5, 1);
    for (Rect toBox :
        List.of(box.at(1, 1, 0, 8, 0), box.at(0, 0, 0, 10, 0), box.at(50, 0, 0, 7, 0))) {
      try (Scope scope = device().scope()) {
        byte[] expected = noise(100, 1);
        Place place = place(scope, kind, expected);
        run(Command.copy(place.part(0, 100), box.at(0, 0, 0, 8, 0), place.part(0, 100), toBox));
        copyBox(expected.clone(), 0, box.at(0, 0, 0, 8, 0), expected, 0, toBox);
        assertThat(place.contents().call()).isEqualTo(expected);
      }
    }
  }

  private static void copyBox(
      byte[] from, int fromStart, Rect fromBox, byte[] to, int toStart, Rect toBox) {
    for (int z = 0; z < fromBox.slices(); z++) {
      for (int y = 0; y < fromBox.rows(); y++) {
        System.arraycopy(
            from,
            (int)
                (fromStart + fromBox.offset() + z * fromBox.slicePitch() + y * fromBox.rowPitch()),
            to,
            (int) (toStart + toBox.offset() + z * toBox.slicePitch() + y * toBox.rowPitch()),
            (int) fromBox.rowBytes());
      }
    }
  }

  @Test
  void movesTheLastColumnOfATallMatrix() {
    int rows = 300_000;
    Rect packed = Rect.of(4, rows, 1);
    Rect column = packed.at(8, 0, 0, 12, 0);
    DeviceBuffer<int[]> matrix = ints(3L * rows);
    int[] back = new int[rows];
    submit(Command.copy(HostData.of(counting(1, rows)), packed, matrix, column));
    run(Command.copy(matrix, column, HostData.of(back), packed));
    assertThat(back).isEqualTo(counting(1, rows));
    assertThat(read(matrix))
        .isEqualTo(IntStream.range(0, 3 * rows).map(i -> i % 3 == 2 ? i / 3 + 1 : 0).toArray());
  }

  @Test
  void aBoxMayEndBeforeItsLastPitchDoes() {
    Rect packed = Rect.of(2, 3, 1);
    Rect spread = packed.at(0, 0, 0, 5, 0);
    byte[] data = {1, 2, 3, 4, 5, 6};
    DeviceBuffer<byte[]> first = closeLater(device().wrap(BYTE, ByteBuffer.allocateDirect(12)));
    DeviceBuffer<byte[]> second = closeLater(device().wrap(BYTE, ByteBuffer.allocateDirect(12)));
    byte[] back = new byte[6];
    submit(Command.copy(HostData.of(data), packed, first, spread));
    submit(Command.copy(first, spread, second, spread));
    run(Command.copy(second, spread, HostData.of(back), packed));
    assertThat(back).isEqualTo(data);
    assertThat(read(second)).containsExactly(1, 2, 0, 0, 0, 3, 4, 0, 0, 0, 5, 6);
  }

  @Test
  void aBoxCountsBytesEvenInAnArrayOfWiderEntries() {
    int[] array = {0x11111111, 0x22222222, 0x33333333, 0x44444444};
    DeviceBuffer<int[]> buffer = ints(1);
    Rect packed = Rect.of(2, 2, 1);
    submit(Command.copy(HostData.of(array), packed.at(3, 0, 0, 8, 0), buffer, packed));
    assertThat(read(buffer.cast(BYTE))).containsExactly(0x11, 0x22, 0x33, 0x44);
    int[] target = {-1, -1, -1, -1};
    run(Command.copy(buffer, packed, HostData.of(target), packed.at(1, 0, 0, 8, 0)));
    assertThat(bytesOf(HostData.of(target)))
        .containsExactly(-1, 0x11, 0x22, -1, -1, -1, -1, -1, -1, 0x33, 0x44, -1, -1, -1, -1, -1);
  }

  @Test
  void anEmptyBoxDoesNothingAndABadOneIsRefused() {
    DeviceBuffer<int[]> from = intsOf(1, 2, 3, 4);
    DeviceBuffer<int[]> to = intsOf(5, 6, 7, 8);
    for (Rect empty : List.of(Rect.of(0, 2, 1), Rect.of(4, 0, 1), Rect.of(4, 2, 0))) {
      assertThat(run(Command.copy(from, empty, to, empty)).bytes()).isZero();
    }
    Rect box = Rect.of(4, 2, 1);
    assertMalformed(() -> Command.copy(from, box, to, Rect.of(8, 1, 1)), box, Rect.of(8, 1, 1));
    assertMalformed(() -> Command.copy(from, box, to, box.at(1, 0, 0, 12, 0)), box);
    assertMalformed(() -> Command.copy(from, box.at(0, 3, 0, 0, 0), to, box), box);
    assertMalformed(() -> box.at(0, 0, 0, 3, 0), 3);
    assertMalformed(() -> box.at(0, 0, Long.MAX_VALUE, 0, 0), Long.MAX_VALUE);
    assertThat(read(to)).containsExactly(5, 6, 7, 8);
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 300_000})
  void anArraysOffsetAndLengthCountEntries(int length) {
    double[] source = IntStream.range(0, length + 4).asDoubleStream().toArray();
    double[] target = new double[length + 4];
    DeviceBuffer<double[]> buffer = allocate(DOUBLE, length + 1);
    submit(Command.copy(HostData.of(source, 3, length), buffer.slice(1, length)));
    run(Command.copy(buffer.slice(1, length), HostData.of(target, 2, length)));
    double[] expected = new double[length + 4];
    System.arraycopy(source, 3, expected, 2, length);
    assertThat(target).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 300_000})
  void aByteBufferKeepsItsPositionAndMayBeAReadOnlySource(int length) {
    for (ByteBuffer memory :
        List.of(ByteBuffer.allocate(4 * length + 8), ByteBuffer.allocateDirect(4 * length + 8))) {
      memory.order(order()).asIntBuffer().put(counting(0, length + 2));
      ByteBuffer source = memory.asReadOnlyBuffer().position(4).limit(4 + 4 * length);
      DeviceBuffer<int[]> buffer = ints(length);
      Command write = Command.copy(HostData.of(source), buffer);
      run(write);
      assertThat(List.of(source.position(), source.limit())).containsExactly(4, 4 + 4 * length);
      assertMalformed(() -> Command.copy(buffer, HostData.of(source)), "read-only");
      source.position(0).limit(1);
      run(write);
      assertThat(read(buffer)).isEqualTo(counting(1, length));
    }
  }

  @Test
  void unequalSizesAndTypesAreRefused() {
    DeviceBuffer<int[]> buffer = intsOf(1, 2, 3, 4, 5);
    assertMalformed(() -> Command.write(buffer, new int[7]), 5, 7);
    assertMalformed(() -> Command.read(buffer, new int[3]), 5, 3);
    assertMalformed(() -> Command.copy(ints(6), buffer), 5, 6);
    assertMalformed(() -> Command.copy(HostData.of(ByteBuffer.allocate(19)), buffer), 19, 20);
    assertMalformed(() -> Command.copy(HostData.of(new float[5]), buffer), "float", "int");
    assertMalformed(() -> pinned(INT, 5).put(new int[7]), 5, 7);
    assertMalformed(() -> pinned(INT, 5).get(new int[3]), 5, 3);
    assertMalformed(() -> HostData.of(new int[5], 3, 4), 5, 3, 4);
    assertMalformed(() -> HostData.of(new int[5], 1, Integer.MAX_VALUE), Integer.MAX_VALUE);
    assertMalformed(() -> HostData.of(new String[1]), "String");
    assertMalformed(() -> HostData.ofFile(folder.resolve("x"), -1, 4), -1);
    assertMalformed(() -> HostData.ofFile(folder.resolve("x"), Long.MAX_VALUE, 4), Long.MAX_VALUE);
    assertThat(read(buffer)).containsExactly(1, 2, 3, 4, 5);
  }

  @Test
  void writingCreatesAFile() throws IOException {
    Path file = folder.resolve("new file.bin");
    run(Command.copy(upload(BYTE, new byte[] {1, 2}), HostData.ofFile(file, 3, 2)));
    assertThat(Files.readAllBytes(file)).containsExactly(0, 0, 0, 1, 2);
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 3 * MIB})
  void aMissingOrShortFileFailsAndTouchesNothing(int size) throws IOException {
    byte[] data = noise(size, 1);
    DeviceBuffer<byte[]> buffer = upload(BYTE, data);
    Path missing = folder.resolve("missing.bin");
    Path cut = Files.write(folder.resolve("cut.bin"), new byte[size - 1]);
    assertRefused(
        () -> submit(Command.copy(buffer, HostData.ofFile(missing.resolve("x"), 0, size))),
        missing);
    assertRefused(() -> submit(Command.copy(HostData.ofFile(missing, 0, size), buffer)), missing);
    assertRefused(
        () -> submit(Command.copy(HostData.ofFile(cut, 0, size), buffer)), cut, size, size - 1);
    failure(device().read(buffer), SpoiledException.class);
    assertSameBytes(readAnyway(buffer), data, "the buffer");
    assertThat(missing).doesNotExist();
  }
}
