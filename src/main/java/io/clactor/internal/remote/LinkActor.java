package io.clactor.internal.remote;

import com.google.protobuf.ByteString;
import com.typesafe.config.Config;
import io.clactor.error.ClactorException;
import io.clactor.internal.remote.wire.Wire;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.Objects;
import java.util.Queue;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.Terminated;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.apache.pekko.dispatch.Envelope;
import org.jspecify.annotations.Nullable;

/**
 * One end of a session between cluster members. The client's end asks the node to connect until the
 * node's new end accepts. From then on the two carry a {@link ReliableStream}.
 *
 * <p>Each end watches the other, and so learns of a closed session or a removed member with no
 * heartbeat of its own. It has a timer only while it waits for an answer.
 */
final class LinkActor extends PacketActor<LinkActor.Message> {
  sealed interface Message extends LocalMessage {}

  record Attach(Link.Receiver receiver) implements Message {}

  record Bulk(Iterator<LazyBytes> messages) implements Message {}

  record Run(Runnable task) implements Message {}

  record Close() implements Message {}

  record Received(Envelope envelope) implements Message {}

  /** Goes behind all that is in the mailbox, so that those messages share segments. */
  record Flush() implements Message {}

  /** The resend interval has passed. */
  private record Tick() implements Message {}

  /** An acknowledgement has waited long enough for a segment to carry it. */
  private record Acknowledge() implements Message {}

  private static final Acknowledge ACKNOWLEDGE = new Acknowledge();
  private static final Tick TICK = new Tick();

  private final TimerScheduler<Message> timers;
  private final boolean serving;
  private final ClusterLink link;

  /** What the client must repeat in each segment, at the serving end. It may be empty. */
  private final ByteString ticket;

  private final Duration resendInterval;
  private final Duration silenceLimit;
  private final long maxUnsentBytes;
  private final Queue<Iterator<LazyBytes>> bulk = new ArrayDeque<>();
  private final Frames frames = new Frames();

  /** The other end. For a client it is the node's own actor until the session is accepted. */
  private ActorRef<byte[]> peer;

  private Link.@Nullable Receiver receiver;
  private boolean connected;
  private boolean closing;

  /**
   * The oldest unacknowledged segment at the last tick, and for how many ticks it has been that.
   */
  private long awaitedSegment;

  private int stalledTicks;

  private LinkActor(
      ActorContext<Message> context,
      TimerScheduler<Message> timers,
      boolean serving,
      ClusterLink link,
      ActorRef<byte[]> peer,
      ByteString ticket) {
    super(context);
    Config settings = settings(context.getSystem());
    this.timers = timers;
    this.serving = serving;
    this.connected = serving;
    this.peer = peer;
    this.link = link;
    this.ticket = ticket;
    this.resendInterval = settings.getDuration("resend-interval");
    this.silenceLimit = settings.getDuration("silence-limit");
    this.maxUnsentBytes =
        serving
            ? settings.getBytes("transfer-window") + 2L * Frames.MAX_MESSAGE_BYTES
            : Long.MAX_VALUE;
  }

  static Behavior<Message> client(ClusterLink link, ActorRef<byte[]> node) {
    return create(false, link, node, ByteString.EMPTY);
  }

  static Behavior<Message> server(ClusterLink link, ActorRef<byte[]> client, ByteString ticket) {
    return create(true, link, client, ticket);
  }

  private static Behavior<Message> create(
      boolean serving, ClusterLink link, ActorRef<byte[]> peer, ByteString ticket) {
    return takingPackets(
        Message.class,
        Received::new,
        Behaviors.setup(
            context ->
                Behaviors.withTimers(
                    timers -> new LinkActor(context, timers, serving, link, peer, ticket))));
  }

  @Override
  public Receive<Message> createReceive() {
    return newReceiveBuilder()
        .onMessage(Received.class, received -> open(received.envelope()))
        .onMessage(Bulk.class, this::onBulk)
        .onMessage(Run.class, this::onRun)
        .onMessage(Flush.class, flush -> onFlush())
        .onMessage(Tick.class, tick -> onTick())
        .onMessage(Acknowledge.class, due -> onAcknowledge())
        .onMessage(Attach.class, this::onAttach)
        .onMessage(Close.class, close -> onClose())
        .onSignal(Terminated.class, gone -> stop("it closed the session or left the cluster"))
        .onSignal(PostStop.class, stopped -> stop("this end's actor system or server has stopped"))
        .build();
  }

