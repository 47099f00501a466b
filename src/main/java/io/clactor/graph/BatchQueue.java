package io.clactor.graph;

import io.clactor.error.ClosedException;
import io.clactor.error.OverloadedException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The requests that wait for a batch, and the rule for when a batch is due. Safe on any thread.
 * Under its lock nothing is copied and no future completes.
 */
final class BatchQueue<A, R> {
  /** As set in {@link Batcher.Builder}. */
  record Bounds(
      int maxRequests, int maxBytes, long maxDelayNanos, int maxWaiting, int maxBatchesInFlight) {}

  private final BatchLayout<A, R> layout;
  private final Bounds bounds;
  private final RunnerExecutor executor;
  private final Runnable onDelayOver;
  private final Deque<BatchRequest<A, R>> waiting = new ArrayDeque<>();
  private long waitingBytes;
  private int inFlight;
  private boolean timerSet;
  private boolean closed;

  /** {@code onDelayOver} runs on {@code executor} when a batch may have become due by waiting. */
  BatchQueue(
      BatchLayout<A, R> layout, Bounds bounds, RunnerExecutor executor, Runnable onDelayOver) {
    this.layout = layout;
    this.bounds = bounds;
    this.executor = executor;
    this.onDelayOver = onDelayOver;
  }

  /**
   * Queues a request, and then does as {@link #takeDue}.
   *
   * @throws ClosedException if the queue is closed
   * @throws OverloadedException if it is full
   */
  synchronized @Nullable List<BatchRequest<A, R>> add(BatchRequest<A, R> request, int devices) {
    if (closed) {
      throw new ClosedException("the batcher is closed");
    }
    if (waiting.size() >= bounds.maxWaiting()) {
      throw new OverloadedException(
          bounds.maxWaiting() + " requests already wait for a batch", "Batcher.Builder.maxWaiting");
    }
    waiting.add(request);
    waitingBytes += layout.bytes(request);
    return takeDue(request.arrived, devices);
  }

  /**
   * Takes the next batch out if it is due, and else makes sure that it will be. A caller that gets
   * one asks again, and reports its end to {@link #batchEnded}.
   */
  synchronized @Nullable List<BatchRequest<A, R>> takeDue(long now, int devices) {
    if (waiting.isEmpty() || inFlight >= (long) devices * bounds.maxBatchesInFlight()) {
      return null;
    }
    long delayLeft = bounds.maxDelayNanos() - Math.max(0, now - waiting.getFirst().arrived);
    if (inFlight < devices || isFull() || delayLeft <= 0) {
      return takeBatch();
    }
    if (!timerSet) {
      timerSet = true;
      executor.schedule(delayLeft, this::delayOver);
    }
    return null;
  }

  private boolean isFull() {
    return waiting.size() >= Math.min(bounds.maxRequests(), bounds.maxWaiting())
        || waitingBytes >= bounds.maxBytes();
  }

  private List<BatchRequest<A, R>> takeBatch() {
    List<BatchRequest<A, R>> due = new ArrayList<>(Math.min(bounds.maxRequests(), waiting.size()));
    long bytes = 0;
    while (!waiting.isEmpty()
        && due.size() < bounds.maxRequests()
        && bytes + layout.bytes(waiting.getFirst()) <= bounds.maxBytes()) {
      BatchRequest<A, R> request = waiting.removeFirst();
      bytes += layout.bytes(request);
      due.add(request);
    }
    waitingBytes -= bytes;
    inFlight++;
    return due;
  }

  private void delayOver() {
    synchronized (this) {
      timerSet = false;
    }
    onDelayOver.run();
  }

  synchronized void batchEnded() {
    inFlight--;
  }

  /** Takes a request out. Returns false if it has joined a batch. */
  synchronized boolean withdraw(BatchRequest<A, R> request) {
    boolean removed = waiting.remove(request);
    if (removed) {
      waitingBytes -= layout.bytes(request);
    }
    return removed;
  }

  synchronized int size() {
    return waiting.size();
  }

  /** Refuses new requests. Those that wait stay. */
  synchronized void close() {
    closed = true;
  }
}
