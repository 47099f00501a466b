package io.clactor.model;

import static io.clactor.memory.ElementType.FLOAT;
import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.clactor.command.Command;
import io.clactor.command.NativeTask;
import io.clactor.error.ClactorException;
import io.clactor.error.ClosedException;
import io.clactor.error.SpoiledException;
import io.clactor.examples.blas.DenseLayer;
import io.clactor.kernel.Arg;
import io.clactor.memory.DeviceBuffer;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_context;
import org.jocl.cl_device_id;
import org.junit.jupiter.api.Test;

class OtherLibraryTest extends ModelFixture {
  private static float[] smallNumbers(int length, long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    float[] numbers = new float[length];
    for (int i = 0; i < length; i++) {
      numbers[i] = random.nextInt(-8, 9);
    }
    return numbers;
  }

  @Test
  void clBlastMultipliesBetweenTwoOfOurKernels() {
    int rows = 17;
    int width = 23;
    int columns = 9;
    float[] input = smallNumbers(rows * width, 1);
    float[] weights = smallNumbers(width * columns, 2);
    float[] expected = new float[rows * columns];
    for (int i = 0; i < expected.length; i++) {
      float sum = 0;
      for (int k = 0; k < width; k++) {
        sum += (input[i / columns * width + k] - 2) * weights[k * columns + i % columns];
      }
      expected[i] = Math.max(0, sum);
    }
    assertThat(new DenseLayer(device()).apply(input, 2, weights, width).join())
        .containsExactly(expected, within(0f));
  }

  @Test
  void clBlastWorksOnSlicesOfOneBuffer() {
    DeviceBuffer<float[]> all =
        upload(FLOAT, new float[] {-1, 1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0, -1});
    submit(DenseLayer.multiply(all.slice(1, 4), all.slice(5, 4), all.slice(9, 4), 2, 2, 2));
    assertThat(read(all.slice(8, 6))).containsExactly(8, 19, 22, 43, 50, -1);
  }

  @Test
  void plainJoclCallsRunInDependencyOrder() {
    DeviceBuffer<int[]> from = ints(4);
    DeviceBuffer<int[]> whole = ints(6);
    DeviceBuffer<int[]> to = whole.slice(1, 4);
    NativeTask copy =
        handles ->
            assertThat(
                    CL.clEnqueueCopyBuffer(
                        handles.queue(),
                        handles.memory(from),
                        handles.memory(to),
                        4 * handles.offset(from),
                        4 * handles.offset(to),
                        16,
                        0,
                        null,
                        null))
                .isEqualTo(CL.CL_SUCCESS);
    CompletableFuture<Void> gate = gate();
    submit(Command.write(from, counting(1, 4)).after(gate));
    submit(Command.lend(copy, Arg.in(from), Arg.out(to)));
    submit(Command.fill(from, 0));
    submit(kernels().affine(whole, 10, 1));
    gate.complete(null);
    assertThat(read(whole)).containsExactly(1, 11, 21, 31, 41, 1);
  }

  @Test
  void theQueueBelongsToTheLentContextAndDevice() {
    cl_context context = new cl_context();
    cl_device_id id = new cl_device_id();
    long[] properties = new long[1];
    run(
        Command.lend(
            handles -> {
              CL.clGetCommandQueueInfo(
                  handles.queue(), CL.CL_QUEUE_CONTEXT, 8, Pointer.to(context), null);
              CL.clGetCommandQueueInfo(
                  handles.queue(), CL.CL_QUEUE_DEVICE, 8, Pointer.to(id), null);
              CL.clGetCommandQueueInfo(
                  handles.queue(), CL.CL_QUEUE_PROPERTIES, 8, Pointer.to(properties), null);
              assertThat(context).isEqualTo(handles.context());
              assertThat(id).isEqualTo(handles.device());
            }));
    assertThat(properties[0] & CL.CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE).isZero();
  }

  @Test
  void anUndeclaredBufferIsNotLent() {
    DeviceBuffer<int[]> declared = ints(1);
    DeviceBuffer<int[]> undeclared = intsOf(5);
    ClactorException failed =
        failure(
            submit(Command.lend(handles -> handles.memory(undeclared), declared)),
            ClactorException.class);
    assertThat(failed).hasRootCauseInstanceOf(IllegalArgumentException.class);
    failure(device().read(declared), SpoiledException.class);
    assertThat(read(undeclared)).containsExactly(5);
  }

  @Test
  void handlesKeptPastTheTaskAreAnError() {
    DeviceBuffer<int[]> buffer = ints(1);
    AtomicReference<NativeTask.Handles> kept = new AtomicReference<>();
    run(Command.lend(kept::set, buffer));
    assertThatThrownBy(() -> kept.get().memory(buffer))
        .isInstanceOfAny(IllegalStateException.class, ClosedException.class);
  }
}