  private Behavior<Message> onAttach(Attach attach) {
    receiver = attach.receiver();
    getContext().watch(peer);
    if (serving) {
      link.connected(peer, ByteString.EMPTY);
    } else {
      send(peer, packet().setConnect(Codec.EMPTY));
      keepTicking();
    }
    return this;
  }

  @Override
  Behavior<Message> onPacket(ActorRef<byte[]> sender, Wire.Packet packet) {
    if (packet.hasRefusal()) {
      return onRefused(sender, "it refused: " + packet.getRefusal());
    } else if (!packet.getSecret().equals(link.secret) || (connected && !sender.equals(peer))) {
      throw new ClactorException("this session is another client's");
    } else if (packet.hasSegment() && connected) {
      onSegment(packet);
    } else if (packet.hasConnect() && serving) {
      send(peer, packet().setAccept(Codec.EMPTY).setTicket(ticket));
    } else if (packet.hasAccept() && !connected) {
      getContext().unwatch(peer);
      peer = sender;
      getContext().watch(peer);
      connected = true;
      link.connected(peer, packet.getTicket());
    }
    return this;
  }

  private void onSegment(Wire.Packet packet) {
    if (serving && !packet.getTicket().equals(ticket)) {
      throw new ClactorException(
          "this node has clactor.cluster.peers, and so takes only clients that prove their"
              + " address, which release 1.0.0 cannot");
    }
    for (ByteString bytes : link.receive(packet.getSegment())) {
      frames.decode(bytes, Objects.requireNonNull(receiver)::received);
    }
    if (closing || !bulk.isEmpty() || link.hasWork()) {
      link.flushSoon();
    }
    if (packet.getSegment().getNumber() != 0 && !timers.isTimerActive(ACKNOWLEDGE)) {
      timers.startSingleTimer(ACKNOWLEDGE, resendInterval.dividedBy(4));
    }
  }

  private Behavior<Message> onAcknowledge() {
    link.acknowledge();
    return this;
  }

  /** A refusal in either direction ends the session, but a stranger's packet must not. */
  @Override
  Behavior<Message> onRefused(ActorRef<byte[]> sender, String reason) {
    return sender.equals(peer) ? stop(reason) : this;
  }

  private Behavior<Message> onBulk(Bulk more) {
    bulk.add(more.messages());
    return onFlush();
  }

  private Behavior<Message> onRun(Run run) {
    run.task().run();
    return this;
  }

  /** A node first delivers what it has sent, because that says why the session ends. */
  private Behavior<Message> onClose() {
    if (!serving) {
      return stop("it was closed");
    }
    closing = true;
    link.flushSoon();
    return this;
  }

  private Behavior<Message> onFlush() {
    if (link.flush() > maxUnsentBytes) {
      return refuseAndStop("the client asks for more than it takes");
    }
    while (!bulk.isEmpty() && link.hasRoomForBulk()) {
      if (bulk.element().hasNext()) {
        link.sendNow(Frames.encode(bulk.element().next()));
      } else {
        bulk.remove();
      }
    }
    if (link.awaitedSegment() != 0) {
      keepTicking();
    } else if (closing) {
      return stop("it was closed");
    }
    return this;
  }

  private void keepTicking() {
    if (!timers.isTimerActive(TICK)) {
      timers.startSingleTimer(TICK, resendInterval);
    }
  }

  private Behavior<Message> onTick() {
    long oldest = link.awaitedSegment();
    if (connected && oldest == 0) {
      return this;
    }
    stalledTicks = oldest == awaitedSegment ? stalledTicks + 1 : 0;
    awaitedSegment = oldest;
    if (resendInterval.multipliedBy(stalledTicks).compareTo(silenceLimit) >= 0) {
      return refuseAndStop(
          "nothing was acknowledged for " + silenceLimit.toMillis() + " ms, the silence-limit");
    }
    if (!connected) {
      send(peer, packet().setConnect(Codec.EMPTY));
    } else if (Integer.bitCount(stalledTicks) == 1) {
      link.resend(); // After 1, 2, 4 ... ticks, so that a slow peer is not flooded.
    }
    keepTicking();
    return this;
  }

  private Wire.Packet.Builder packet() {
    return Wire.Packet.newBuilder().setSecret(link.secret);
  }

  private Behavior<Message> refuseAndStop(String reason) {
    send(peer, packet().setRefusal(reason));
    return stop(reason);
  }

  /** The receiver keeps the first reason that it hears. */
  private Behavior<Message> stop(String reason) {
    link.stop();
    if (receiver != null) {
      receiver.broken(reason);
    }
    return Behaviors.stopped();
  }
}
