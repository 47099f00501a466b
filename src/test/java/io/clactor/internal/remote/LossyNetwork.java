package io.clactor.internal.remote;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.function.Function;
import org.apache.pekko.actor.AbstractActor;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Adapter;

/** Loses, passes or doubles each packet, as {@code copies} says. A third copy is an old packet. */
final class LossyNetwork extends AbstractActor {
  private record Sent(ActorRef to, Object packet) {}

  private final Random random = new Random(6);
  private final List<Sent> history = new ArrayList<>();
  private final Function<Random, Integer> copies;
  private ActorRef server;
  private ActorRef client;

  private LossyNetwork(ActorRef node, Function<Random, Integer> copies) {
    this.server = node;
    this.copies = copies;
  }

  static ActorRef to(ActorSystem<?> system, ActorRef node, Function<Random, Integer> copies) {
    return ((ExtendedActorSystem) Adapter.toClassic(system))
        .systemActorOf(
            Props.create(LossyNetwork.class, () -> new LossyNetwork(node, copies)),
            "network-" + UUID.randomUUID());
  }

  @Override
  public Receive createReceive() {
    return receiveBuilder()
        .match(byte[].class, this::pass)
        .match(org.apache.pekko.actor.Terminated.class, gone -> getContext().stop(getSelf()))
        .build();
  }

  private void pass(byte[] packet) {
    if (client == null) {
      client = getContext().watch(getSender());
    }
    boolean fromClient = getSender().equals(client);
    if (!fromClient) {
      server = getSender();
    }
    history.add(new Sent(fromClient ? server : client, packet));
    int count = copies.apply(random);
    for (int i = 0; i < count; i++) {
      Sent sent = history.get(i < 2 ? history.size() - 1 : random.nextInt(history.size()));
      sent.to().tell(sent.packet(), getSelf());
    }
  }
}
