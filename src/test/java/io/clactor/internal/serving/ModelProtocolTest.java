package io.clactor.internal.serving;

import static io.clactor.testing.Checks.PATIENCE;
import static io.clactor.testing.Checks.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.TextFormat;
import io.clactor.cluster.Members;
import io.clactor.cluster.ModelCluster;
import io.clactor.cluster.ServedModels;
import io.clactor.internal.remote.ClusterLink;
import io.clactor.internal.remote.Frames;
import io.clactor.internal.remote.Link;
import io.clactor.internal.remote.wire.Wire;
import io.clactor.model.Model;
import io.clactor.testing.DeviceFixture;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.receptionist.ServiceKey;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A served model under clients that send what they should not. */
class ModelProtocolTest extends DeviceFixture {
  private static final String GOOD =
      "inputs { tensors { name: 'x' bytes: 4 data: '\\1\\0\\0\\0' } }";

  private final Members members = new Members();
  private ActorSystem<Void> system;
  private Model model;
  private ActorRef<byte[]> node;

  @BeforeAll
  void serve() {
    system = members.start("clactor.cluster.models.pending-bytes = 1MiB");
    model = ServedModels.tripling(device(), 1).start(device()).join();
    ModelCluster.serve(system, "m", model);
    node = Members.find(system, ModelCodec.key("m"));
  }

  @AfterAll
  void stop() {
    members.close();
    model.close();
  }

  private final class RawClient implements Link.Receiver {
    final BlockingQueue<ByteString> replies = new LinkedBlockingQueue<>();
    final ClusterLink link = ClusterLink.to(system, node);

    RawClient() {
      closeLater(link::close);
      link.attach(this);
    }

    void send(String request) throws IOException {
      link.send(Frames.encode(List.of(TextFormat.parse(request, Wire.ModelRequest.class))));
    }

    Wire.ModelReply next() throws Exception {
      return Wire.ModelReply.parseFrom(replies.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS));
    }

    String failureOf(String request) throws Exception {
      send(request);
      return next().getFailure().getError().getMessage();
    }

    @Override
    public void received(ByteString message) {
      replies.add(message);
    }

    @Override
    public void broken(String reason) {}
  }

  @Test
  void aMalformedRequestIsRefusedByNameAndHarmsNoOther() throws Exception {
    RawClient client = new RawClient();
    Map<String, String> errors =
        Map.of(
            "inputs { tensors { name: 'q' } }",
            "no tensor \"q\"",
            "inputs { tensors { name: 'x' bytes: 3 data: 'abc' } }",
            "not whole elements",
            "inputs { tensors { name: 'x' bytes: 8 data: 'abcd' } }",
            "has 4 bytes of data",
            "inputs { tensors { name: 'x' } tensors { name: 'x' } }",
            "comes twice",
            "inputs { chunked: true tensors { name: 'x' bytes: 18446744073709551612 } }",
            "more than all requests may hold",
            "",
            "lacks input \"x\"",
            "session: 9 " + GOOD,
            "session has ended",
            "terms { priority: 'FIRST' } " + GOOD,
            "FIRST");
    for (Map.Entry<String, String> bad : errors.entrySet()) {
      assertThat(client.failureOf("id: 1 call { " + bad.getKey() + " }")).contains(bad.getValue());
    }
    client.send("id: 1 call { " + GOOD + " }");
    assertThat(client.next().getAnswer().getTensors(0).getData().byteAt(0)).isEqualTo((byte) 3);
  }

  @Test
  void anUnfinishedRequestHoldsItsRoomOnlyUntilItIsCancelledOrItsLinkEnds() throws Exception {
    String half = " call { inputs { chunked: true tensors { name: 'x' bytes: 600000 } } }";
    RawClient client = new RawClient();
    client.send("id: 1" + half);
    assertThat(client.failureOf("id: 2" + half)).contains("unanswered requests hold");
    client.send("id: 1 cancel {}");
    assertThat(client.next().getFailure().getKind()).isEqualTo(Wire.Failure.Kind.CANCELLED);
    client.send("id: 3" + half);
    assertThat(client.failureOf("id: 3" + half)).contains("the number 3 is taken");

    eventually(
        () -> {
          RawClient next = new RawClient();
          next.send("id: 1" + half);
          assertThat(next.failureOf("id: 1 chunk: '" + "a".repeat(600_004) + "'"))
              .contains("past the end");
        });
  }

  @Test
  void aNodeThatServesOnlyModelsOffersNoDeviceAndBuildsNothing() throws Exception {
    assertThat(Members.listed(system, ServiceKey.create(byte[].class, "clactor-devices")))
        .isEmpty();
    RawClient client = new RawClient();
    Wire.Request.Builder open = Wire.Request.newBuilder().setCall(1);
    open.getOpenBuilder().setVersion(1);
    client.link.send(Frames.encode(List.of(open.build())));
    assertThat(client.next().hasFailure()).isTrue();
  }
}
