package io.clactor.internal.remote;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnsafeByteOperations;
import com.typesafe.config.Config;
import io.clactor.internal.remote.wire.Wire;
import java.util.UUID;
import java.util.function.Function;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.BehaviorInterceptor;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.TypedActorContext;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/**
 * An actor that exchanges packets with other cluster members.
 *
 * <p>A packet travels as a {@code byte[]}, which Pekko carries with no serializer set up. It holds
 * no reply address: the protocol uses the sender in Pekko's envelope, so that even bytes which do
 * not parse can be answered. Pekko Typed hides that sender, so this class alone reaches for the
 * classic API, and gives its subclasses each packet as a typed message that names its sender.
 *
 * @param <T> the actor's own messages, which never leave this JVM
 */
abstract class PacketActor<T> extends AbstractBehavior<T> {
  /** The bytes that another member sent, and the address at which it takes the answer. */
  @SuppressWarnings("ArrayRecordComponent") // Envelopes are never compared.
  record Envelope(ActorRef<byte[]> sender, byte[] bytes) {}

  PacketActor(ActorContext<T> context) {
    super(context);
  }

  /**
   * Lets an actor take packets beside its own messages. Whatever else another member sends it is
   * left unhandled.
   *
   * @param wrap makes the message that carries a packet, which the actor gives to {@link #open}
   */
  static <T> Behavior<T> takingPackets(
      Class<T> messages, Function<Envelope, T> wrap, Behavior<T> actor) {
    return Behaviors.intercept(
            () ->
                new BehaviorInterceptor<Object, T>(Object.class) {
                  @Override
                  public Behavior<T> aroundReceive(
                      TypedActorContext<Object> context, Object message, ReceiveTarget<T> target) {
                    if (message instanceof byte[] bytes) {
                      ActorRef<byte[]> sender =
                          Adapter.toTyped(Adapter.toClassic(context.asJava()).sender());
                      return target.apply(context, wrap.apply(new Envelope(sender, bytes)));
                    }
                    return messages.isInstance(message)
                        ? target.apply(context, messages.cast(message))
                        : Behaviors.unhandled();
                  }
                },
            actor)
        .narrow();
  }

  /** Starts an actor outside the user's own hierarchy, under a name that no other has. */
  static <T> ActorRef<T> spawn(ActorSystem<?> system, String kind, Behavior<T> actor, Props props) {
    return system.systemActorOf(actor, "clactor-" + kind + "-" + UUID.randomUUID(), props);
  }

  static Config settings(ActorSystem<?> system) {
    return system.settings().config().getConfig("clactor.cluster");
  }

  /**
   * Handles a packet of this version, or a refusal of any. If it throws, the sender is told why.
   */
  abstract Behavior<T> onPacket(ActorRef<byte[]> sender, Wire.Packet packet);

  /** Hears that this actor has just refused a packet. */
  Behavior<T> onRefused(ActorRef<byte[]> sender, String reason) {
    return Behaviors.same();
  }

  /** This actor as other members know it. */
  final ActorRef<byte[]> address() {
    return getContext().getSelf().unsafeUpcast();
  }

  final void send(ActorRef<byte[]> to, Wire.Packet.Builder packet) {
    send(address(), to, packet.setVersion(Frames.VERSION).build().toByteArray());
  }

  /** Sends a packet in an actor's name, from any thread. */
  static void send(ActorRef<byte[]> from, ActorRef<byte[]> to, byte[] packet) {
    Adapter.toClassic(to).tell(packet, Adapter.toClassic(from));
  }

  /** Parses a packet and hands it to {@link #onPacket}, or else refuses it. */
  final Behavior<T> open(Envelope envelope) {
    try {
      Wire.Packet packet =
          Frames.parse(Wire.Packet.parser(), UnsafeByteOperations.unsafeWrap(envelope.bytes()));
      if (!packet.hasRefusal()) {
        Frames.checkVersion(packet.getVersion());
      }
      return onPacket(envelope.sender(), packet);
    } catch (InvalidProtocolBufferException e) {
      return refuse(envelope.sender(), "a packet is malformed: " + e.getMessage());
    } catch (RuntimeException e) {
      return refuse(envelope.sender(), Codec.encode(e).getMessage());
    }
  }

  private Behavior<T> refuse(ActorRef<byte[]> sender, String reason) {
    send(sender, Wire.Packet.newBuilder().setRefusal(reason));
    return onRefused(sender, reason);
  }
}
