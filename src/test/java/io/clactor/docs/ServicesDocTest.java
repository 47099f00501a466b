package io.clactor.docs;

import static io.clactor.memory.ElementType.FLOAT;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Device;
import io.clactor.Scope;
import io.clactor.ScopeOptions;
import io.clactor.command.Command;
import io.clactor.command.Priority;
import io.clactor.error.DeadlineException;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.memory.DeviceBuffer;
import io.clactor.stream.DeviceFlows;
import io.clactor.stream.DeviceStage;
import io.clactor.testing.DeviceFixture;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.stream.javadsl.JavaFlowSupport;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.Source;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ServicesDocTest extends DeviceFixture {
  private Kernel saxpy;

  @BeforeEach
  void build() {
    saxpy = kernels().named("saxpy");
  }

  CompletableFuture<float[]> triple(Scope scope, float[] values) {
    DeviceBuffer<float[]> x = scope.allocate(FLOAT, values.length);
    DeviceBuffer<float[]> y = scope.allocate(FLOAT, values.length);
    scope.submit(Command.write(x, values));
    scope.submit(Command.launch(saxpy, NDRange.of(values.length), 3f, x, y));
    return scope.read(y);
  }

  @Test
  void request() {
    Device device =
        ownDevice(
            "tenants { gold.weight = 3, trial { pending-commands = 64, device-memory = 256MiB } }");
    float[] values = {1, 2};
    ScopeOptions options =
        ScopeOptions.defaults()
            .withDeadline(Duration.ofSeconds(30))
            .withReservation(3, 2L * values.length * Float.BYTES)
            .withPriority(Priority.HIGH)
            .withTenant("gold");
    CompletableFuture<float[]> result = device.request(options, scope -> triple(scope, values));
    assertThat(result.join()).containsExactly(3, 6);
  }

  @Test
  void streams() throws Exception {
    Device device = device();
    ActorSystem<Void> system = ActorSystem.create(Behaviors.empty(), "docs");
    closeLater(system::terminate);
    List<float[]> arrays = List.of(new float[] {1, 2}, new float[] {3, 4});

    ScopeOptions options = ScopeOptions.defaults().withReservation(3, 1 << 20);
    DeviceStage<float[], float[]> stage =
        DeviceStage.of(device, options, this::triple)
            .withParallelism(16)
            .skipping(failure -> failure instanceof DeadlineException);

    CompletionStage<List<float[]>> results =
        Source.from(arrays).via(DeviceFlows.of(stage)).runWith(Sink.seq(), system);

    Flow.Processor<float[], float[]> processor = stage.toProcessor();

    assertThat(results.toCompletableFuture().join())
        .containsExactly(new float[] {3, 6}, new float[] {9, 12});
    CompletionStage<float[]> last =
        Source.from(arrays)
            .via(JavaFlowSupport.Flow.fromProcessor(() -> processor))
            .runWith(Sink.last(), system);
    assertThat(last.toCompletableFuture().join()).containsExactly(9, 12);
  }
}
