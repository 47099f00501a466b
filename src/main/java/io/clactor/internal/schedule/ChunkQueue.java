package io.clactor.internal.schedule;

import io.clactor.command.Priority;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.memory.Staging;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Shares the chunks of staging memory among jobs, by priority and then in turn, and pins more up to
 * the limit. Only the actor calls it.
 */
final class ChunkQueue {
  private record Request(Job job, Priority priority, long ticket, Consumer<Staging.Piece> taker) {}

  private static final Logger LOG = LoggerFactory.getLogger(ChunkQueue.class);

  private final Station station;
  private final Connection connection;
  private final Guard guard;
  private final PriorityQueue<Request> requests =
      new PriorityQueue<>(
          Comparator.comparing(Request::priority).reversed().thenComparingLong(Request::ticket));
  private long tickets;

  /** Whether a slab is being pinned, or has been refused. */
  private boolean pinning;

  ChunkQueue(Station station, Connection connection, Guard guard) {
    this.station = station;
    this.connection = connection;
    this.guard = guard;
  }

  void request(Job job, Consumer<Staging.Piece> taker) {
    requests.add(new Request(job, job.task.priority, tickets++, taker));
  }

  /** Drops the requests of a job, and says how many there were. */
  int withdraw(Job job) {
    int before = requests.size();
    requests.removeIf(request -> request.job == job);
    return before - requests.size();
  }

  /** Hands out the chunks that are free. */
  void serve() {
    Staging staging = connection.staging;
    while (!requests.isEmpty() && staging.hasChunk()) {
      requests.remove().taker.accept(staging.take(false));
    }
    int more = requests.isEmpty() || pinning ? 0 : staging.nextSlabBytes();
    if (more > 0) {
      pinning = true;
      connection
          .call(() -> staging.pin(more))
          .whenComplete((slab, error) -> station.inbox.post(() -> pinned(slab, error)));
    }
  }

  private void pinned(Driver.@Nullable Pinned slab, @Nullable Throwable error) {
    if (slab != null) {
      pinning = false;
      connection.staging.add(slab);
    } else if (!guard.isWithdrawn()) {
      LOG.warn(
          "Could not pin more staging memory on {}; transfers share what there is",
          station.name(),
          error);
    }
  }
}
