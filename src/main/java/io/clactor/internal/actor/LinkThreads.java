package io.clactor.internal.actor;

import com.typesafe.config.Config;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.actor.ActorCell;
import org.apache.pekko.dispatch.Dispatcher;
import org.apache.pekko.dispatch.DispatcherPrerequisites;
import org.apache.pekko.dispatch.Envelope;
import org.apache.pekko.dispatch.Mailbox;
import org.apache.pekko.dispatch.MessageDispatcher;
import org.apache.pekko.dispatch.MessageDispatcherConfigurator;
import scala.concurrent.duration.Duration;

/**
 * Runs the actors at the clients' ends of links. An idle one takes a small packet on the thread
 * that brought it from the network, because waking another thread takes longer than the packet
 * does. Large packets and all other messages run on a pool.
 *
 * <p>That thread also serves other actors and the cluster's heartbeats, so an actor on this
 * dispatcher must never wait, or run a user's code.
 */
public final class LinkThreads extends MessageDispatcherConfigurator {
  private static final int MOST_DIRECT_BYTES = 16 << 10;

  /** It is true while this thread of the network runs an actor. */
  private static final ThreadLocal<Boolean> DIRECT = ThreadLocal.withInitial(() -> false);

  private final MessageDispatcher dispatcher = new DirectDispatcher();

  /** The constructor that Pekko looks for. */
  public LinkThreads(Config config, DispatcherPrerequisites prerequisites) {
    super(config, prerequisites);
  }

  @Override
  public MessageDispatcher dispatcher() {
    return dispatcher;
  }

  /** A sender in this actor system may hold its own link's lock, so it never runs the receiver. */
  private static boolean isSmallRemotePacket(Envelope envelope) {
    return envelope.message() instanceof byte[] packet
        && packet.length <= MOST_DIRECT_BYTES
        && envelope.sender().path().address().hasGlobalScope();
  }

  private final class DirectDispatcher extends Dispatcher {
    DirectDispatcher() {
      super(
          LinkThreads.this,
          config().getString("id"),
          config().getInt("throughput"),
          Duration.Zero(),
          configureExecutor(),
          Duration.create(
              config().getDuration("shutdown-timeout").toNanos(), TimeUnit.NANOSECONDS));
    }

    /** The mailbox's own flag still lets only one thread at a time run the actor. */
    @Override
    public void dispatch(ActorCell receiver, Envelope envelope) {
      Mailbox mailbox = receiver.mailbox();
      if (!isSmallRemotePacket(envelope) || mailbox.hasMessages()) {
        super.dispatch(receiver, envelope);
        return;
      }
      mailbox.enqueue(receiver.self(), envelope);
      if (mailbox.setAsScheduled()) {
        DIRECT.set(true);
        try {
          mailbox.run();
        } finally {
          DIRECT.set(false);
        }
      }
    }

    /** The mailbox asks how many messages to take, and hands the rest to the pool. */
    @Override
    public int throughput() {
      return DIRECT.get() ? 1 : super.throughput();
    }
  }
}
