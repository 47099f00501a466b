package io.clactor.internal.remote;

import static io.clactor.testing.Checks.PATIENCE;
import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.TextFormat;
import com.google.protobuf.UnknownFieldSet;
import io.clactor.Device;
import io.clactor.cluster.DeviceCluster;
import io.clactor.cluster.Members;
import io.clactor.cluster.RemoteDevices;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.error.DeviceLostException;
import io.clactor.internal.remote.wire.Wire;
import io.clactor.internal.runtime.Bootstrap;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.Checks;
import io.clactor.testing.DeviceFixture;
import io.clactor.testing.Kernels;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.receptionist.Receptionist;
import org.apache.pekko.testkit.javadsl.TestKit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A node under a bad network and under clients that send what they should not. */
class ProtocolTest extends DeviceFixture {
  private static final ByteString SECRET = ByteString.copyFromUtf8("secret");
  private static final String OPEN = "call: 1 open { version: 1 }";

  private final Members members = new Members();
  private ActorSystem<Void> system;
  private ActorRef node;

  @BeforeAll
  void serve() {
    system =
        members.start(
            "clactor.cluster { resend-interval = 20ms, silence-limit = 3s, transfer-window = 2MiB, max-session-objects = 1000 }");
    DeviceService.serve(system, List.of(device()));
    node = Adapter.toClassic(Members.find(system, DeviceService.KEY));
  }

  @AfterAll
  void stop() {
    members.close();
  }

  private Device through(Function<Random, Integer> copies) {
    ActorRef network = LossyNetwork.to(system, node, copies);
    return closeLater(
            new Bootstrap()
                .system(system)
                .connectors(
                    List.of(
                        new NodeConnector(system, Adapter.toTyped(network), 0, device().info())))
                .start())
        .device();
  }

  @Test
  void lostRepeatedAndLatePacketsRunEachCommandOnce() {
    Device remote = through(random -> random.nextInt(8) == 0 ? 0 : 1 + random.nextInt(3));
    Kernels kernels = new Kernels(remote);
    int[] start = counting(0, 1_000_000);
    DeviceBuffer<int[]> x = closeLater(remote.copyOf(ElementType.INT, start));
    for (int i = 0; i < 100; i++) {
      CompletableFuture<Event> added = remote.submit(kernels.affine(x.slice(0, 64), 1, 1));
      if (i % 3 == 0) {
        added.join();
      }
    }
    int[] expected = IntStream.of(start).map(i -> i < 64 ? i + 100 : i).toArray();
    assertThat(Arrays.mismatch(remote.read(x).join(), expected)).isEqualTo(-1);
    assertThat(remote.stats().restarts()).isZero();
  }

  @Test
  void aNetworkThatLosesEverythingFailsTheFuture() {
    AtomicInteger copies = new AtomicInteger(1);
    Device remote = through(random -> copies.get());
    DeviceBuffer<int[]> x = ints(remote, 4);
    remote.read(x).join();

    copies.set(0);

    assertThat(failure(remote.read(x), DeviceLostException.class))
        .hasMessageContaining("silence-limit");
  }

  /** A client that says exactly what the test tells it to. */
  private final class RawClient implements Link.Receiver {
    final BlockingQueue<Wire.Reply> replies = new LinkedBlockingQueue<>();
    final ClusterLink link = ClusterLink.to(system, Adapter.toTyped(node));

    RawClient(String... requests) throws IOException {
      closeLater(link::close);
      link.attach(this);
      for (String request : requests) {
        send(request);
      }
    }

    void send(String request) throws IOException {
      link.send(Frames.encode(List.of(TextFormat.parse(request, Wire.Request.class))));
    }

    Wire.Reply next(Predicate<Wire.Reply> wanted) throws InterruptedException {
      while (true) {
        Wire.Reply reply = replies.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        assertThat(reply).as("a reply").isNotNull();
        if (wanted.test(reply)) {
          return reply;
        }
      }
    }

    String error() throws InterruptedException {
      return next(Wire.Reply::hasError).getError().getMessage();
    }

