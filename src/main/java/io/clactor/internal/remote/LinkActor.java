package io.clactor.internal.remote;

import com.google.protobuf.ByteString;
import com.typesafe.config.Config;
import io.clactor.error.ClactorException;
import io.clactor.internal.remote.wire.Wire;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.Terminated;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.jspecify.annotations.Nullable;

/**
 * One end of a session between cluster members. Each end watches the other, so it learns of a
 * closed session or a removed member, and it has a timer only while something is unacknowledged.
 */
final class LinkActor extends PacketActor {
  private enum Signal implements LocalMessage {
    TICK,
    FLUSH
  }

  private static final int SEGMENT_BYTES = 128 << 10;

  private final boolean serving;
  private final ByteString secret;
  private final Duration resendInterval;
  private final Duration silenceLimit;
  private final long maxBacklog;
  private final Segments segments;
  private final Frames frames = new Frames();
  private ActorRef peer; // A client's is the node's own actor until the session accepts.
  private Link.@Nullable Receiver receiver;
  private boolean connected;
  private boolean closing;
  private boolean flushDue;
  private long awaitedSegment;
  private int stalledTicks;

  private LinkActor(boolean serving, ActorRef peer, ByteString secret) {
    Config config = getContext().getSystem().settings().config();
    Config settings = config.getConfig("clactor.cluster");
    this.serving = serving;
    this.connected = serving;
    this.peer = peer;
    this.secret = secret;
    this.resendInterval = settings.getDuration("resend-interval");
    this.silenceLimit = settings.getDuration("silence-limit");
    this.maxBacklog =
        serving
            ? settings.getBytes("transfer-window") + 2L * Frames.MAX_MESSAGE_BYTES
            : Long.MAX_VALUE;
    long frameBytes = config.getBytes("pekko.remote.artery.advanced.maximum-frame-size");
    this.segments =
        new Segments(
            (int) Math.min(SEGMENT_BYTES, frameBytes / 2),
            segment -> send(packet().setSegment(segment)));
  }

  static Props client(ActorRef node, ByteString secret) {
    return Props.create(LinkActor.class, () -> new LinkActor(false, node, secret));
  }

  static Props server(ActorRef client, ByteString secret) {
    return Props.create(LinkActor.class, () -> new LinkActor(true, client, secret));
  }

  @Override
  public Receive createReceive() {
    return receivePackets()
        .match(ActorLink.Attach.class, attach -> onAttach(attach.receiver()))
        .match(ActorLink.Send.class, send -> onSend(send.frames()))
        .match(ActorLink.Run.class, run -> run.task().run())
        .matchEquals(ActorLink.Close.INSTANCE, close -> onClose())
        .matchEquals(Signal.FLUSH, flush -> onFlush())
        .matchEquals(Signal.TICK, tick -> onTick())
        .match(Terminated.class, gone -> stop("it closed the session or left the cluster"))
        .build();
  }

  @Override
  public void postStop() {
    tellBroken("this end's actor system or server has stopped");
  }

  private void onAttach(Link.Receiver attached) {
    receiver = attached;
    getContext().watch(peer);
    if (!connected) {
      send(packet().setConnect(Codec.EMPTY));
      keepTicking();
    }
  }

  @Override
  void onPacket(Wire.Packet packet) {
    if (packet.hasRefusal()) {
      onRefused("it refused: " + packet.getRefusal());
    } else if (!packet.getSecret().equals(secret) || (connected && !getSender().equals(peer))) {
      throw new ClactorException("this session is another client's");
    } else if (packet.hasSegment() && connected) {
      segments.receive(
          packet.getSegment(),
          bytes -> frames.decode(bytes, Objects.requireNonNull(receiver)::received));
      flushSoon();
    } else if (packet.hasConnect() && serving) {
      send(packet().setAccept(Codec.EMPTY));
    } else if (packet.hasAccept() && !connected) {
      getContext().unwatch(peer);
      peer = getContext().watch(getSender());
      connected = true;
      flushSoon();
    }
  }

  @Override
  void onRefused(String reason) {
    if (getSender().equals(peer)) {
      stop(reason);
    }
  }

  private void onSend(ByteBuffer bytes) {
    segments.add(bytes);
    if (segments.unsentBytes() > maxBacklog) {
      refuseAndStop("the client asks for more than it takes");
    } else {
      flushSoon();
    }
  }

  private void onClose() {
    closing = true;
    if (serving) {
      flushSoon();
    } else {
      stop("it was closed");
    }
  }

  /** Lets what is in the mailbox share segments and acknowledgements. */
  private void flushSoon() {
    if (!flushDue) {
      flushDue = true;
      getSelf().tell(Signal.FLUSH, getSelf());
    }
  }

  private void onFlush() {
    flushDue = false;
    if (connected) {
      segments.flush();
    }
    if (segments.oldest() != 0) {
      keepTicking();
    } else if (closing) {
      stop("it was closed");
    }
  }

  private void keepTicking() {
    if (!getTimers().isTimerActive(Signal.TICK)) {
      getTimers().startSingleTimer(Signal.TICK, Signal.TICK, resendInterval);
    }
  }

  private void onTick() {
    if (connected && segments.oldest() == 0) {
      return;
    }
    stalledTicks = segments.oldest() == awaitedSegment ? stalledTicks + 1 : 0;
    awaitedSegment = segments.oldest();
    if (resendInterval.multipliedBy(stalledTicks).compareTo(silenceLimit) >= 0) {
      refuseAndStop(
          "nothing was acknowledged for " + silenceLimit.toMillis() + " ms, the silence-limit");
      return;
    }
    if (!connected) {
      send(packet().setConnect(Codec.EMPTY));
    } else if (Integer.bitCount(stalledTicks) == 1) {
      segments.resend();
    }
    keepTicking();
  }

  private Wire.Packet.Builder packet() {
    return Wire.Packet.newBuilder().setSecret(secret);
  }

  private void send(Wire.Packet.Builder packet) {
    send(peer, packet);
  }

  private void refuseAndStop(String reason) {
    send(packet().setRefusal(reason));
    stop(reason);
  }

  private void stop(String reason) {
    tellBroken(reason);
    getContext().stop(getSelf());
  }

  private void tellBroken(String reason) {
    if (receiver != null) {
      receiver.broken(reason);
    }
  }
}
