package io.clactor.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.DeviceState;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

class ClactorExtensionTest {
  private static final List<Device> SUPPLIED = new CopyOnWriteArrayList<>();

  private static TestExecutionSummary run(Class<?> sample) {
    SUPPLIED.clear();
    SummaryGeneratingListener listener = new SummaryGeneratingListener();
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(selectClass(sample))
                .configurationParameter("junit.jupiter.conditions.deactivate", "*DisabledCondition")
                .build(),
            listener);
    return listener.getSummary();
  }

  @Test
  void eachTestGetsItsOwnTestDeviceAndALeakFailsIt() {
    TestExecutionSummary summary = run(Simulated.class);
    assertThat(summary.getTestsSucceededCount()).isEqualTo(1);
    assertThat(summary.getFailures())
        .singleElement()
        .satisfies(
            failure -> {
              assertThat(failure.getTestIdentifier().getDisplayName()).startsWith("leaks");
              assertThat(failure.getException()).hasMessageContaining("unreachable while open: 1");
            });
    assertThat(SUPPLIED)
        .hasSize(2)
        .doesNotHaveDuplicates()
        .allMatch(device -> device.state() == DeviceState.CLOSED);
  }

  @Test
  void aClassSharesOneRealDeviceAndItsResidentBuffers() {
    TestExecutionSummary summary = run(Real.class);
    assertThat(summary.getFailures())
        .extracting(TestExecutionSummary.Failure::getException)
        .isEmpty();
    assertThat(summary.getTestsSucceededCount()).isEqualTo(1);
    assertThat(SUPPLIED).hasSize(2).containsOnly(SUPPLIED.get(0));
    assertThat(SUPPLIED.get(0).state()).isEqualTo(DeviceState.CLOSED);
  }

  @Disabled("run by the enclosing test")
  static class Simulated {
    @RegisterExtension
    static final ClactorExtension CLACTOR = ClactorExtension.testDevice(DeviceTestKit.builder());

    @Test
    void clean(Device device, DeviceTestKit kit, Clactor clactor) {
      SUPPLIED.add(device);
      assertThat(device).isSameAs(kit.device()).isSameAs(clactor.device());
    }

    @Test
    void leaks(Device device) {
      SUPPLIED.add(device);
      device.allocate(ElementType.INT, 1);
      io.clactor.testing.Checks.afterCollection(
          () -> assertThat(device.stats().leaks()).isEqualTo(1));
    }
  }

  @Disabled("run by the enclosing test")
  static class Real {
    @RegisterExtension static final ClactorExtension CLACTOR = ClactorExtension.realDevice();
    static DeviceBuffer<int[]> resident;

    @BeforeAll
    static void upload(Device device) {
      SUPPLIED.add(device);
      resident = device.copyOf(ElementType.INT, new int[] {7});
    }

    @Test
    void reads(Device device) {
      SUPPLIED.add(device);
      assertThat(device.read(resident).join()).containsExactly(7);
    }
  }
}
