package io.clactor.bench;

import io.clactor.Device;
import io.clactor.graph.Graph;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.kernel.Program;
import io.clactor.memory.ElementType;

/** A device with the benchmark's kernels. The baselines build the same source. */
record Subject(Device device, Kernel count, Kernel shift, Kernel spin, Kernel fault) {
  static final String SOURCE =
      """
      kernel void count(global int* total, int step) { total[0] += step; }

      kernel void shift(global float* x, float by) { x[get_global_id(0)] += by; }

      kernel void spin(global uint* x, uint a, uint c, long rounds) {
        uint value = x[get_global_id(0)];
        for (long i = 0; i < rounds; i++) value = value * a + c;
        x[get_global_id(0)] = value;
      }

      kernel void fault(global int* nowhere) { nowhere[0] = 1; }
      """;

  /** The work-items in a group of {@code shift} and {@code spin}. */
  static final int GROUP = 256;

  static final NDRange ONE = NDRange.of(1);

  static Subject on(Device device) {
    Program program = device.build(SOURCE).join();
    return new Subject(
        device,
        program.kernel("count"),
        program.kernel("shift"),
        program.kernel("spin"),
        program.kernel("fault"));
  }

  static NDRange range(long items) {
    return NDRange.of(items).local(GROUP);
  }

  /** Uploads "x", adds "by" to each element and downloads "y". */
  Graph shifting() {
    return Graph.builder()
        .input("x", ElementType.FLOAT)
        .parameter("by")
        .launch(shift, v -> range(v.length("x")), "x", "by")
        .output("y", "x")
        .build();
  }
}
