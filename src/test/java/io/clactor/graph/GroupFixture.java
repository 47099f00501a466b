package io.clactor.graph;

import static io.clactor.testing.Checks.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Device;
import io.clactor.DeviceListener;
import io.clactor.DeviceState;
import io.clactor.bench.soak.Faults;
import io.clactor.testing.DeviceFixture;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;

/** Tests with several contexts of the real device, each of which can be lost by itself. */
abstract class GroupFixture extends DeviceFixture {
  GraphKernels program;

  record Card(Device device, Faults faults) {
    /** Loses the device, and waits until it knows. */
    void lose() {
      CompletableFuture<Void> noticed = new CompletableFuture<>();
      DeviceListener listener =
          new DeviceListener() {
            @Override
            public void stateChanged(DeviceState state) {
              if (state == DeviceState.RESTARTING || state == DeviceState.LOST) {
                noticed.complete(null);
              }
            }
          };
      device.addListener(listener);
      faults.events().lost("the test lost the device");
      noticed.join();
      device.removeListener(listener);
    }

    /** Loses the device, which stays away until {@code back} completes. */
    void loseUntil(CompletableFuture<?> back) {
      faults.openAfter(back);
      lose();
    }

    void awaitReady() {
      eventually(() -> assertThat(device.state()).isEqualTo(DeviceState.READY));
    }
  }

  @BeforeAll
  final void build() {
    program = new GraphKernels(device());
  }

  /** A device that comes back after it is lost. */
  final Card card() {
    return card(new Faults().reopening());
  }

  final Card card(Faults faults) {
    Card card = new Card(ownDevice("restart.max-backoff = 20ms", faults), faults);
    card.awaitReady();
    return card;
  }

  final DeviceGroup group(Card... cards) {
    return group(DeviceGroup.builder(), cards);
  }

  final DeviceGroup group(DeviceGroup.Builder builder, Card... cards) {
    return closeLater(builder.build(Stream.of(cards).map(Card::device).toList()));
  }
}
