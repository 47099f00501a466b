package io.clactor.internal.simulator;

import io.clactor.internal.driver.Driver;
import java.util.concurrent.CompletableFuture;

/** One enqueued operation, and its event. Safe on any thread. */
final class SimulatedEvent implements Driver.Signal {
  final CompletableFuture<Void> ended = new CompletableFuture<>();
  final long queuedNanos = System.nanoTime();
  volatile int status = Driver.SUBMITTED;
  volatile long startNanos;
  volatile long endNanos;
}
