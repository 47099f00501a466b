package io.clactor.cluster;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Devices on offer to a cluster. Safe on any thread. */
public final class DeviceServer implements AutoCloseable {
  private final Supplier<CompletableFuture<Void>> stop;

  DeviceServer(Supplier<CompletableFuture<Void>> stop) {
    this.stop = stop;
  }

  /**
   * Withdraws the devices, ends the clients' sessions and frees their buffers. The devices stay
   * open.
   */
  public CompletableFuture<Void> closeAsync() {
    return stop.get();
  }

  /** As {@link #closeAsync}, and blocks until it is done. */
  @Override
  public void close() {
    closeAsync().join();
  }
}
