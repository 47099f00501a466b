package io.clactor.metrics;

import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.clactor.Device;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.error.OverloadedException;
import io.clactor.kernel.NDRange;
import io.clactor.kernel.Program;
import io.clactor.memory.DeviceBuffer;
import io.clactor.testing.DeviceFixture;
import io.clactor.testkit.DeviceTestKit;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DeviceMetersTest extends DeviceFixture {
  private MeterRegistry measure(Device... devices) {
    MeterRegistry registry = new SimpleMeterRegistry();
    closeLater(DeviceMeters.of(devices)).bindTo(registry);
    return registry;
  }

  private static double value(MeterRegistry registry, String name, String... tags) {
    return registry.get(name).tags(tags).meter().measure().iterator().next().getValue();
  }

  @Test
  void measuresWorkMemoryAndFailures() {
    Device device = ownDevice("limits.pending-commands = 2");
    MeterRegistry registry = measure(device);
    DeviceBuffer<int[]> x = ints(device, 1000);
    device.submit(Command.write(x, new int[1000])).join();
    Event first = device.submit(kernels().affine(x, 1, 1).withLabel("request 1")).join();
    Event second = device.submit(kernels().affine(x, 1, 1).withLabel("request 2")).join();
    device.read(x.slice(0, 10)).join();
    CompletableFuture<Event> held = device.submit(Command.fill(x, 1).after(gate()));
    device.submit(Command.fill(x, 2));
    failure(device.submit(Command.marker()), OverloadedException.class);

    assertThat(value(registry, "clactor.commands.pending")).isEqualTo(2);
    assertThat(value(registry, "clactor.commands.refused")).isEqualTo(1);
    assertThat(value(registry, "clactor.commands.completed")).isEqualTo(4);
    assertThat(value(registry, "clactor.transfer.written")).isEqualTo(4000);
    assertThat(value(registry, "clactor.transfer.read")).isEqualTo(40);
    assertThat(value(registry, "clactor.memory.open")).isEqualTo(4000);
    assertThat(value(registry, "clactor.pool.misses")).isEqualTo(1);
    assertThat(value(registry, "clactor.device.ready", "device", device.info().name()))
        .isEqualTo(1);
    held.cancel(false);
    eventually(
        () -> {
          assertThat(value(registry, "clactor.failures", "reason", "overloaded")).isEqualTo(1);
          assertThat(value(registry, "clactor.failures", "reason", "cancelled")).isEqualTo(1);
          Timer time =
              registry.find("clactor.command.device.time").tags("kernel", "affine").timer();
          assertThat(time).isNotNull();
          assertThat((long) time.totalTime(TimeUnit.NANOSECONDS))
              .isEqualTo(first.deviceTime().plus(second.deviceTime()).toNanos());
          assertThat(value(registry, "clactor.command.wait", "kernel", "affine")).isEqualTo(2);
        });
    assertThat(registry.getMeters())
        .noneMatch(meter -> meter.getId().toString().contains("request 1"));
  }

  @Test
  void kernelTagsAreBounded() {
    List<String> names = IntStream.range(0, 100).mapToObj(i -> "k" + i).toList();
    DeviceTestKit.Builder builder = DeviceTestKit.builder();
    for (String name : names) {
      builder = builder.withKernel(name, call -> {});
    }
    Device device = closeLater(builder.start()).device();
    MeterRegistry registry = measure(device);
    Program program =
        device
            .build(
                names.stream()
                    .map(name -> "kernel void " + name + "() {}")
                    .collect(Collectors.joining()))
            .join();
    names.forEach(name -> device.submit(Command.launch(program.kernel(name), NDRange.of(2))));
    eventually(
        () ->
            assertThat(
                    registry.find("clactor.command.wait").timers().stream()
                        .mapToLong(Timer::count)
                        .sum())
                .isEqualTo(100));
    assertThat(registry.get("clactor.command.wait").timers()).hasSize(65);
    assertThat(value(registry, "clactor.command.wait", "kernel", "(other)")).isEqualTo(36);
  }

  @Test
  void devicesOfOneNameStayApart() {
    Device other = ownDevice("");
    MeterRegistry registry = measure(device(), other);
    ints(other, 10);
    assertThat(value(registry, "clactor.buffers.live", "index", "0")).isZero();
    assertThat(value(registry, "clactor.buffers.live", "index", "1")).isEqualTo(1);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> DeviceMeters.of(other).bindTo(registry))
        .withMessageContaining("already has meters");
  }

  @Test
  void closingRemovesTheMeters() {
    MeterRegistry registry = new SimpleMeterRegistry();
    try (DeviceMeters meters = DeviceMeters.of(device())) {
      meters.bindTo(registry);
      submit(Command.marker()).join();
      eventually(() -> assertThat(registry.find("clactor.command.wait").timers()).hasSize(1));
    }
    submit(Command.fill(ints(1), 1)).join();
    assertThat(registry.getMeters()).isEmpty();
  }
}
