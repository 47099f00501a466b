package io.clactor.internal.remote;

import com.typesafe.config.Config;
import io.clactor.Device;
import io.clactor.error.ClactorException;
import io.clactor.error.OverloadedException;
import io.clactor.internal.remote.wire.Wire;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.PoisonPill;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.Terminated;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.actor.typed.receptionist.Receptionist;
import org.apache.pekko.actor.typed.receptionist.ServiceKey;

/** What a node registers with the receptionist. It describes the devices and starts sessions. */
public final class NodeActor extends PacketActor {
  static final ServiceKey<byte[]> KEY = ServiceKey.create(byte[].class, "clactor-devices");

  private final List<Device> devices;
  private final long transferWindow;
  private final int maxSessions;
  private final int maxObjects;
  private final CompletableFuture<Void> stopped;
  private final Map<ActorRef, ActorRef> sessionsByClient = new HashMap<>();

  private NodeActor(
      List<Device> devices,
      long transferWindow,
      int maxSessions,
      int maxObjects,
      CompletableFuture<Void> stopped) {
    this.devices = devices;
    this.transferWindow = transferWindow;
    this.maxSessions = maxSessions;
    this.maxObjects = maxObjects;
    this.stopped = stopped;
  }

  /** Serves the devices, and gives the way to stop: its future completes when all sessions have. */
  public static Supplier<CompletableFuture<Void>> serve(
      ActorSystem<?> system, List<Device> devices) {
    Config settings = settings(system);
    long window = settings.getBytes("transfer-window");
    if (window < Frames.MAX_TRANSFER_BYTES) {
      throw new IllegalArgumentException(
          "clactor.cluster.transfer-window must be at least 1 MiB, not " + window + " bytes");
    }
    int maxSessions = settings.getInt("max-sessions");
    int maxObjects = settings.getInt("max-session-objects");
    CompletableFuture<Void> stopped = new CompletableFuture<>();
    ActorRef node =
        spawn(
            system,
            "node",
            Props.create(
                NodeActor.class,
                () -> new NodeActor(devices, window, maxSessions, maxObjects, stopped)));
    system.receptionist().tell(Receptionist.register(KEY, Adapter.<byte[]>toTyped(node)));
    return () -> {
      node.tell(PoisonPill.getInstance(), ActorRef.noSender());
      return stopped.copy();
    };
  }

  @Override
  public Receive createReceive() {
    return receivePackets()
        .match(Terminated.class, gone -> sessionsByClient.values().remove(gone.getActor()))
        .build();
  }

  @Override
  public void postStop() {
    stopped.completeAsync(() -> null);
  }

  @Override
  void onPacket(Wire.Packet packet) {
    if (packet.hasDescribe()) {
      send(
          getSender(),
          Wire.Packet.newBuilder()
              .setDescription(Codec.encode(devices.stream().map(Device::info).toList())));
    } else if (packet.hasConnect()) {
      // A repeated request finds the session that the first one started.
      sessionsByClient
          .computeIfAbsent(getSender(), client -> startSession(client, packet))
          .forward(packet.toByteArray(), getContext());
    } else if (!packet.hasRefusal()) {
      throw new ClactorException("a node takes only describe and connect outside a session");
    }
  }

  private ActorRef startSession(ActorRef client, Wire.Packet connect) {
    if (sessionsByClient.size() >= maxSessions) {
      throw new OverloadedException(
          "the node has " + maxSessions + " sessions", "clactor.cluster.max-sessions");
    }
    ActorLink link =
        new ActorLink(
            getContext()
                .watch(getContext().actorOf(LinkActor.server(client, connect.getSecret()))));
    String tenant = client.path().address().host().getOrElse(() -> "localhost");
    link.attach(
        new Session(
            link,
            devices,
            new SessionTerms(false, tenant, transferWindow, maxObjects),
            device -> {}));
    return link.actor();
  }
}
