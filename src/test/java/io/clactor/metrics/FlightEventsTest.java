package io.clactor.metrics;

import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Device;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.error.DeadlineException;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.DeviceFixture;
import io.clactor.testing.ListenerSpy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FlightEventsTest extends DeviceFixture {
  @Test
  void recordsCommandsFailuresStatesAndStatistics(@TempDir Path directory) {
    Opened opened = openOwn("");
    Device device = opened.device();
    closeLater(FlightEvents.install(device));
    Recording recording = closeLater(new Recording());
    recording.enable("io.clactor.DeviceStatistics").with("period", "endChunk");
    recording.start();
    Event launch;
    try (DeviceBuffer<int[]> x = device.allocate(ElementType.INT, 100)) {
      device.submit(Command.write(x, new int[100]));
      launch = device.submit(kernels().affine(x, 1, 1).withLabel("step")).join();
    }
    failure(
        device.submit(Command.marker().after(gate(), Duration.ofMillis(1))),
        DeadlineException.class);
    opened.closer().run();

    eventually(
        () -> {
          Path file = directory.resolve("device.jfr");
          recording.dump(file);
          Map<String, List<RecordedEvent>> events =
              RecordingFile.readAllEvents(file).stream()
                  .collect(Collectors.groupingBy(e -> e.getEventType().getName()));
          assertThat(events.get("io.clactor.Command"))
              .anySatisfy(
                  event -> {
                    assertThat(event.getString("name")).isEqualTo("step");
                    assertThat(event.getString("kernel")).isEqualTo("affine");
                    assertThat(event.getString("device")).isEqualTo(device.info().name());
                    assertThat(event.getDuration("deviceTime")).isEqualTo(launch.deviceTime());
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
        });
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
