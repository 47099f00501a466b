package io.clactor.graph;

import io.clactor.Device;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.Program;
import io.clactor.memory.ElementType;
import io.clactor.testing.Kernels;
import java.util.Arrays;

/** The one program of this package's tests, and the graphs that several of them use. */
final class GraphKernels {
  static final String SOURCE =
      """
      kernel void scale(global int* x, int factor, int n) {
        int i = get_global_id(0);
        if (i < n) x[i] *= factor;
      }
      kernel void look_up(global const int* table, global const int* keys, global int* out, int n) {
        int i = get_global_id(0);
        if (i < n) out[i] = table[keys[i]];
      }
      kernel void sum_each(global const int* x, global const int* at, global long* sums, int n) {
        int r = get_global_id(0);
        if (r < n) for (int i = at[r]; i < at[r + 1]; i++) sums[r] += x[i];
      }
      kernel void differences(global const int* x, global const int* at,
                              global int* out, global const int* out_at, int n) {
        int r = get_global_id(0);
        if (r < n) for (int i = at[r] + 1; i < at[r + 1]; i++) out[out_at[r] + i - at[r] - 1] = x[i] - x[i - 1];
      }
      """;

  private final Program program;

  GraphKernels(Device device) {
    program = device.build(SOURCE).join();
  }

  Kernel named(String name) {
    return program.kernel(name);
  }

  /** Multiplies "x" by "factor" into "y". */
  Graph scaling() {
    return Graph.builder()
        .input("x", ElementType.INT)
        .parameter("factor")
        .parameter("n", v -> (int) v.length("x"))
        .launch(named("scale"), v -> Kernels.over(v.length("x")), "x", "factor", "n")
        .output("y", "x")
        .build();
  }

  /** Gives in "out" the elements of the resident "table" at "keys". */
  Graph lookingUp() {
    return Graph.builder()
        .resident("table", ElementType.INT)
        .input("keys", ElementType.INT)
        .output("out", ElementType.INT, v -> v.length("keys"))
        .parameter("n", v -> (int) v.length("keys"))
        .launch(named("look_up"), v -> Kernels.over(v.length("keys")), "table", "keys", "out", "n")
        .build();
  }

  static int[] times(int[] values, int factor) {
    return Arrays.stream(values).map(value -> value * factor).toArray();
  }
}
