package io.clactor.metrics;

import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.DeviceListener;
import io.clactor.DeviceState;
import io.clactor.command.Command;
import io.clactor.command.CommandType;
import io.clactor.error.ClactorException;
import io.clactor.error.DeadlineException;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.ChildJvm;
import io.clactor.testing.DeviceFixture;
import io.clactor.testing.Kernels;
import io.clactor.testing.ListenerSpy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FlightEventsTest extends DeviceFixture {
  /**
   * JDK 17 can lose a long text that a new thread records after an earlier recording or dump. So
   * this is the first recording of a JVM, dumped once.
   */
  @Test
  void recordsCommandsFailuresStatesAndStatistics(@TempDir Path directory) throws Exception {
    Path file = directory.resolve("device.jfr");
    ChildJvm.Result result = ChildJvm.of(Recorded.class).run(file.toString());
    assertThat(result.exitCode()).as(result.output()).isZero();

    Map<String, List<RecordedEvent>> events =
        RecordingFile.readAllEvents(file).stream()
            .collect(Collectors.groupingBy(e -> e.getEventType().getName()));
    assertThat(events.get("io.clactor.Command"))
        .anySatisfy(
            event -> {
              assertThat(event.getString("name")).isEqualTo("step");
              assertThat(event.getString("kernel")).isEqualTo("affine");
              assertThat(event.getString("device")).isEqualTo(device().info().name());
              assertThat(result.output()).contains("took " + event.getDuration("deviceTime"));
            });
    assertThat(events.get("io.clactor.CommandFailure"))
        .extracting(e -> e.getString("reason"))
        .containsExactly("deadline");
    assertThat(events.get("io.clactor.DeviceState"))
        .extracting(e -> e.getString("state"))
        .contains("CLOSED");
    assertThat(events.get("io.clactor.DeviceStatistics"))
        .extracting(e -> e.getLong("bytesWritten"))
        .contains(400L);
  }

  static final class Recorded {
    public static void main(String[] args) throws Exception {
      try (Recording recording = new Recording()) {
        recording.enable("io.clactor.DeviceStatistics").with("period", "endChunk");
        recording.start();
        CountDownLatch heard = new CountDownLatch(2);
        FlightEvents events;
        try (Clactor clactor = Clactor.start()) {
          Device device = clactor.device();
          events = FlightEvents.install(device);
          device.addListener(atFailureAndClosing(heard));
          try (DeviceBuffer<int[]> x = device.allocate(ElementType.INT, 100)) {
            device.submit(Command.write(x, new int[100]));
            Command step = new Kernels(device).affine(x, 1, 1).withLabel("step");
            System.out.println("took " + device.submit(step).join().deviceTime());
          }
          failure(
              device.submit(
                  Command.marker().after(new CompletableFuture<>(), Duration.ofMillis(1))),
              DeadlineException.class);
        }
        heard.await();
        recording.dump(Path.of(args[0]));
        events.close();
      }
    }

    /** Listeners hear in the order of their adding, so the recorder has heard before this one. */
    private static DeviceListener atFailureAndClosing(CountDownLatch heard) {
      return new DeviceListener() {
        @Override
        public void commandFailed(CommandType type, String name, ClactorException failure) {
          heard.countDown();
        }

        @Override
        public void stateChanged(DeviceState state) {
          if (state == DeviceState.CLOSED) {
            heard.countDown();
          }
        }
      };
    }
  }

  @Test
  void listensOnlyWhileARecordingRuns() {
    Set<Object> listeners = ConcurrentHashMap.newKeySet();
    Device watched = ListenerSpy.around(device(), listeners);
    closeLater(FlightEvents.install(watched));
    assertThat(listeners).isEmpty();
    Recording first = closeLater(new Recording());
    Recording second = closeLater(new Recording());
    first.start();
    second.start();
    first.stop();
    assertThat(listeners).hasSize(1);
    FlightEvents late = FlightEvents.install(watched);
    assertThat(listeners).hasSize(2);
    late.close();
    assertThat(listeners).hasSize(1);
    second.stop();
    assertThat(listeners).isEmpty();
  }
}
