package io.clactor.internal.remote;

import static io.clactor.testing.Checks.PATIENCE;
import static io.clactor.testing.Checks.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.clactor.cluster.Members;
import io.clactor.internal.remote.wire.Wire;
import io.clactor.platform.DeviceInfo;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.receptionist.ServiceKey;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A link whose two ends only note what arrives, and on which thread. */
class ClusterLinkTest {
  private static final ServiceKey<byte[]> KEY = ServiceKey.create(byte[].class, "notes");
  private static final String NETWORK = "remote-dispatcher";
  private static final String POOL = "link-dispatcher";

  private record Arrival(ByteString message, String thread) {}

  private final Members members = new Members();
  private final BlockingQueue<Arrival> arrivals = new LinkedBlockingQueue<>();

  private volatile ClusterLink nodesEnd;

  private final class Notes implements NodeActor.Service, Link.Receiver {
    @Override
    public List<DeviceInfo> devices() {
      return List.of();
    }

    @Override
    public Link.Receiver accept(ClusterLink link, Peer peer) {
      nodesEnd = link;
      return this;
    }

    @Override
    public void received(ByteString message) {
      arrivals.add(new Arrival(message, Thread.currentThread().getName()));
    }

    @Override
    public void broken(String reason) {}
  }

  @AfterEach
  void stop() {
    members.close();
  }

  private ActorSystem<Void> startNode(String settings) {
    ActorSystem<Void> node = members.start(settings);
    NodeActor.offer(node, KEY, new Notes());
    return node;
  }

  private ClusterLink connect(ActorSystem<Void> client, ActorRef<byte[]> node) {
    ClusterLink link = ClusterLink.to(client, node);
    link.attach(new Notes());
    return link;
  }

  private Arrival next() throws InterruptedException {
    Arrival arrival = arrivals.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    assertThat(arrival).isNotNull();
    return arrival;
  }

  private static Wire.ModelRequest chunk(int id, int bytes) {
    byte[] data = new byte[bytes];
    new Random(id).nextBytes(data);
    return Wire.ModelRequest.newBuilder().setId(id).setChunk(ByteString.copyFrom(data)).build();
  }

  private static LazyBytes lazily(Wire.ModelRequest request) {
    return new LazyBytes(request.getChunk().size(), request.getChunk()::copyTo)
        .asFieldOf(request.toBuilder().clearChunk().build(), Wire.ModelRequest.CHUNK_FIELD_NUMBER);
  }

  private String threadThatTakes(ClusterLink link, int bytes) throws InterruptedException {
    link.send(Frames.encode(List.of(chunk(1, bytes))));
    return next().thread();
  }

  @ParameterizedTest
  @ValueSource(strings = {"32KiB", "256KiB"})
  void bulkMessagesArriveWholeAndInOrderThroughABadNetwork(String frame) throws Exception {
    String settings =
        "clactor.cluster.resend-interval = 20ms, pekko.remote.artery.advanced.maximum-frame-size = "
            + frame;
    startNode(settings);
    ActorSystem<Void> client = members.start(settings);
    ActorRef<byte[]> network =
        Adapter.toTyped(
            LossyNetwork.to(
                client,
                Adapter.toClassic(Members.find(client, KEY)),
                random -> random.nextInt(8) == 0 ? 0 : 1 + random.nextInt(3)));
    // These lie around the sizes at which a length takes one more byte, or a message more segments.
    int[] sizes = {0, 1, 127, 128, 16_384, 28_650, 28_672, 208 << 10, 229_350, 229_376, 300_000};
    List<Wire.ModelRequest> sent =
        IntStream.range(0, 3 * sizes.length)
            .mapToObj(i -> chunk(i, sizes[i % sizes.length]))
            .toList();

    connect(client, network).sendBulk(sent.stream().map(ClusterLinkTest::lazily).iterator());

    for (Wire.ModelRequest request : sent) {
      assertThat(Wire.ModelRequest.parseFrom(next().message()).equals(request))
          .as("message %d", request.getId())
          .isTrue();
    }
  }

  /** Connects a client, and gives the node's end. */
  private ClusterLink nodesEndFor(ActorSystem<Void> client) throws InterruptedException {
    threadThatTakes(connect(client, Members.find(client, KEY)), 1);
    return nodesEnd;
  }

  @Test
  void aClientTakesOnlyASmallPacketFromAnotherMemberOnTheThreadOfTheNetwork() throws Exception {
    ClusterLink near = nodesEndFor(startNode(""));
    ClusterLink far = nodesEndFor(members.start(""));

    // An actor that is busy with the last packet or a timer takes the next on its own thread.
    eventually(() -> assertThat(threadThatTakes(far, 4096)).contains(NETWORK));
    for (int i = 0; i < 20; i++) {
      assertThat(threadThatTakes(far, 20_000)).contains(POOL);
      assertThat(threadThatTakes(near, 4096)).contains(POOL);
    }
  }

  /** A served model's functions may block, which would hold up replies and heartbeats there. */
  @Test
  void aNodeTakesNoPacketOnTheThreadOfTheNetwork() throws Exception {
    startNode("");
    ActorSystem<Void> client = members.start("");
    ClusterLink link = connect(client, Members.find(client, KEY));

    for (int i = 0; i < 100; i++) {
      assertThat(threadThatTakes(link, 4096)).contains("pekko.actor.default-dispatcher");
    }
  }

  @Test
  void pekkosOwnDispatcherKeepsAClientOffTheThreadOfTheNetwork() throws Exception {
    startNode("");
    ClusterLink link =
        nodesEndFor(members.start("clactor.cluster.link-dispatcher.type = Dispatcher"));

    for (int i = 0; i < 20; i++) {
      assertThat(threadThatTakes(link, 4096)).contains(POOL);
    }
  }
}
