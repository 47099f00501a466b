package io.clactor.docs;

import static io.clactor.testing.Checks.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.DeviceListener;
import io.clactor.DeviceState;
import io.clactor.command.Command;
import io.clactor.memory.DeviceBuffer;
import io.clactor.metrics.DeviceMeters;
import io.clactor.metrics.FlightEvents;
import io.clactor.metrics.Timeline;
import io.clactor.testing.DeviceFixture;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OperationsDocTest extends DeviceFixture {
  @Test
  void readiness() {
    Opened opened = openOwn("");
    Device device = opened.device();
    device.submit(Command.marker()).join();
    AtomicBoolean ready = new AtomicBoolean();
    device.addListener(
        new DeviceListener() {
          @Override
          public void stateChanged(DeviceState state) {
            ready.set(state == DeviceState.READY);
          }
        });
    eventually(() -> assertThat(ready).isTrue());
    opened.closer().run();
    eventually(() -> assertThat(ready).isFalse());
  }

  @Test
  void metersAndEvents() {
    Clactor clactor = closeLater(Clactor.start());
    MeterRegistry registry = new SimpleMeterRegistry();
    DeviceMeters meters = DeviceMeters.of(clactor.devices());
    meters.bindTo(registry);
    closeLater(meters);
    FlightEvents events = FlightEvents.install(clactor.devices());
    closeLater(events);
    assertThat(registry.get("clactor.commands.pending").gauges()).hasSameSizeAs(clactor.devices());
  }

  @Test
  void timeline(@TempDir Path directory) throws IOException {
    Device device = device();
    DeviceBuffer<int[]> buffer = ints(4);
    Path file = directory.resolve("trace.json");
    try (Timeline timeline = Timeline.start(device)) {
      device.submit(Command.fill(buffer, 7).withLabel("reset")).join();
      timeline.writeTo(file);
    }
    assertThat(file).content().contains("\"reset\"");
  }
}