    @Override
    public void received(ByteString message) {
      try {
        replies.add(Wire.Reply.parseFrom(message));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public void broken(String reason) {
      replies.add(
          Wire.Reply.newBuilder().setError(Wire.Error.newBuilder().setMessage(reason)).build());
    }
  }

  private static String readStep(int number, long bytes) {
    return "step { number: "
        + number
        + " report: true read { corner { block: 7 } extent { row_bytes: "
        + bytes
        + " rows: 1 slices: 1 } } }";
  }

  @Test
  void noClientCanUseAnothersBufferOrSession() throws Exception {
    RawClient owner =
        new RawClient(
            OPEN,
            "allocate { id: 7 bytes: 4 }",
            "step { number: 1 report: true fill { block: 7 bytes: 4 pattern: 'mine' } }");
    owner.next(Wire.Reply::hasProgress);

    assertThat(new RawClient(OPEN, readStep(1, 4)).error())
        .isEqualTo("this session has no buffer 7");
    assertThat(new RawClient(OPEN, "release: 7").error()).isEqualTo("this session has no object 7");

    TestKit first = new TestKit(Adapter.toClassic(system));
    TestKit second = new TestKit(Adapter.toClassic(system));
    Wire.Packet.Builder packet =
        Wire.Packet.newBuilder().setVersion(Frames.VERSION).setSecret(SECRET);
    assertThat(
            exchange(first, node, packet.setConnect(Codec.EMPTY).build().toByteArray()).hasAccept())
        .isTrue();
    ActorRef session = first.getLastSender();
    assertThat(
            exchange(
                    second,
                    session,
                    packet.setSegment(Wire.Segment.newBuilder().setNumber(1)).build().toByteArray())
                .getRefusal())
        .contains("another client's");
    assertThat(
            exchange(first, session, packet.build().toByteArray()).getSegment().getAcknowledged())
        .isEqualTo(1);
    assertThat(exchange(first, session, packet.clearSecret().build().toByteArray()).getRefusal())
        .contains("another client's");

    owner.send(readStep(2, 4));
    assertThat(owner.next(Wire.Reply::hasData).getData().getData().toStringUtf8())
        .isEqualTo("mine");
  }

  private static Wire.Packet exchange(TestKit from, ActorRef to, byte[] packet) throws IOException {
    to.tell(packet, from.getRef());
    return Wire.Packet.parseFrom(from.expectMsgClass(PATIENCE, byte[].class));
  }

  @Test
  void aNodeWithRulesForHostsTakesOnlyAClientThatGotItsTicket() throws IOException {
    try (Members own = new Members()) {
      ActorSystem<Void> strict = own.start("clactor.cluster.peers.localhost.tenant = a");
      DeviceService.serve(strict, List.of());
      ActorRef strictNode = Adapter.toClassic(Members.find(strict, DeviceService.KEY));
      TestKit client = new TestKit(Adapter.toClassic(strict));
      Wire.Packet.Builder packet = Wire.Packet.newBuilder().setVersion(1).setSecret(SECRET);
      byte[] connect = packet.setConnect(Codec.EMPTY).build().toByteArray();
      ByteString ticket = exchange(client, strictNode, connect).getTicket();
      ActorRef session = client.getLastSender();

      packet.setSegment(Wire.Segment.newBuilder().setNumber(1)).setTicket(ticket);
      assertThat(exchange(client, session, packet.build().toByteArray()).hasSegment()).isTrue();
      assertThat(exchange(client, session, packet.clearTicket().build().toByteArray()).getRefusal())
          .contains("prove their address");
    }
  }

  @Test
  void badPacketsAreRefused() throws IOException {
    TestKit client = new TestKit(Adapter.toClassic(system));
    assertThat(exchange(client, node, new byte[] {-1, -1, -1}).getRefusal()).contains("malformed");
    assertThat(
            exchange(
                    client,
                    node,
                    Wire.Packet.newBuilder()
                        .setVersion(2)
                        .setDescribe(Codec.EMPTY)
                        .build()
                        .toByteArray())
                .getRefusal())
        .contains("version 2", "version 1");
    assertThat(
            exchange(client, node, Wire.Packet.newBuilder().setVersion(1).build().toByteArray())
                .getRefusal())
        .contains("only describe and connect");
  }

  @Test
  void aMessageThatIsNoPacketLeavesTheNodeServing() throws IOException {
    TestKit client = new TestKit(Adapter.toClassic(system));
    node.tell("hello", client.getRef());
    Wire.Packet describe = Wire.Packet.newBuilder().setVersion(1).setDescribe(Codec.EMPTY).build();
    assertThat(exchange(client, node, describe.toByteArray()).hasDescription()).isTrue();
    assertThat(client.getLastSender()).isEqualTo(node);
    assertThat(node.path().toStringWithoutAddress()).startsWith("/system/clactor-node-");
  }

  @Test
  void aClientSkipsANodeOfAnotherVersionAndUsesTheRest() throws IOException {
    TestKit newer = new TestKit(Adapter.toClassic(system));
    closeLater(() -> Adapter.toClassic(system).stop(newer.getRef()));
    system
        .receptionist()
        .tell(Receptionist.register(DeviceService.KEY, Adapter.<byte[]>toTyped(newer.getRef())));
    RemoteDevices remote = closeLater(DeviceCluster.find(system));
    Wire.Packet asked = Wire.Packet.parseFrom(newer.expectMsgClass(PATIENCE, byte[].class));
    assertThat(asked.hasDescribe()).isTrue();
    assertThat(asked.getVersion()).isEqualTo(Frames.VERSION);

    Wire.Packet description =
        Wire.Packet.newBuilder()
            .setVersion(Frames.VERSION + 1)
            .setDescription(Codec.encode(List.of(device().info())))
            .build();
    Wire.Packet answer = exchange(newer, newer.getLastSender(), description.toByteArray());
    while (answer.hasDescribe()) {
      answer = Wire.Packet.parseFrom(newer.expectMsgClass(PATIENCE, byte[].class));
    }

    assertThat(answer.getRefusal()).contains("run the same release of Clactor at both ends");
    Members.await(remote, 1);
  }

  @Test
  void aNodeIgnoresFieldsOfALaterRelease() throws Exception {
    UnknownFieldSet later =
        UnknownFieldSet.newBuilder()
            .addField(1000, UnknownFieldSet.Field.newBuilder().addVarint(1).build())
            .build();
    Wire.Open.Builder open =
        Wire.Open.newBuilder().setVersion(Frames.VERSION).setUnknownFields(later);
    RawClient client = new RawClient();

    client.link.send(
        Frames.encode(
            List.of(
                Wire.Request.newBuilder()
                    .setCall(1)
                    .setOpen(open)
                    .setUnknownFields(later)
                    .build())));

    assertThat(client.next(reply -> true).hasOpened()).isTrue();
  }

  @Test
  void badFramesGetAnError() throws Exception {
    RawClient oversized = new RawClient();
    oversized.link.send(ByteBuffer.allocate(4).putInt(0, Integer.MAX_VALUE));
    assertThat(oversized.error()).contains("2147483647 bytes is over the protocol's limit");

    RawClient garbled = new RawClient();
    garbled.link.send(ByteBuffer.wrap(new byte[] {0, 0, 0, 2, -1, -1}));
    assertThat(garbled.error()).contains("malformed");
  }

  @Test
  void badRequestsGetAnErrorThatNamesTheCause() throws Exception {
    assertThat(new RawClient("open { version: 9 }").error()).contains("version 9");
    assertThat(new RawClient("open { version: 1 device: 5 }").error()).contains("no device 5");
    assertThat(new RawClient("allocate { id: 1 bytes: 4 }").error())
        .contains("before the device was opened");
    assertThat(new RawClient(OPEN, "call: 2 share { id: 8 bytes: 4 }").error())
        .contains("shares no memory");
    Map<String, String> errors =
        Map.of(
            "",
            "no known kind",
            "allocate { id: 7 bytes: 4 }",
            "already has an object 7",
            "allocate { id: 8 bytes: 1000000000000000 }",
            "1000000000000000",
            "step { number: 2 marker {} }",
            "in the place of step 1",
            "step { number: 1 launch { program: 7 } }",
            "no program 7",
            readStep(1, 65),
            "65",
            readStep(1, 1L << 40),
            "over the protocol's limit");
    for (Map.Entry<String, String> bad : errors.entrySet()) {
      assertThat(new RawClient(OPEN, "allocate { id: 7 bytes: 64 }", bad.getKey()).error())
          .as(bad.getKey())
          .contains(bad.getValue());
    }
    Checks.assertIdle(device());
  }

  @Test
  void aClientCannotPassItsLimits() throws Exception {
    RawClient greedy = new RawClient(OPEN, "allocate { id: 7 bytes: 1048576 }");
    greedy.next(Wire.Reply::hasOpened);
    CompletableFuture<Void> gate = gate();
    submit(Command.barrier().after(gate));
    for (int step = 1; step <= 3; step++) {
      greedy.send(readStep(step, 1 << 20));
    }
    assertThat(greedy.error()).contains("clactor.cluster.transfer-window");
    gate.complete(null);

    RawClient hoarder = new RawClient(OPEN);
    for (int id = 0; id <= 1000; id++) {
      hoarder.send("allocate { id: " + id + " bytes: 4 }");
    }
    assertThat(hoarder.error()).contains("clactor.cluster.max-session-objects");
  }
}
