package io.clactor.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.clactor.error.DriverException;
import io.clactor.internal.driver.Driver;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class StagingTest {
  private final AtomicInteger pinned = new AtomicInteger();

  @Test
  void aFailedStartLeavesNothingPinned() {
    DriverException full = new DriverException("no more pinned memory", -6);
    Driver pinsOnce =
        (Driver)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Driver.class},
                (proxy, method, args) -> {
                  if (pinned.get() > 0) {
                    throw full;
                  }
                  return pin((int) args[0]);
                });
    assertThatThrownBy(() -> new Staging(pinsOnce, 1 << 20)).isSameAs(full);
    assertThat(pinned).hasValue(0);
  }

  private Driver.Pinned pin(int size) {
    ByteBuffer bytes = ByteBuffer.allocate(size);
    pinned.incrementAndGet();
    return new Driver.Pinned() {
      @Override
      public ByteBuffer bytes() {
        return bytes;
      }

      @Override
      public void release() {
        pinned.decrementAndGet();
      }
    };
  }
}
