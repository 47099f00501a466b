package io.clactor.internal.runtime;

import io.clactor.command.Command;
import io.clactor.command.DeviceMessage;
import io.clactor.command.Event;
import io.clactor.internal.protocol.Protocol;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.pattern.StatusReply;
import org.jspecify.annotations.Nullable;

/**
 * Carries out the messages of the public protocol, on their senders' threads. Nothing here blocks.
 */
@SuppressWarnings("CollectionUndefinedEquality") // Futures are kept by identity.
final class Intake implements Consumer<DeviceMessage> {
  /** Commands are equal by their contents, but a cancellation names one object. */
  private record Sent(Command command) {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Sent sent && sent.command == command;
    }

    @Override
    public int hashCode() {
      return System.identityHashCode(command);
    }
  }

  private final ScheduledDevice device;
  private final Map<Sent, Set<CompletableFuture<Event>>> pending = new ConcurrentHashMap<>();

  Intake(ScheduledDevice device) {
    this.device = device;
  }

  @Override
  public void accept(DeviceMessage message) {
    if (message instanceof Protocol.Enqueue enqueue) {
      enqueue.replyTo().tell(submit(enqueue.command()));
    } else if (message instanceof Protocol.Execute execute) {
      replyLater(execute.replyTo(), () -> submit(execute.command()));
    } else if (message instanceof Protocol.Cancel cancel) {
      reply(cancel.replyTo(), () -> cancel(cancel.command()));
    } else if (message instanceof Protocol.Build build) {
      replyLater(build.replyTo(), () -> device.build(build.source()));
    } else if (message instanceof Protocol.Allocate<?> allocate) {
      allocate(allocate);
    } else if (message instanceof Protocol.Read<?> read) {
      read(read);
    } else if (message instanceof Protocol.Release release) {
      reply(
          release.replyTo(),
          () -> {
            release.buffer().close();
            return Done.done();
          });
    } else if (message instanceof Protocol.Stats stats) {
      reply(stats.replyTo(), device::stats);
    } else {
      throw new IllegalArgumentException(
          message.getClass().getName() + " is no message of Clactor's making");
    }
  }

  private CompletableFuture<Event> submit(Command command) {
    CompletableFuture<Event> future = device.submit(command);
    Sent key = new Sent(command);
    pending.compute(
        key,
        (unused, known) -> {
          Set<CompletableFuture<Event>> futures =
              known == null ? ConcurrentHashMap.newKeySet(1) : known;
          futures.add(future);
          return futures;
        });
    future.whenComplete(
        (event, error) ->
            pending.computeIfPresent(
                key,
                (unused, futures) -> futures.remove(future) && futures.isEmpty() ? null : futures));
    return future;
  }

  private boolean cancel(Command command) {
    boolean any = false;
    for (CompletableFuture<Event> future : pending.getOrDefault(new Sent(command), Set.of())) {
      any |= future.cancel(false);
    }
    return any;
  }

  private <A> void allocate(Protocol.Allocate<A> message) {
    reply(
        message.replyTo(),
        () ->
            (message.owner() == null ? device : device.owners.shared(message.owner()))
                .allocate(message.type(), message.length()));
  }

  private <A> void read(Protocol.Read<A> message) {
    replyLater(message.replyTo(), () -> device.read(message.buffer()));
  }

  private static <T> void reply(ActorRef<StatusReply<T>> replyTo, Supplier<T> result) {
    replyLater(replyTo, () -> CompletableFuture.completedFuture(result.get()));
  }

  private static <T> void replyLater(
      ActorRef<StatusReply<T>> replyTo, Supplier<CompletableFuture<T>> work) {
    try {
      work.get()
          .whenComplete(
              (value, error) ->
                  replyTo.tell(
                      error == null ? StatusReply.success(value) : StatusReply.error(error)));
    } catch (RuntimeException e) {
      replyTo.tell(StatusReply.error(e));
    }
  }
}
