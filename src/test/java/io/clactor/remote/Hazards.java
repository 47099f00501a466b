package io.clactor.remote;

import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Device;
import io.clactor.Scope;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.kernel.NDRange;
import io.clactor.kernel.Program;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Work that goes wrong, or that is long enough to be interrupted. */
public final class Hazards {
  public static final String SOURCE =
      """
      kernel void wild(global int* nowhere) { nowhere[get_global_id(0)] = 1; }
      kernel void endless(volatile global int* x) { while (x[0] == 0) x[1]++; }
      kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }
      """;

  /** The elements of 256 MiB of {@code int}. */
  public static final int LARGE = 64 << 20;

  private Hazards() {}

  public static Command wild(Program program) {
    return Command.launch(program.kernel("wild"), NDRange.of(1), (Object) null);
  }

  public static void assertWorks(Device device, Program program) {
    try (Scope scope = device.scope()) {
      DeviceBuffer<int[]> x = scope.copyOf(ElementType.INT, new int[] {21});
      scope.submit(Command.launch(program.kernel("twice"), NDRange.of(1), x));
      assertThat(scope.read(x).join()).containsExactly(42);
    }
  }

  /** Starts far more writing than can end soon, and returns once some of it has arrived. */
  public static List<CompletableFuture<Event>> startLongTransfer(Scope scope) {
    int[] data = new int[LARGE / 8];
    DeviceBuffer<int[]> buffer = scope.allocate(ElementType.INT, data.length);
    List<CompletableFuture<Event>> writes =
        Stream.generate(() -> scope.submit(Command.write(buffer, data))).limit(2000).toList();
    writes.get(0).join();
    return writes;
  }
}
