package io.clactor.docs;

import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.Scope;
import io.clactor.command.Command;
import io.clactor.command.DeviceMessage;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.Checks;
import org.apache.pekko.actor.testkit.typed.javadsl.ActorTestKit;
import org.apache.pekko.actor.testkit.typed.javadsl.TestProbe;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.pattern.StatusReply;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The code of docs/actors.md. */
class ActorsDocTest {
  private final ActorTestKit testKit = ActorTestKit.create(ConfigFactory.load());
  private final ActorSystem<?> system = testKit.system();
  private final TestProbe<StatusReply<int[]>> probe = testKit.createTestProbe();
  private final ActorRef<StatusReply<int[]>> replyTo = probe.ref();

  record Add(int amount, ActorRef<StatusReply<int[]>> replyTo) {}

  static Behavior<Add> totals(Device device, Kernel add) {
    return Behaviors.setup(
        context -> {
          Scope scope = device.scope(context);
          DeviceBuffer<int[]> totals = scope.allocate(ElementType.INT, 4);
          return Behaviors.receiveMessage(
              message -> {
                scope.submit(Command.launch(add, NDRange.of(4), totals, message.amount()));
                device.actor().tell(DeviceMessage.read(totals, message.replyTo()));
                return Behaviors.same();
              });
        });
  }

  @AfterEach
  void stop() {
    ActorTestKit.shutdown(system, Checks.PATIENCE);
  }

  @Test
  void messagesKeepTheirOrder() {
    Device device = Clactor.get(system).device();
    DeviceBuffer<int[]> buffer = device.allocate(ElementType.INT, 2);

    ActorRef<DeviceMessage> actor = device.actor();
    actor.tell(DeviceMessage.execute(Command.fill(buffer, 3), system.ignoreRef()));
    actor.tell(DeviceMessage.read(buffer, replyTo));
    actor.tell(DeviceMessage.release(buffer, system.ignoreRef()));

    assertThat(probe.receiveMessage(Checks.PATIENCE).getValue()).containsExactly(3, 3);
    Checks.assertIdle(device);
  }

  @Test
  void anOwnersBuffersEndWithIt() {
    Device device = Clactor.get(system).device();
    String source = "kernel void add(global int *x, int a) { x[get_global_id(0)] += a; }";
    ActorRef<Add> owner = testKit.spawn(totals(device, device.build(source).join().kernel("add")));

    owner.tell(new Add(2, system.ignoreRef()));
    owner.tell(new Add(5, replyTo));

    assertThat(probe.receiveMessage(Checks.PATIENCE).getValue()).containsExactly(7, 7, 7, 7);
    assertThat(device.stats().liveBuffers()).isOne();
    testKit.stop(owner, Checks.PATIENCE);
    Checks.assertIdle(device);
  }
}
