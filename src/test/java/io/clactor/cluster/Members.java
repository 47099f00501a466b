package io.clactor.cluster;

import static io.clactor.testing.Checks.PATIENCE;
import static io.clactor.testing.Checks.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import io.clactor.Device;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.AskPattern;
import org.apache.pekko.actor.typed.receptionist.Receptionist;
import org.apache.pekko.actor.typed.receptionist.ServiceKey;
import org.apache.pekko.cluster.typed.Cluster;
import org.apache.pekko.cluster.typed.Join;

/** Cluster members in this JVM, on free ports of loopback. */
public final class Members implements AutoCloseable {
  /** Gossip that is quicker than Pekko's defaults. */
  public static final String SETTINGS =
      """
      pekko {
        loglevel = error
        remote.artery.canonical.port = 0
        cluster {
          gossip-interval = 100ms
          leader-actions-interval = 100ms
          periodic-tasks-initial-delay = 100ms
          typed.receptionist.distributed-data { gossip-interval = 100ms, notify-subscribers-interval = 50ms }
        }
      }
      """;

  private final List<ActorSystem<Void>> systems = new ArrayList<>();

  /** Starts a member that joins the first one. */
  public ActorSystem<Void> start(String settings) {
    ActorSystem<Void> system =
        DeviceCluster.startSystem(ConfigFactory.parseString(SETTINGS + settings));
    systems.add(system);
    Cluster.get(system).manager().tell(Join.create(systems.get(0).address()));
    return system;
  }

  /** Waits until exactly this many devices are known. */
  public static List<Device> await(RemoteDevices remote, int count) {
    eventually(() -> assertThat(remote.devices()).hasSize(count));
    return remote.devices();
  }

  /** The actors that this member's receptionist lists under a key now. */
  public static Set<ActorRef<byte[]>> listed(ActorSystem<Void> member, ServiceKey<byte[]> key) {
    return AskPattern.<Receptionist.Command, Receptionist.Listing>ask(
            member.receptionist(),
            replyTo -> Receptionist.find(key, replyTo),
            PATIENCE,
            member.scheduler())
        .toCompletableFuture()
        .join()
        .getServiceInstances(key);
  }

  /** Waits until exactly one actor is listed under a key, and gives it. */
  public static ActorRef<byte[]> find(ActorSystem<Void> member, ServiceKey<byte[]> key) {
    eventually(() -> assertThat(listed(member, key)).hasSize(1));
    return listed(member, key).iterator().next();
  }

  @Override
  public void close() {
    systems.forEach(ActorSystem::terminate);
    systems.forEach(system -> system.getWhenTerminated().toCompletableFuture().join());
    systems.clear();
  }
}
