package io.clactor.testing;

import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.Submitter;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import java.util.concurrent.CompletableFuture;

/** What {@link DeviceFixture} offers, as an interface so that a suite can be split into several. */
public interface Fixture {
  /**
   * A device that is ready for tests.
   *
   * @param closer closes it and all that was started for it, blocks, and can be run twice
   */
  record Opened(Device device, Runnable closer) {
    public static Opened of(Clactor clactor) {
      return new Opened(clactor.device(), clactor::close);
    }
  }

  /** The device that the tests of this class share. */
  Device device();

  /** The shared kernels, built on {@link #device()}. */
  Kernels kernels();

  /** A device for this test alone, with these settings inside the {@code clactor} section. */
  Opened openOwn(String settings);

  /** Closes {@code resource} after this test, before the check for leaks. */
  <T extends AutoCloseable> T closeLater(T resource);

  /** The device of {@link #openOwn}. */
  default Device ownDevice(String settings) {
    return openOwn(settings).device();
  }

  /** A new buffer on the shared device, closed after this test. */
  default DeviceBuffer<int[]> ints(long length) {
    return ints(device(), length);
  }

  /** A new buffer, closed after this test. */
  default DeviceBuffer<int[]> ints(Submitter on, long length) {
    return closeLater(on.allocate(ElementType.INT, length));
  }

  /** A stage to hold commands with. It opens after this test at the latest. */
  default CompletableFuture<Void> gate() {
    CompletableFuture<Void> gate = new CompletableFuture<>();
    closeLater(() -> gate.complete(null));
    return gate;
  }

  /** Submits to the shared device. */
  default CompletableFuture<Event> submit(Command command) {
    return device().submit(command);
  }

  /** Reads from the shared device, and waits. */
  default <A> A read(DeviceBuffer<A> buffer) {
    return device().read(buffer).join();
  }
}
