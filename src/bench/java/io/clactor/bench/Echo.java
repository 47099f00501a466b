package io.clactor.bench;

import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.pattern.Patterns;
import scala.concurrent.ExecutionContext;

/**
 * The baseline of remote calls: bare Pekko asks of an actor that sends their bytes back.
 *
 * @param pieces how many asks carry one call's bytes
 * @param replies where the continuations of an ask run
 */
record Echo(String name, ActorRef actor, int pieces, ExecutionContext replies) {
  private static final long PATIENCE_MILLIS = 30_000;

  /** The same, with each call's bytes in this many pieces. */
  Echo in(int count) {
    return new Echo(name + " in " + count + " pieces", actor, count, replies);
  }

  /** Keeps this many calls of this size in flight. */
  Contender inFlight(int calls, int bytes) {
    byte[] piece = new byte[(bytes + pieces - 1) / pieces];
    return Contender.inFlight(name, calls, slot -> call(piece));
  }

  private CompletableFuture<?> call(byte[] piece) {
    CompletableFuture<?>[] asks = new CompletableFuture<?>[pieces];
    Arrays.setAll(asks, i -> ask(piece));
    return pieces == 1 ? asks[0] : CompletableFuture.allOf(asks);
  }

  /**
   * The future of Pekko's Java API would slow the baseline. It runs every continuation on the JDK's
   * default executor, which on two cores starts a new thread for each.
   */
  CompletableFuture<Object> ask(byte[] bytes) {
    CompletableFuture<Object> reply = new CompletableFuture<>();
    Patterns.ask(actor, bytes, PATIENCE_MILLIS)
        .onComplete(
            outcome ->
                outcome.isSuccess()
                    ? reply.complete(outcome.get())
                    : reply.completeExceptionally(outcome.failed().get()),
            replies);
    return reply;
  }
}
