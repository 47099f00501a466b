package io.clactor.examples;

import static io.clactor.testing.Checks.assertIdle;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.clactor.examples.Customer.Outlook;
import io.clactor.examples.Customer.Portfolio;
import io.clactor.testing.Checks;
import io.clactor.testing.DeviceFixture;
import io.clactor.testkit.DeviceTestKit;
import java.util.List;
import org.apache.pekko.actor.testkit.typed.javadsl.ActorTestKit;
import org.apache.pekko.actor.testkit.typed.javadsl.TestProbe;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.pattern.StatusReply;
import org.junit.jupiter.api.Test;

class CustomerTest extends DeviceFixture {
  private static final double FIFTH_PERCENTILE_OF_NORMAL = -1.6449;

  private ActorTestKit actors() {
    ActorTestKit actors = ActorTestKit.create();
    closeLater(actors::shutdownTestKit);
    return actors;
  }

  @Test
  void customersMatchTheClosedFormAndFreeTheirPathsWhenTheyStop() {
    ActorTestKit actors = actors();
    for (Portfolio portfolio :
        List.of(new Portfolio("calm", 100, 0.4f, 0.1f), new Portfolio("bold", 5000, -0.5f, 0.4f))) {
      ActorRef<Customer.Message> customer =
          actors.spawn(Customer.create(device().actor(), portfolio));
      TestProbe<StatusReply<Outlook>> replies = actors.createTestProbe();
      for (int month = 1; month <= 2; month++) {
        customer.tell(new Customer.Advance(21, replies.ref()));
        Outlook outlook = replies.receiveMessage(Checks.PATIENCE).getValue();
        double years = month / 12.0;
        double spread = portfolio.volatility() * Math.sqrt(years);
        double mean = portfolio.value() * Math.exp(portfolio.drift() * years);
        assertThat(outlook.mean()).isCloseTo(mean, withinPercentage(0.3));
        assertThat(outlook.fifthPercentile())
            .isCloseTo(
                mean * Math.exp(FIFTH_PERCENTILE_OF_NORMAL * spread - spread * spread / 2),
                withinPercentage(0.6));
      }
      assertThat(device().stats().liveBuffers()).isEqualTo(1);
      actors.stop(customer, Checks.PATIENCE);
      assertIdle(device());
    }
  }

  @Test
  void aFailedStepFailsTheReply() {
    DeviceTestKit kit = closeLater(DeviceTestKit.builder().withKernel("day", call -> {}).start());
    ActorTestKit actors = actors();
    TestProbe<StatusReply<Outlook>> replies = actors.createTestProbe();
    kit.failNextLaunch("day");
    actors
        .spawn(Customer.create(kit.device().actor(), new Portfolio("calm", 1, 0, 0)))
        .tell(new Customer.Advance(3, replies.ref()));
    assertThat(replies.receiveMessage(Checks.PATIENCE).getError())
        .hasStackTraceContaining("the test asked for a launch of day to fail");
  }
}
