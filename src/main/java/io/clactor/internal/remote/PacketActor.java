package io.clactor.internal.remote;

import com.google.protobuf.InvalidProtocolBufferException;
import com.typesafe.config.Config;
import io.clactor.internal.remote.wire.Wire;
import java.util.UUID;
import org.apache.pekko.actor.AbstractActorWithTimers;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.japi.pf.ReceiveBuilder;

/**
 * An actor that exchanges packets with other cluster members.
 *
 * <p>A packet is told as a {@code byte[]}, which Pekko carries with no serializer set up. These are
 * classic actors because those know the sender, and so can answer even bytes that do not parse.
 */
abstract class PacketActor extends AbstractActorWithTimers {
  static ActorRef spawn(ActorSystem<?> system, String kind, Props props) {
    return ((ExtendedActorSystem) system.classicSystem())
        .systemActorOf(props, "clactor-" + kind + "-" + UUID.randomUUID());
  }

  static Config settings(ActorSystem<?> system) {
    return system.settings().config().getConfig("clactor.cluster");
  }

  /**
   * Handles a packet of this version, or a refusal of any. If it throws, the sender is told why.
   */
  abstract void onPacket(Wire.Packet packet);

  /** Hears that the current sender's packet was refused. */
  void onRefused(String reason) {}

  final ReceiveBuilder receivePackets() {
    return receiveBuilder().match(byte[].class, this::onBytes);
  }

  final void send(ActorRef to, Wire.Packet.Builder packet) {
    to.tell(packet.setVersion(Frames.VERSION).build().toByteArray(), getSelf());
  }

  private void onBytes(byte[] bytes) {
    try {
      Wire.Packet packet = Wire.Packet.parseFrom(bytes);
      if (!packet.hasRefusal()) {
        Frames.checkVersion(packet.getVersion());
      }
      onPacket(packet);
    } catch (InvalidProtocolBufferException e) {
      refuse("a packet is malformed: " + e.getMessage());
    } catch (RuntimeException e) {
      refuse(Codec.encode(e).getMessage());
    }
  }

  private void refuse(String reason) {
    send(getSender(), Wire.Packet.newBuilder().setRefusal(reason));
    onRefused(reason);
  }
}
