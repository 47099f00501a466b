package io.clactor;

import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.error.ClactorException;

/**
 * Hears what happens on a device, on the completion executor. Calls about commands may come
 * concurrently with the others, and are dropped while a slow listener is 262,144 behind; the others
 * come one at a time, in order.
 */
public interface DeviceListener {
  /** The state in which this listener found the device, and after that each new one. */
  default void stateChanged(DeviceState state) {}

  /** The device is back after being lost, with none of its buffers: upload resident data again. */
  default void recovered() {}

  /** A command succeeded. */
  default void commandCompleted(Event event) {}

  /**
   * A command was refused, failed, expired or was cancelled. {@code name} is as in {@link
   * Event#name}.
   */
  default void commandFailed(CommandType type, String name, ClactorException failure) {}

  /** The driver sent a message through the context's notifier. */
  default void driverMessage(String message) {}

  /**
   * A handle became unreachable while open, and was closed. The stack trace of {@code site} is
   * where it was made.
   */
  default void leaked(String buffer, Throwable site) {}
}
