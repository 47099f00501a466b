package io.clactor.docs;

import static io.clactor.memory.ElementType.FLOAT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.clactor.Device;
import io.clactor.ScopeOptions;
import io.clactor.command.Command;
import io.clactor.error.SpoiledException;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.memory.DeviceBuffer;
import io.clactor.testkit.ClactorExtension;
import io.clactor.testkit.DeviceTestKit;
import io.clactor.testkit.HeldLaunch;
import io.clactor.testkit.KernelCall;
import java.nio.FloatBuffer;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class TestingDocTest {
  /** The service under test. */
  static final class Scaler {
    private final Device device;
    private final Kernel scale;

    Scaler(Device device) {
      this.device = device;
      String source = "kernel void scale(float by, global float *x) { x[get_global_id(0)] *= by; }";
      this.scale = device.build(source).join().kernel("scale");
    }

    CompletableFuture<float[]> twice(float... values) {
      return device.request(
          ScopeOptions.defaults(),
          scope -> {
            DeviceBuffer<float[]> x = scope.allocate(FLOAT, values.length);
            scope.submit(Command.write(x, values));
            scope.submit(Command.launch(scale, NDRange.of(values.length), 2f, x));
            return scope.read(x);
          });
    }
  }

  static void scale(KernelCall call) {
    FloatBuffer x = call.floats("x");
    float by = call.floatValue("by");
    call.forEach(i -> x.put(i, x.get(i) * by));
  }

  @RegisterExtension
  static final ClactorExtension CLACTOR =
      ClactorExtension.testDevice(
          DeviceTestKit.builder().withKernel("scale", TestingDocTest::scale));

  @Test
  void doubles(Device device) {
    assertThat(new Scaler(device).twice(1, 2).join()).containsExactly(2, 4);
  }

  @Test
  void answersOnlyWhenTheKernelEnds(DeviceTestKit kit) {
    kit.holdLaunches();
    CompletableFuture<float[]> answer = new Scaler(kit.device()).twice(21);
    HeldLaunch launch = kit.awaitLaunch();
    assertThat(answer).isNotDone();
    launch.complete();
    assertThat(answer.join()).containsExactly(42);
  }

  @Test
  void neverAnswersWithStaleData(DeviceTestKit kit) {
    kit.failNextLaunch("scale");
    CompletableFuture<float[]> answer = new Scaler(kit.device()).twice(21);
    assertThatThrownBy(answer::join).hasCauseInstanceOf(SpoiledException.class);
  }
}
