package io.clactor.internal.driver;

import com.typesafe.config.Config;
import io.clactor.platform.DeviceInfo;

/** The way to one device: in this process, in a worker, on another node or in the test kit. */
public interface Connector {
  /** What a driver tells without being asked. Any thread may call it, and it returns at once. */
  interface Events {
    /** The context's notifier has a message. */
    void message(String text);

    /** The device is gone, and nothing enqueued will be confirmed. */
    void lost(String reason);
  }

  DeviceInfo info();

  /**
   * Opens the device. Blocks, and is never called on the actor.
   *
   * @param settings the {@code clactor} section
   */
  Driver open(Config settings, Events events);

  /** Whether to open it again, with backoff, after it is lost or fails to open. */
  default boolean reopens() {
    return false;
  }

  /**
   * Frees what it holds, once: after its last driver is closed, if none was opened, or while a call
   * to that driver is stuck. Blocks.
   */
  default void close() {}
}
