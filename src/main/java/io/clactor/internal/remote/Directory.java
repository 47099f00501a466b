package io.clactor.internal.remote;

import io.clactor.internal.driver.Connector;
import io.clactor.internal.remote.wire.Wire;
import io.clactor.platform.DeviceInfo;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.PoisonPill;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.actor.typed.receptionist.Receptionist;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the receptionist's list of nodes, and asks each new one for its devices. An unreachable
 * node stays listed until the cluster removes it, so that a short outage costs no buffers.
 */
public final class Directory extends PacketActor {
  /** Hears of devices, one call at a time, on a thread that may block. */
  public interface Observer {
    void found(Connector connector, String node);

    void gone(Connector connector);
  }

  private enum Retry implements LocalMessage {
    INSTANCE
  }

  private static final Logger LOG = LoggerFactory.getLogger(Directory.class);
  private static final Duration RETRY_INTERVAL = Duration.ofSeconds(1);

  private final ActorSystem<?> system;
  private final Observer observer;
  private final Set<ActorRef> asked = new HashSet<>();
  private final Map<ActorRef, List<Connector>> known = new HashMap<>();

  private Directory(ActorSystem<?> system, Observer observer) {
    this.system = system;
    this.observer = observer;
  }

  /** Starts telling {@code observer}, and gives the way to stop. */
  public static Runnable follow(ActorSystem<?> system, Observer observer) {
    Props props =
        Props.create(Directory.class, () -> new Directory(system, observer))
            .withDispatcher("pekko.actor.default-blocking-io-dispatcher");
    ActorRef directory = spawn(system, "directory", props);
    system.receptionist().tell(Receptionist.subscribe(NodeActor.KEY, Adapter.toTyped(directory)));
    return () -> directory.tell(PoisonPill.getInstance(), ActorRef.noSender());
  }

  @Override
  public Receive createReceive() {
    return receivePackets()
        .match(Receptionist.Listing.class, this::onListing)
        .matchEquals(Retry.INSTANCE, retry -> ask())
        .build();
  }

  private void onListing(Receptionist.Listing listing) {
    Set<ActorRef> listed =
        listing.getAllServiceInstances(NodeActor.KEY).stream()
            .map(Adapter::toClassic)
            .collect(Collectors.toSet());
    for (ActorRef node : List.copyOf(known.keySet())) {
      if (!listed.contains(node)) {
        Objects.requireNonNull(known.remove(node)).forEach(observer::gone);
      }
    }
    asked.clear();
    asked.addAll(listed);
    asked.removeAll(known.keySet());
    ask();
  }

  private void ask() {
    asked.forEach(node -> send(node, Wire.Packet.newBuilder().setDescribe(Codec.EMPTY)));
    if (!asked.isEmpty()) {
      getTimers().startSingleTimer(Retry.INSTANCE, Retry.INSTANCE, RETRY_INTERVAL);
    }
  }

  @Override
  void onPacket(Wire.Packet packet) {
    ActorRef node = getSender();
    if (packet.hasRefusal()) {
      onRefused(packet.getRefusal());
    } else if (packet.hasDescription() && asked.contains(node)) {
      String address = node.path().address().toString();
      // The extra property tells apart the equal cards of two nodes.
      List<DeviceInfo> devices =
          Codec.decode(packet.getDescription(), Map.of("CLACTOR_NODE", node.path().toString()));
      List<Connector> connectors =
          IntStream.range(0, devices.size())
              .<Connector>mapToObj(i -> new NodeConnector(system, node, i, devices.get(i)))
              .toList();
      asked.remove(node);
      known.put(node, connectors);
      connectors.forEach(connector -> observer.found(connector, address));
    }
  }

  @Override
  void onRefused(String reason) {
    if (asked.remove(getSender())) {
      known.put(getSender(), List.of());
      LOG.warn("The devices of {} are not used: {}", getSender().path().address(), reason);
    }
  }
}
