package io.clactor.internal.remote;

import java.nio.ByteBuffer;
import org.apache.pekko.actor.ActorRef;

/** A link whose work is done by a {@link LinkActor}. Its messages never leave this JVM. */
record ActorLink(ActorRef actor) implements Link {
  /** Gives the actor its receiver, and must come before anything else. */
  record Attach(Link.Receiver receiver) implements LocalMessage {}

  record Send(ByteBuffer frames) implements LocalMessage {}

  record Run(Runnable task) implements LocalMessage {}

  enum Close implements LocalMessage {
    INSTANCE
  }

  void attach(Link.Receiver receiver) {
    actor.tell(new Attach(receiver), ActorRef.noSender());
  }

  @Override
  public void send(ByteBuffer frames) {
    actor.tell(new Send(frames), ActorRef.noSender());
  }

  @Override
  public void execute(Runnable task) {
    actor.tell(new Run(task), ActorRef.noSender());
  }

  @Override
  public void close() {
    actor.tell(Close.INSTANCE, ActorRef.noSender());
  }
}
