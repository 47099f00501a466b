package io.clactor.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.error.NoDeviceException;
import io.clactor.internal.driver.Connector;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.jocl.OpenCl;
import io.clactor.internal.runtime.Bootstrap;
import io.clactor.platform.DeviceInfo;
import io.clactor.platform.DeviceType;
import io.clactor.testing.Checks;
import io.clactor.testing.ChildJvm;
import io.clactor.testing.DeviceFixture;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Selection among one real device that is listed three times, under other names and types. */
class DeviceSelectionTest extends DeviceFixture {
  private Clactor clactor;

  private static Connector posingAs(String name, DeviceType type) {
    Connector real = OpenCl.connectors().get(0);
    DeviceInfo info =
        (DeviceInfo)
            Proxy.newProxyInstance(
                DeviceInfo.class.getClassLoader(),
                new Class<?>[] {DeviceInfo.class},
                (proxy, method, args) ->
                    switch (method.getName()) {
                      case "name", "toString" -> name;
                      case "type" -> type;
                      case "is" -> args[0].equals(type) || args[0].equals(DeviceType.ALL);
                      case "equals" -> proxy == args[0];
                      default -> method.invoke(real.info(), args);
                    });
    return new Connector() {
      @Override
      public DeviceInfo info() {
        return info;
      }

      @Override
      public Driver open(Config settings, Events events) {
        return real.open(settings, events);
      }
    };
  }

  private static Bootstrap threeDevices() {
    return new Bootstrap()
        .connectors(
            List.of(
                posingAs("Alder", DeviceType.CPU),
                posingAs("Birch 4090", DeviceType.GPU),
                posingAs("Cedar", DeviceType.GPU)));
  }

  private static Config choosing(String selector) {
    return ConfigFactory.parseMap(Map.of("clactor.device", selector));
  }

  @BeforeAll
  void start() {
    clactor = threeDevices().config(choosing("")).start();
  }

  @AfterAll
  void stop() {
    clactor.close();
  }

  @Test
  void theDefaultIsTheFirstGpu() {
    assertThat(clactor.device().info().name()).isEqualTo("Birch 4090");
    assertThat(clactor.devices()).hasSize(3).element(1).isSameAs(clactor.device());
    assertThat(clactor.devices(DeviceType.GPU))
        .extracting(device -> device.info().name())
        .containsExactly("Birch 4090", "Cedar");
    assertThat(clactor.devices(DeviceType.ACCELERATOR)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "cpu, Alder",
    "GPU, Birch 4090",
    "2, Cedar",
    "0, Alder",
    "eDA, Cedar",
    "birch 40, Birch 4090",
    "4090, Birch 4090",
    "' cedar ', Cedar"
  })
  void aSelectorIsATypeAnIndexOrAPartOfAName(String selector, String name) {
    assertThat(clactor.device(selector).info().name()).isEqualTo(name);
  }

  @Test
  void aPlatformsNameSelectsItsFirstDevice() {
    Device first = clactor.devices().get(0);
    assertThat(clactor.device(first.info().platform().name())).isSameAs(first);
  }

  @ParameterizedTest
  @CsvSource({"accelerator", "Dogwood", "3", "99999999999999999999", ".*"})
  void noMatchListsTheDevices(String selector) {
    assertThatThrownBy(() -> clactor.device(selector))
        .isInstanceOf(NoDeviceException.class)
        .hasMessageContainingAll(selector, "Alder", "Birch 4090", "Cedar");
  }

  @Test
  void theSettingChoosesTheDevice() {
    Device device = adopt(Opened.of(threeDevices().config(choosing("cedar")).start())).device();
    assertThat(device.info().name()).isEqualTo("Cedar");
    assertThat(device.read(ints(device, 1)).join()).containsExactly(0);
  }

  @Test
  void aSettingThatMatchesNothingIsNamed() {
    assertThatThrownBy(
            () -> closeLater(threeDevices().config(choosing("dogwood")).start()).device())
        .isInstanceOf(NoDeviceException.class)
        .hasMessageContainingAll("dogwood", "clactor.device", "Alder");
  }

  @Test
  void theBuilderNarrowsTheDevicesAndWithoutAGpuAnyIsTheDefault() {
    Clactor cpus = closeLater(threeDevices().config(choosing("")).devices(DeviceType.CPU).start());
    assertThat(cpus.devices()).containsExactly(cpus.device());
    assertThat(cpus.device().info().name()).isEqualTo("Alder");
    assertThatThrownBy(() -> threeDevices().devices(DeviceType.ACCELERATOR).start())
        .isInstanceOf(NoDeviceException.class);
  }

  @Test
  void theBuilderTakesDevicesFromThePlatforms() {
    List<DeviceInfo> first = Clactor.platforms().get(0).devices(DeviceType.ALL).subList(0, 1);
    assertThat(closeLater(Clactor.builder().devices(first).start()).deviceInfos()).isEqualTo(first);
  }

  @Test
  void theEnvironmentVariableChoosesTheDevice() throws Exception {
    ChildJvm.Result result = ChildJvm.of(PrintDevice.class).env("CLACTOR_DEVICE", "CEDAR").run();
    assertThat(result.output()).contains("chose Cedar");
    assertThat(result.exitCode()).isZero();
  }

  static final class PrintDevice {
    public static void main(String[] args) {
      try (Clactor clactor = threeDevices().start()) {
        System.out.println("chose " + clactor.device().info().name());
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "queue.lanes, 0",
    "queue.completion, sometimes",
    "queue.native-out-of-order, perhaps",
    "queue.watchdog-interval, 0s",
    "limits.pending-commands, -1",
    "limits.device-memory, lots",
    "limits.staged-bytes, 0",
    "limits.spoiled-ranges, 0",
    "tenants.gold.weight, 0",
    "threads.copy, 0",
    "isolation, thread"
  })
  void aBadSettingIsNamedAtTheStart(String setting, String value) {
    assertThatThrownBy(() -> closeLater(Clactor.start(Checks.settings(setting + " = " + value))))
        .hasMessageContaining(setting);
  }
}
