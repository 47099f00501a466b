package io.clactor.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Device;
import io.clactor.command.Command;
import io.clactor.kernel.Arg;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.kernel.ProgramSource;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.DeviceFixture;
import org.junit.jupiter.api.Test;

/** The snippets of docs/kernels.md. */
class KernelsDocTest extends DeviceFixture {
  @Test
  void buildsAndLaunches() {
    Device device = device();
    int n = 3;
    ProgramSource source =
        ProgramSource.ofResource(getClass(), "scale.cl")
            .withHeader("weights.h", "constant float WEIGHT = 2;")
            .withDefine("BIAS", "(1 + 0.5f)")
            .withOptions("-cl-mad-enable");
    Kernel scale = device.build(source).join().kernel("scale");

    try (DeviceBuffer<float[]> in = device.copyOf(ElementType.FLOAT, new float[] {1, 2, 3});
        DeviceBuffer<float[]> out = device.allocate(ElementType.FLOAT, n)) {
      NDRange range = NDRange.of(n).local(64).roundedUp();
      device.submit(Command.launch(scale, range, in, Arg.out(out), n, new float[] {10, 100}));
      assertThat(device.read(out).join()).containsExactly(121.5f, 141.5f, 161.5f);
    }
  }
}
