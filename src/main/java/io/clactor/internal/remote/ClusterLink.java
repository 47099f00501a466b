package io.clactor.internal.remote;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.clactor.internal.remote.wire.Wire;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.jspecify.annotations.Nullable;

/**
 * A link to another cluster member, and the sending half of its stream. A {@link LinkActor} does
 * the receiving and keeps the time.
 *
 * <p>While nothing is on its way, a small message leaves on the sender's own thread, which saves
 * waking the actor. Otherwise the actor sends it, with all others that have gathered by then.
 */
public final class ClusterLink implements Link {
  private static final SecureRandom RANDOM = new SecureRandom();

  /** A node's end keeps to the default dispatcher, since a model's functions may block there. */
  private static final Props CLIENT_THREADS =
      DispatcherSelector.fromConfig("clactor.cluster.link-dispatcher");

  private static final int SECRET_BYTES = 16;
  private static final int SEGMENT_BYTES = 128 << 10;

  /** Pekko's cost is partly for each message, so bulk data fills most of its default frame. */
  private static final int BULK_SEGMENT_BYTES = 224 << 10;

  /** The most segments that bulk data may have on their way, and so ahead of a small message. */
  private static final int BULK_WINDOW = 16;

  final ByteString secret;

  private final int segmentBytes;
  private final int bulkSegmentBytes;
  private final ReliableStream stream;
  private final ActorRef<LinkActor.Message> actor;

  // This link's lock guards the stream and the rest.

  /** The other end, once it has accepted. */
  private @Nullable ActorRef<byte[]> peer;

  private ByteString ticket = ByteString.EMPTY;
  private boolean flushDue;
  private boolean ticking;
  private boolean stopped;

  /** {@code spawn} starts the actor, which touches the link only once it is attached. */
  private ClusterLink(
      ActorSystem<?> system,
      ByteString secret,
      Function<ClusterLink, ActorRef<LinkActor.Message>> spawn) {
    long frameBytes =
        system.settings().config().getBytes("pekko.remote.artery.advanced.maximum-frame-size");
    this.secret = secret;
    this.segmentBytes = (int) Math.min(SEGMENT_BYTES, frameBytes / 2);
    this.bulkSegmentBytes = (int) Math.min(BULK_SEGMENT_BYTES, frameBytes / 8 * 7);
    this.stream = new ReliableStream(segmentBytes, this::emit);
    this.actor = spawn.apply(this);
  }

  /** The client's end of a new link to a node. */
  public static ClusterLink to(ActorSystem<?> system, ActorRef<byte[]> node) {
    return new ClusterLink(
        system,
        randomBytes(),
        link -> PacketActor.spawn(system, "session", LinkActor.client(link, node), CLIENT_THREADS));
  }

  /**
   * The node's end, whose actor is a child of {@code parent}.
   *
   * @param needsTicket whether the client must show that it receives what is sent to its address
   */
  static ClusterLink from(
      ActorContext<?> parent, ActorRef<byte[]> client, ByteString secret, boolean needsTicket) {
    ByteString ticket = needsTicket ? randomBytes() : ByteString.EMPTY;
    return new ClusterLink(
        parent.getSystem(),
        secret,
        link -> parent.spawnAnonymous(LinkActor.server(link, client, ticket)));
  }

  private static ByteString randomBytes() {
    byte[] bytes = new byte[SECRET_BYTES];
    RANDOM.nextBytes(bytes);
    return ByteString.copyFrom(bytes);
  }

  ActorRef<LinkActor.Message> actor() {
    return actor;
  }

  /** Gives the link its receiver. It must come before any other call. */
  public void attach(Link.Receiver receiver) {
    actor.tell(new LinkActor.Attach(receiver));
  }

  @Override
  public synchronized void send(ByteBuffer frames) {
    if (stopped) {
      return;
    }
    stream.add(frames);
    if (peer != null
        && !flushDue
        && stream.unacknowledged() == 0
        && stream.unsentBytes() <= segmentBytes) {
      stream.flush();
      if (ticking) {
        return;
      }
    }
    flushSoon();
  }

  /**
   * Sends messages after all earlier ones, but lets those of later calls of {@link #send} pass.
   * Each is asked for and written only when it can leave, on the link's thread.
   */
  public void sendBulk(Iterator<LazyBytes> messages) {
    actor.tell(new LinkActor.Bulk(messages));
  }

  /** The bytes that {@link #send} has taken and that have not left. */
  public synchronized long unsentBytes() {
    return stream.unsentBytes();
  }

  @Override
  public void execute(Runnable task) {
    actor.tell(new LinkActor.Run(task));
  }

  @Override
  public void close() {
    actor.tell(new LinkActor.Close());
  }

  // Only the actor calls the rest.

  synchronized void connected(ActorRef<byte[]> to, ByteString givenTicket) {
    peer = to;
    ticket = givenTicket;
    flushSoon();
  }

  synchronized void flushSoon() {
    if (!flushDue) {
      flushDue = true;
      actor.tell(new LinkActor.Flush());
    }
  }

  /** Sends what may go, and gives the number of bytes that may not. */
  synchronized long flush() {
    flushDue = false;
    if (peer != null) {
      stream.flush();
    }
    return stream.unsentBytes();
  }

  synchronized boolean hasRoomForBulk() {
    return peer != null && stream.unsentBytes() == 0 && stream.unacknowledged() < BULK_WINDOW;
  }

  /** Writes a frame straight into its packet, unless it must queue or be cut up. */
  synchronized void sendNow(LazyBytes frame) {
    if (frame.size() <= bulkSegmentBytes && hasRoomForBulk()) {
      stream.sendSegment(head -> emit(head, frame));
    } else {
      stream.add(ByteBuffer.wrap(frame.toArray()));
      stream.flush();
    }
  }

  /** The bytes that a segment lets the receiver read, in order. */
  synchronized List<ByteString> receive(Wire.Segment segment) {
    return stream.receive(segment);
  }

  synchronized boolean hasWork() {
    return stream.unsentBytes() > 0 || stream.mustAcknowledge();
  }

  synchronized void acknowledge() {
    stream.acknowledge();
  }

  synchronized void resend() {
    stream.resend();
  }

  /** The oldest unacknowledged segment, or 0. The actor keeps its timer running unless it is 0. */
  synchronized long awaitedSegment() {
    long oldest = stream.oldestUnacknowledged();
    ticking = oldest != 0;
    return oldest;
  }

  synchronized void stop() {
    stopped = true;
  }

  private void emit(Wire.Segment segment) {
    tell(packet().setSegment(segment).build().toByteArray());
  }

  /** Sends a segment with this data, and gives the data as it lies in the packet. */
  private ByteString emit(Wire.Segment head, LazyBytes data) {
    byte[] packet =
        data.asFieldOf(head, Wire.Segment.DATA_FIELD_NUMBER)
            .asFieldOf(packet().build(), Wire.Packet.SEGMENT_FIELD_NUMBER)
            .toArray();
    tell(packet);
    return UnsafeByteOperations.unsafeWrap(packet, packet.length - data.size(), data.size());
  }

  private Wire.Packet.Builder packet() {
    return Wire.Packet.newBuilder().setVersion(Frames.VERSION).setSecret(secret).setTicket(ticket);
  }

  private void tell(byte[] packet) {
    PacketActor.send(actor.unsafeUpcast(), Objects.requireNonNull(peer), packet);
  }
}
