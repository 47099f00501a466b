package io.clactor.examples;

import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.command.Command;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;

/** Computes {@code y = 2x + y} on a device. It needs nothing but Clactor. */
public final class FirstProgram {
  private FirstProgram() {}

  public static void main(String[] args) {
    String source =
        """
        kernel void saxpy(float a, global const float *x, global float *y) {
          size_t i = get_global_id(0);
          y[i] += a * x[i];
        }
        """;
    float[] xs = {1, 2, 3, 4};
    float[] ys = {10, 20, 30, 40};
    int n = xs.length;

    try (Clactor clactor = Clactor.start()) { // in a service: Clactor.get(actorSystem)
      Device device = clactor.device(); // the configured one, else a GPU, else any
      Kernel saxpy = device.build(source).join().kernel("saxpy");

      CompletableFuture<float[]> result;
      try (DeviceBuffer<float[]> x = device.allocate(ElementType.FLOAT, n);
          DeviceBuffer<float[]> y = device.allocate(ElementType.FLOAT, n)) {
        device.submit(Command.write(x, xs)); // a CompletableFuture<Event>
        device.submit(Command.write(y, ys)); // may overlap the first write
        device.submit(Command.launch(saxpy, NDRange.of(n), 2f, x, y));
        result = device.read(y); // fails if any of the three did
      } // freed once their commands have finished
      System.out.println(Arrays.toString(result.join())); // [12.0, 24.0, 36.0, 48.0]
    }
  }
}
