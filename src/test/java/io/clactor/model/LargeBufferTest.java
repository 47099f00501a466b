package io.clactor.model;

import static io.clactor.memory.ElementType.BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.clactor.command.Command;
import io.clactor.command.Mapping;
import io.clactor.kernel.Arg;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.DevicePointer;
import io.clactor.memory.ElementType;
import io.clactor.memory.HostData;
import io.clactor.memory.ImageFormat;
import io.clactor.memory.MapMode;
import io.clactor.memory.Memory;
import io.clactor.memory.MemoryFlag;
import io.clactor.memory.Rect;
import io.clactor.platform.DeviceType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LargeBufferTest extends ModelFixture {
  private static final long TWO_GIB = 1L << 31;
  private static final long SIZE = TWO_GIB + 4 * MIB;

  @Test
  void everythingWorksPastTwoGib(@TempDir Path folder) throws IOException {
    assumeTrue(
        device().info().maxAllocationBytes() >= SIZE, "the device has no buffers this large");
    byte[] data = noise(2 * MIB, 1);
    Path sparse = folder.resolve("sparse.bin");
    run(Command.copy(HostData.of(data), HostData.ofFile(sparse, TWO_GIB - MIB, data.length)));
    run(Command.copy(HostData.of(new byte[] {42}), HostData.ofFile(sparse, SIZE - 1, 1)));
    assertThat(Files.size(sparse)).isEqualTo(SIZE);

    DeviceBuffer<byte[]> buffer = allocate(BYTE, SIZE);
    assertThat(run(Command.copy(HostData.ofFile(sparse, 0, SIZE), buffer)).bytes()).isEqualTo(SIZE);
    assertSameBytes(read(buffer.slice(TWO_GIB - MIB, data.length)), data, "the bytes around 2 GiB");
    assertThat(read(buffer.slice(SIZE - 2, 2))).containsExactly(0, 42);

    long far = TWO_GIB + 2 * MIB;
    submit(Command.write(buffer.slice(far, 2), new byte[] {1, 2}));
    submit(Command.fill(buffer.slice(far + 2, 2), 3));
    task("poke", buffer, far + 4, 4);
    task("poke", buffer.slice(far, 16), 5, 5);
    task(
        "poke",
        DevicePointer.fromHandle(BYTE, DevicePointer.to(buffer).advance(far + 5).toHandle()),
        1,
        6);
    try (Mapping mapping = device().map(buffer.slice(far + 7, 1), MapMode.WRITE).join()) {
      mapping.bytes().put(0, (byte) 7);
    }
    submit(Command.copy(buffer.slice(far, 8), buffer.slice(0, 8)));
    assertThat(read(buffer.slice(0, 8))).containsExactly(1, 2, 3, 3, 4, 5, 6, 7);

    byte[] ends = new byte[4];
    Rect packed = Rect.of(2, 2, 1);
    run(Command.copy(buffer, packed.at(0, 0, 0, far + 6, 0), HostData.of(ends), packed));
    assertThat(ends).containsExactly(1, 2, 6, 7);

    assertRefused(() -> device().read(buffer), SIZE);
    assertRefused(() -> device().map(buffer, MapMode.READ), SIZE);
    assertRefused(() -> submit(Command.host(buffers -> {}, Arg.in(buffer))), SIZE);
  }

  @ParameterizedTest
  @ValueSource(longs = {TWO_GIB, 2 * TWO_GIB})
  void zeroesFillsAndCopiesMoreThanA32BitCount(long edge) {
    long size = edge + 4 * MIB;
    DeviceBuffer<byte[]> from = large(size, MemoryFlag.READ_ONLY);
    long[] places = {1, edge / 2, edge - 2, size - 5};
    for (long at : places) {
      assertThat(read(from.slice(at, 4))).as("new bytes at %d", at).containsOnly(0);
    }
    submit(Command.fill(from.slice(1, size - 2), 7));
    submit(Command.fill(from.slice(edge + 8, 8).cast(ElementType.SHORT), 0x0909));
    DeviceBuffer<byte[]> to = large(size, MemoryFlag.READ_WRITE);
    submit(Command.copy(from.slice(0, size - 1), to.slice(1, size - 1)));
    for (long at : places) {
      assertThat(read(to.slice(at + 1, 4))).as("copied bytes at %d", at).containsOnly(7);
    }
    assertThat(read(from.slice(0, 2))).containsExactly(0, 7);
    assertThat(read(from.slice(size - 2, 2))).containsExactly(7, 0);
    assertThat(read(to.slice(edge + 8, 10))).containsExactly(7, 9, 9, 9, 9, 9, 9, 9, 9, 7);
  }

  @ParameterizedTest
  @ValueSource(longs = {TWO_GIB, 2 * TWO_GIB, 8 * TWO_GIB})
  void boxesStartAndStepPastA32BitCount(long edge) {
    DeviceBuffer<byte[]> buffer = large(edge + 4 * MIB, MemoryFlag.READ_WRITE);
    Rect packed = Rect.of(2, 2, 2);
    int seed = 0;
    for (Rect box :
        List.of(
            packed.at(edge + 1, 0, 0, 3, 9),
            Rect.of(1, 2, 4).at(edge + 5, 0, 0, 2, 4),
            Rect.of(1, 2, 4).at(edge + 5, 0, 0, 1, 3),
            packed.at(edge - 4, 0, 0, 3, 9),
            packed.at(5, 0, 0, 4, edge + 64),
            Rect.of(4, 2, 1).at(7, 0, 0, edge + 128, 0))) {
      Rect dense = Rect.of(box.rowBytes(), box.rows(), box.slices());
      int row = (int) box.rowBytes();
      long lastRow = box.offset() + box.rowPitch() + (box.slices() - 1) * box.slicePitch();
      for (boolean onDevice : new boolean[] {false, true}) {
        byte[] data = noise(8, seed++);
        submit(Command.copy(onDevice ? upload(BYTE, data) : HostData.of(data), dense, buffer, box));
        assertThat(read(buffer.slice(lastRow, row)))
            .as("the last row of %s", box)
            .isEqualTo(Arrays.copyOfRange(data, 8 - row, 8));
        Memory back = onDevice ? allocate(BYTE, 8) : HostData.of(new byte[8]);
        submit(Command.copy(buffer, box, back, dense));
        assertThat(bytesOf(back)).as("%s", box).isEqualTo(data);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {TWO_GIB, 2 * TWO_GIB})
  void imagesAndKernelsReachPastA32BitOffset(long edge) {
    DeviceBuffer<byte[]> buffer = large(edge + 4 * MIB, MemoryFlag.READ_WRITE);
    ImageFormat format = ImageFormat.of(ImageFormat.Order.RGBA, ImageFormat.Channel.UNSIGNED_INT8);
    Memory image = closeLater(device().allocateImage(format, 2, 2));
    byte[] data = noise(16, 1);
    submit(Command.write(buffer.slice(edge + MIB, 16), data));
    task("poke", buffer.slice(edge + MIB, 16), 5, 42);
    data[5] = 42;
    submit(Command.copy(buffer.slice(edge + MIB, 16), image));
    assertThat(bytesOf(image)).isEqualTo(data);
    submit(Command.copy(image, buffer.slice(edge + 2 * MIB, 16)));
    assertThat(read(buffer.slice(edge + 2 * MIB, 16))).isEqualTo(data);
  }

  private DeviceBuffer<byte[]> large(long size, MemoryFlag access) {
    assumeTrue(
        device().info().is(DeviceType.GPU) && device().info().maxAllocationBytes() >= size,
        "it takes a GPU with buffers this large, since a CPU would fill the host's memory");
    return allocate(BYTE, size, access);
  }
}
