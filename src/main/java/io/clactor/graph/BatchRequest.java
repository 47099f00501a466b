package io.clactor.graph;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A request to a batcher, and its future. Lengths are in elements. */
final class BatchRequest<A, R> extends CompletableFuture<R> {
  private final BatchQueue<A, R> queue;
  final int length;
  final int resultLength;
  final long arrived = System.nanoTime();

  /** Dropped with the outcome, so that a future that is kept does not keep it. */
  @Nullable A data;

  BatchRequest(BatchQueue<A, R> queue, A data, int length, int resultLength) {
    this.queue = queue;
    this.data = data;
    this.length = length;
    this.resultLength = resultLength;
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    return (!isDone() && queue.withdraw(this))
        ? super.cancel(mayInterruptIfRunning)
        : isCancelled();
  }
}
