package io.clactor.docs;

import static io.clactor.memory.ElementType.FLOAT;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.command.Command;
import io.clactor.internal.driver.Connector;
import io.clactor.internal.driver.jocl.OpenCl;
import io.clactor.internal.runtime.Bootstrap;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.DevicePointer;
import io.clactor.memory.HostBuffer;
import io.clactor.memory.HostPointer;
import io.clactor.memory.MemoryFlag;
import io.clactor.testing.DeviceFixture;
import io.clactor.testing.Kernels;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The snippets of docs/migration.md. */
class MigrationDocTest extends DeviceFixture {
  @Test
  void aHostProgram() {
    Device device = device();
    String source = Kernels.SOURCE;
    float[] xs = {1, 2, 3};
    float[] ys = {10, 20, 30};

    Kernel saxpy = device.build(source).join().kernel("saxpy");
    try (DeviceBuffer<float[]> x = device.copyOf(FLOAT, xs, MemoryFlag.READ_ONLY);
        DeviceBuffer<float[]> y = device.copyOf(FLOAT, ys)) {
      device.submit(Command.launch(saxpy, NDRange.of(xs.length), 2f, x, y));
      device.submit(Command.read(y, ys)).join();
    }

    assertThat(ys).containsExactly(12, 24, 36);
  }

  @Test
  void pointers() {
    Device device = device();
    DeviceBuffer<float[]> buffer = closeLater(device.allocate(FLOAT, 8));
    HostBuffer<float[]> pinned = closeLater(device.allocateHost(FLOAT, 4).join());

    HostPointer<float[]> host = HostPointer.to(pinned);
    host.use(bytes -> bytes.putFloat(1.5f).putFloat(2.5f));
    DevicePointer<float[]> target = DevicePointer.to(buffer).advance(3).align(16);
    device.submit(Command.copy(host.buffer(2), target.buffer(2)));
    long handle = target.toHandle();
    DevicePointer<float[]> second = DevicePointer.fromHandle(FLOAT, handle + Float.BYTES);

    assertThat(read(buffer)).containsExactly(0, 0, 0, 0, 1.5f, 2.5f, 0, 0);
    assertThat(read(second.buffer(1))).containsExactly(2.5f);
  }

  @Test
  void switchingTheMemoryContext() {
    Connector connector = OpenCl.connectors().get(0);
    Clactor clactor = new Bootstrap().connectors(List.of(connector, connector)).start();
    Device other = adopt(new Opened(clactor.devices().get(1), clactor::close)).device();
    DeviceBuffer<float[]> buffer = clactor.devices().get(0).copyOf(FLOAT, new float[] {1, 2});

    DeviceBuffer<float[]> moved = other.allocate(buffer.type(), buffer.length());
    other.submit(Command.copy(buffer, moved));
    buffer.close();

    assertThat(other.read(closeLater(moved)).join()).containsExactly(1, 2);
  }
}
