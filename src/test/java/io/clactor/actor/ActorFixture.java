package io.clactor.actor;

import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import io.clactor.bench.soak.Faults;
import io.clactor.command.Command;
import io.clactor.command.DeviceMessage;
import io.clactor.command.Event;
import io.clactor.testing.DeviceFixture;
import java.util.function.Function;
import org.apache.pekko.actor.testkit.typed.javadsl.ActorTestKit;
import org.apache.pekko.actor.testkit.typed.javadsl.TestProbe;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.pattern.StatusReply;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

/** A real device behind the fault wrapper, in the actor system of a test kit. */
abstract class ActorFixture extends DeviceFixture {
  final Faults faults = new Faults();
  ActorTestKit testKit;

  @BeforeAll
  final void startTestKit() {
    testKit =
        ActorTestKit.create(
            ConfigFactory.parseString(
                    "pekko.actor.testkit.typed { single-expect-default = 30s, system-shutdown-default = 30s }")
                .withFallback(ConfigFactory.load()));
  }

  @AfterAll
  final void stopTestKit() {
    testKit.shutdownTestKit();
    assertThat(faults.violations()).isEmpty();
  }

  @Override
  protected final Opened open(Config overrides) {
    return Opened.of(faults.bootstrap().system(testKit.system()).config(overrides).start());
  }

  /** Tells the shared device's actor a message, and gives the probe that its reply goes to. */
  final <T> TestProbe<T> tell(Function<ActorRef<T>, DeviceMessage> message) {
    TestProbe<T> probe = testKit.createTestProbe();
    device().actor().tell(message.apply(probe.ref()));
    return probe;
  }

  /** Tells a message, and waits for its successful reply. */
  final <T> T ask(Function<ActorRef<StatusReply<T>>, DeviceMessage> message) {
    return tell(message).receiveMessage().getValue();
  }

  final TestProbe<StatusReply<Event>> execute(Command command) {
    return tell(replyTo -> DeviceMessage.execute(command, replyTo));
  }

  static Throwable errorOf(TestProbe<? extends StatusReply<?>> probe) {
    StatusReply<?> reply = probe.receiveMessage();
    assertThat(reply.isError()).as("%s is an error", reply).isTrue();
    return reply.getError();
  }
}
