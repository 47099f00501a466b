package io.clactor.internal.actor;

import io.clactor.command.DeviceMessage;
import io.clactor.internal.schedule.CommandQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.PreRestart;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.SupervisorStrategy;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;

/**
 * The actor that owns a device's {@link CommandQueue}. Its mailbox has already admitted the work of
 * each public message, so all that it receives is the call to take a turn.
 */
public final class DeviceActor extends AbstractBehavior<DeviceMessage> {
  /** There is work in the inbox. */
  public enum Wake implements DeviceMessage {
    INSTANCE
  }

  /** The first message: it tells the mailbox who admits the others. */
  record Attach(Consumer<DeviceMessage> intake, CompletableFuture<Boolean> attached)
      implements DeviceMessage {}

  private final CommandQueue queue;

  private DeviceActor(ActorContext<DeviceMessage> context, CommandQueue queue) {
    super(context);
    this.queue = queue;
  }

  /** Starts the actor, and waits until its mailbox is in place. */
  public static ActorRef<DeviceMessage> spawn(
      ActorSystem<?> system, String name, CommandQueue queue, Consumer<DeviceMessage> intake) {
    Props props =
        DispatcherSelector.fromConfig("clactor.device-dispatcher")
            .withMailboxFromConfig("clactor.device-mailbox");
    ActorRef<DeviceMessage> actor = system.systemActorOf(create(queue), name, props);
    CompletableFuture<Boolean> attached = new CompletableFuture<>();
    actor.tell(new Attach(intake, attached));
    attached.orTimeout(1, TimeUnit.MINUTES).join();
    return actor;
  }

  private static Behavior<DeviceMessage> create(CommandQueue queue) {
    return Behaviors.supervise(
            Behaviors.<DeviceMessage>setup(context -> new DeviceActor(context, queue)))
        .onFailure(SupervisorStrategy.restart());
  }

  @Override
  public Receive<DeviceMessage> createReceive() {
    return newReceiveBuilder()
        .onMessageEquals(Wake.INSTANCE, this::onWake)
        .onMessage(Attach.class, this::onAttach)
        .onSignal(PreRestart.class, signal -> onRestart())
        .onSignal(PostStop.class, signal -> onStop())
        .build();
  }

  private Behavior<DeviceMessage> onWake() {
    if (queue.turn()) {
      getContext().getSelf().tell(Wake.INSTANCE);
    }
    return this;
  }

  private Behavior<DeviceMessage> onAttach(Attach attach) {
    attach.attached.complete(true);
    return this;
  }

  private Behavior<DeviceMessage> onRestart() {
    getContext().getSelf().tell(Wake.INSTANCE);
    return this;
  }

  private Behavior<DeviceMessage> onStop() {
    queue.stopped();
    return this;
  }
}
