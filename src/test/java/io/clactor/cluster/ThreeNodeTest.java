package io.clactor.cluster;

import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.DeviceState;
import io.clactor.ScopeOptions;
import io.clactor.cli.Main;
import io.clactor.command.Event;
import io.clactor.error.ClactorException;
import io.clactor.error.ClosedException;
import io.clactor.error.DeviceLostException;
import io.clactor.graph.DeviceGroup;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.remote.Hazards;
import io.clactor.remote.Processes;
import io.clactor.testing.Checks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.cluster.typed.Cluster;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** This JVM and two {@code clactor node} processes, which come and go. */
@Timeout(value = 240, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ThreeNodeTest {
  private static final String QUICK_DOWNING =
      """
      pekko.cluster {
        failure-detector { heartbeat-interval = 500ms, acceptable-heartbeat-pause = 4s }
        split-brain-resolver { stable-after = 1s, down-all-when-unstable = off }
        down-removal-margin = 100ms
        unreachable-nodes-reaper-interval = 200ms
      }
      clactor.cluster.silence-limit = 5s
      """;

  /** Gives this JVM's side the majority, however many nodes fail. */
  private static final String CLIENT_DECIDES =
      "pekko.cluster.split-brain-resolver.keep-majority.role = client\n";

  private record Node(Processes.Child child, Device device) {}

  private final Members members = new Members();
  private final List<Processes.Child> children = new CopyOnWriteArrayList<>();
  private ActorSystem<Void> system;
  private RemoteDevices remote;
  @TempDir Path folder;

  @BeforeEach
  void startClient() throws IOException {
    Files.writeString(
        folder.resolve("node.conf"),
        "\uFEFF" + (Members.SETTINGS + QUICK_DOWNING + CLIENT_DECIDES).replace("\n", "\r\n"));
    system = members.start(QUICK_DOWNING + CLIENT_DECIDES + "pekko.cluster.roles = [client]");
    remote = DeviceCluster.find(system, Checks.settings("shutdown-timeout = 100ms"));
  }

  @AfterEach
  void stopAll() throws IOException {
    for (Processes.Child child : children) {
      child.close();
    }
    remote.close();
    members.close();
  }

  private Processes.Child launch() throws IOException {
    Processes.Child child =
        Processes.start(
            Main.class,
            "node",
            "--in-process",
            "--device",
            "0",
            "--config",
            folder.resolve("node.conf").toString(),
            "--seed",
            "127.0.0.1:" + system.address().getPort().orElseThrow());
    children.add(child);
    return child;
  }

  private Node join(Processes.Child child) throws IOException {
    Optional<String> address = Optional.of(child.await("Serving .* at (\\S+)\n"));
    Supplier<Stream<Device>> served =
        () -> remote.devices().stream().filter(device -> remote.node(device).equals(address));
    eventually(() -> assertThat(served.get()).hasSize(1));
    eventually(
        () ->
            assertThat(Cluster.get(system).state().getMembers())
                .allMatch(member -> member.status() == MemberStatus.up()));
    return new Node(child, served.get().findFirst().orElseThrow());
  }

  @Test
  void callsGoOnWhileNodesJoinFreezeAndDie() throws Exception {
    try (DeviceGroup group = DeviceGroup.of(List.of())) {
      remote.watch(group::add, group::remove);
      Node first = join(launch());
      Set<Device> used = ConcurrentHashMap.newKeySet();
      AtomicBoolean stop = new AtomicBoolean();
      CompletableFuture<Void> load =
          CompletableFuture.runAsync(
              () -> callUntil(stop, group, used), task -> new Thread(task).start());
      Node second;
      try {
        eventually(() -> assertThat(used).containsExactly(first.device()));

        second = join(launch());
        assertThat(Cluster.get(system).state().getMembers()).hasSize(3);
        eventually(() -> assertThat(used).contains(second.device()));

        List<CompletableFuture<Event>> writes = Hazards.startLongTransfer(first.device().scope());
        Processes.freeze(first.child().process().toHandle());
        assertLost(first, writes);
        assertThat(group.devices()).containsExactly(second.device());
      } finally {
        stop.set(true);
      }
      load.join();

      List<CompletableFuture<Event>> writes = Hazards.startLongTransfer(second.device().scope());
      second.child().process().destroyForcibly();
      assertLost(second, writes);
      assertThat(group.devices()).isEmpty();
    }
  }

  private void assertLost(Node node, List<CompletableFuture<Event>> writes) {
    assertThat(failure(writes.get(writes.size() - 1), ClactorException.class))
        .isInstanceOfAny(DeviceLostException.class, ClosedException.class);
    eventually(() -> assertThat(writes).allMatch(CompletableFuture::isDone));
    eventually(() -> assertThat(node.device().state()).isEqualTo(DeviceState.CLOSED));
    assertThat(remote.devices()).doesNotContain(node.device());
  }

  private static void callUntil(AtomicBoolean stop, DeviceGroup group, Set<Device> used) {
    for (int round = 0; !stop.get(); round++) {
      int[] data = counting(round, 100);
      List<CompletableFuture<int[]>> calls =
          Stream.generate(
                  () ->
                      group.request(
                          ScopeOptions.defaults(),
                          scope ->
                              scope
                                  .read(scope.copyOf(ElementType.INT, data))
                                  .whenComplete((result, failure) -> used.add(scope.device()))))
              .limit(4)
              .toList();
      calls.forEach(call -> assertThat(call.join()).isEqualTo(data));
    }
  }

  @Test
  void aKilledClientsBuffersAreFreed() throws IOException {
    Device served = Clactor.get(system).device();
    DeviceCluster.serve(system, List.of(served));
    Processes.Child client = Processes.start(Hoarder.class, system.address().toString());
    children.add(client);
    client.await("(holding)");
    assertThat(served.stats().openBytes()).isGreaterThanOrEqualTo(1 << 20);

    client.process().destroyForcibly();

    Checks.assertIdle(served);
  }

  /** A client that holds a buffer until it is killed. */
  static final class Hoarder {
    public static void main(String[] args) {
      Config config =
          ConfigFactory.parseString(
              Members.SETTINGS
                  + QUICK_DOWNING
                  + CLIENT_DECIDES
                  + "pekko.cluster.seed-nodes = [\""
                  + args[0]
                  + "\"]");
      ActorSystem<Void> system = DeviceCluster.startSystem(config);
      Device device = Members.await(DeviceCluster.find(system), 1).get(0);
      try (DeviceBuffer<byte[]> buffer = device.allocate(ElementType.BYTE, 1 << 20)) {
        device.read(buffer).join();
        System.out.println("holding");
        system.getWhenTerminated().toCompletableFuture().join();
      }
    }
  }
}
