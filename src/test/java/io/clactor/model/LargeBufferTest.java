package io.clactor.model;

import static io.clactor.memory.ElementType.BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.clactor.command.Command;
import io.clactor.command.Mapping;
import io.clactor.kernel.Arg;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.DevicePointer;
import io.clactor.memory.HostData;
import io.clactor.memory.MapMode;
import io.clactor.memory.Rect;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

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
}
