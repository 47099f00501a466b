package io.clactor.internal.runtime;

import io.clactor.command.Event;
import io.clactor.error.CancelledException;
import io.clactor.error.ClactorException;
import io.clactor.internal.command.Commands;
import io.clactor.internal.command.Order;
import io.clactor.internal.schedule.Outcome;
import io.clactor.internal.schedule.Station;
import io.clactor.internal.schedule.TaskFuture;
import io.clactor.internal.support.Threads;
import io.clactor.memory.MapMode;
import io.clactor.memory.Mapping;
import io.clactor.memory.Memory;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * The implementation of {@link Mapping}. One command holds the memory from the mapping until its
 * end.
 */
final class OpenMapping implements Mapping {
  private final ByteBuffer bytes;
  private final CompletableFuture<Boolean> returned;
  private final CompletableFuture<Event> command;

  private OpenMapping(
      ByteBuffer bytes, CompletableFuture<Boolean> returned, CompletableFuture<Event> command) {
    this.bytes = bytes;
    this.returned = returned;
    this.command = command;
  }

  static CompletableFuture<Mapping> request(AbstractSubmitter owner, Memory memory, MapMode mode) {
    Station station = owner.home().station;
    CompletableFuture<ByteBuffer> lent = new CompletableFuture<>();
    CompletableFuture<Boolean> returned = new CompletableFuture<>();
    Order order =
        Commands.map(
            memory,
            mode,
            bytes -> {
              lent.complete(bytes);
              return returned;
            });
    if (!owner.home().isLocal()) {
      return CompletableFuture.failedFuture(owner.home().notLocal("map"));
    }
    TaskFuture<Event> command = new TaskFuture<>(station, order, owner, Function.identity());
    Outcome<Mapping> result =
        new Outcome<>(station) {
          @Override
          protected boolean withdraw(CancelledException reason) {
            return command.cancel(false);
          }

          @Override
          protected void unclaimed(Mapping mapping) {
            giveUp(returned, mode, "nobody was waiting for it any more");
          }
        };
    command.whenComplete(
        (event, error) -> {
          if (error != null) {
            lent.completeExceptionally(error);
          }
        });
    lent.whenComplete(
        (bytes, error) -> {
          if (error != null) {
            result.reject(error);
            return;
          }
          OpenMapping mapping = new OpenMapping(bytes, returned, command);
          Threads.CLEANER.register(
              mapping, () -> giveUp(returned, mode, "it became unreachable without unmap()"));
          owner.own(mapping, returned);
          result.resolve(mapping);
        });
    owner.admit(command, false, command.task);
    return result;
  }

  /** Ends a mapping that nobody will end, so that later commands do not wait for ever. */
  private static void giveUp(CompletableFuture<Boolean> returned, MapMode mode, String reason) {
    if (mode == MapMode.READ) {
      returned.complete(true);
    } else if (!returned.isDone()) {
      returned.completeExceptionally(
          new ClactorException("a mapping was not written back: " + reason));
    }
  }

  @Override
  public ByteBuffer bytes() {
    return bytes;
  }

  @Override
  public CompletableFuture<Void> unmap() {
    close();
    return command.thenRun(() -> {});
  }

  @Override
  public void close() {
    try {
      returned.complete(true);
    } finally {
      Reference.reachabilityFence(this);
    }
  }
}
