package io.clactor.internal.platform;

import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.internal.driver.Connector;
import io.clactor.internal.driver.jocl.OpenCl;
import io.clactor.platform.DeviceInfo;
import io.clactor.platform.DeviceType;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DeviceDescriptionTest {
  @Test
  void aRealDeviceComesBackEqualFromItsProperties() {
    List<DeviceInfo> devices =
        OpenCl.platforms().stream()
            .flatMap(platform -> platform.devices(DeviceType.ALL).stream())
            .toList();
    assertThat(OpenCl.connectors()).map(Connector::info).isEqualTo(devices);
    assertThat(devices)
        .allSatisfy(
            device -> {
              DeviceDescription copy =
                  DeviceDescription.of(((DeviceDescription) device).properties());
              assertThat(copy).isEqualTo(device).hasSameHashCodeAs(device);
              assertThat(copy.platform()).isEqualTo(device.platform());
              assertThat(device.platform().devices(device.type())).contains(device);
              assertThat(device.platform().devices(DeviceType.DEFAULT)).hasSize(1);
            });
  }

  @Test
  void selectsByTypeAndTellsIdenticalCardsApart() {
    PlatformDescription platform =
        new PlatformDescription(
            Map.of("CL_PLATFORM_NAME", "p"),
            List.of(device(0, 4 | 1), device(1, 4), device(2, 4), device(3, 8)));
    List<DeviceInfo> all = platform.devices(DeviceType.ALL);
    assertThat(all)
        .doesNotHaveDuplicates()
        .map(DeviceInfo::type)
        .containsExactly(DeviceType.GPU, DeviceType.GPU, DeviceType.GPU, DeviceType.ACCELERATOR);
    assertThat(platform.devices(DeviceType.DEFAULT)).containsExactly(all.get(0));
    assertThat(platform.devices(DeviceType.ACCELERATOR)).containsExactly(all.get(3));
    assertThat(platform.devices(DeviceType.CPU)).isEmpty();
    assertThat(all.get(0).extensions()).isEmpty();
    assertThat(all.get(0).maxWorkItemSizes()).isEmpty();
  }

  private static Map<String, Integer> device(int index, int type) {
    return Map.of(DeviceDescription.INDEX, index, "CL_DEVICE_TYPE", type);
  }
}
