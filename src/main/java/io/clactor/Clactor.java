package io.clactor;

import com.typesafe.config.Config;
import io.clactor.error.NoDeviceException;
import io.clactor.internal.runtime.Bootstrap;
import io.clactor.platform.ComputeContext;
import io.clactor.platform.DeviceInfo;
import io.clactor.platform.DeviceType;
import io.clactor.platform.PlatformInfo;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.pekko.actor.typed.ActorSystem;

/**
 * The devices of a machine, with their actors and threads. Safe on any thread, and not for users to
 * implement.
 */
public interface Clactor extends ComputeContext, AutoCloseable {
  /** Chooses what a {@link Clactor} starts with. For one thread. */
  interface Builder {
    /** Settings, over those of {@code ConfigFactory.load()} or of the actor system. */
    Builder config(Config config);

    /** Runs in this actor system and closes with it, instead of starting one. */
    Builder system(ActorSystem<?> system);

    /** Uses only the devices of this type. */
    Builder devices(DeviceType type);

    /** Uses only these devices, from {@link Clactor#platforms}. */
    Builder devices(List<DeviceInfo> devices);

    /**
     * Completes futures and calls listeners on this executor, which must not run tasks on the
     * calling thread.
     */
    Builder completionExecutor(Executor executor);

    /**
     * Finds the devices and starts their actors. Blocks while the drivers load.
     *
     * @throws NoDeviceException if there is no OpenCL loader or no such device
     */
    Clactor start();

    /** As {@link #start}, without blocking. */
    CompletableFuture<Clactor> startAsync();
  }

  /** A builder, for more than {@link #start} can say. */
  static Builder builder() {
    return new Bootstrap();
  }

  /** Starts with an actor system of its own. Blocks while the drivers load. */
  static Clactor start() {
    return builder().start();
  }

  /** Starts with these settings and an actor system of its own. Blocks while the drivers load. */
  static Clactor start(Config config) {
    return builder().config(config).start();
  }

  /**
   * The one instance of this actor system, which closes with it. The first call blocks while the
   * drivers load.
   */
  static Clactor get(ActorSystem<?> system) {
    return Bootstrap.extension(system);
  }

  /** The installed platforms. The first call blocks while the drivers load. */
  static List<PlatformInfo> platforms() {
    return Bootstrap.platforms();
  }

  /** The device that {@code clactor.device} names, else a GPU, else any. */
  Device device();

  /**
   * The first device that {@code selector} matches: a type such as {@code gpu}, an index into
   * {@link #devices}, or a part of the device's or platform's name, in any case.
   *
   * @throws NoDeviceException if none matches; the message lists those that exist
   */
  Device device(String selector);

  /** All devices. */
  List<Device> devices();

  /** The devices of a type. */
  List<Device> devices(DeviceType type);

  /**
   * Refuses new work, drains for at most {@code clactor.shutdown-timeout}, fails the rest and frees
   * everything.
   */
  CompletableFuture<Void> closeAsync();

  /** As {@link #closeAsync}, and blocks until it is done. */
  @Override
  void close();
}
