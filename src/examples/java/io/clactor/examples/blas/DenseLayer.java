package io.clactor.examples.blas;

import static io.clactor.memory.ElementType.FLOAT;
import static org.jocl.blast.CLBlastLayout.CLBlastLayoutRowMajor;
import static org.jocl.blast.CLBlastTranspose.CLBlastTransposeNo;

import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.Scope;
import io.clactor.command.Command;
import io.clactor.command.NativeTask;
import io.clactor.kernel.Arg;
import io.clactor.kernel.NDRange;
import io.clactor.kernel.Program;
import io.clactor.memory.DeviceBuffer;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.jocl.blast.CLBlast;
import org.jocl.blast.CLBlastStatusCode;

/**
 * One layer of a neural network: our kernel centres the input, CLBlast multiplies it by the
 * weights, and our kernel cuts off what is negative. The host waits for nothing in between. Safe on
 * any thread.
 */
public final class DenseLayer {
  private static final String SOURCE =
      """
      kernel void centre(global float* x, float mean) { x[get_global_id(0)] -= mean; }
      kernel void relu(global float* y) { y[get_global_id(0)] = fmax(y[get_global_id(0)], 0.0f); }
      """;

  private final Device device;
  private final Program program;

  /** Builds the kernels, and waits for them. */
  public DenseLayer(Device device) {
    this.device = device;
    this.program = device.build(SOURCE).join();
  }

  public static void main(String[] args) {
    try (Clactor clactor = Clactor.start()) {
      float[] input = {2, 3, 4, 0, 1, 5};
      float[] weights = {1, -1, 2, 0, 1, 1};
      float[] output = new DenseLayer(clactor.device()).apply(input, 1f, weights, 3).join();
      System.out.println(Arrays.toString(output));
    }
  }

  /**
   * Computes {@code max(0, (input - mean) * weights)}. Both matrices are stored row after row;
   * {@code input} has {@code width} columns and {@code weights} has {@code width} rows.
   */
  public CompletableFuture<float[]> apply(float[] input, float mean, float[] weights, int width) {
    if (width <= 0 || input.length % width != 0 || weights.length % width != 0) {
      throw new IllegalArgumentException(
          "a width of %d does not divide %d inputs and %d weights"
              .formatted(width, input.length, weights.length));
    }
    long rows = input.length / width;
    long columns = weights.length / width;
    try (Scope scope = device.scope()) {
      DeviceBuffer<float[]> x = scope.copyOf(FLOAT, input);
      DeviceBuffer<float[]> w = scope.copyOf(FLOAT, weights);
      DeviceBuffer<float[]> y = scope.allocate(FLOAT, rows * columns);
      scope.submit(Command.launch(program.kernel("centre"), NDRange.of(x.length()), x, mean));
      scope.submit(multiply(x, w, y, rows, columns, width));
      scope.submit(Command.launch(program.kernel("relu"), NDRange.of(y.length()), y));
      return scope.read(y);
    }
  }

  /** The command {@code c = a * b}, for {@code a} of m x k and {@code b} of k x n. */
  public static Command multiply(
      DeviceBuffer<float[]> a,
      DeviceBuffer<float[]> b,
      DeviceBuffer<float[]> c,
      long m,
      long n,
      long k) {
    NativeTask sgemm =
        handles -> {
          int status =
              CLBlast.CLBlastSgemm(
                  CLBlastLayoutRowMajor,
                  CLBlastTransposeNo,
                  CLBlastTransposeNo,
                  m,
                  n,
                  k,
                  1f,
                  handles.memory(a),
                  handles.offset(a),
                  k,
                  handles.memory(b),
                  handles.offset(b),
                  n,
                  0f,
                  handles.memory(c),
                  handles.offset(c),
                  n,
                  handles.queue(),
                  null);
          if (status != CLBlastStatusCode.CLBlastSuccess) {
            throw new IllegalStateException("SGEMM failed: " + CLBlastStatusCode.stringFor(status));
          }
        };
    return Command.lend(sgemm, Arg.in(a), Arg.in(b), Arg.out(c)).withLabel("sgemm");
  }
}
