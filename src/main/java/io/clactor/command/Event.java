package io.clactor.command;

import java.time.Duration;
import java.util.Optional;

/**
 * The record of a command that succeeded. An immutable snapshot that needs no closing, and not for
 * users to implement.
 */
public interface Event {
  /** The driver's times for a command, in nanoseconds on the device's clock. */
  interface Profile {
    /** {@code CL_PROFILING_COMMAND_QUEUED}. */
    long queuedNanos();

    /** {@code CL_PROFILING_COMMAND_SUBMIT}. */
    long submitNanos();

    /** {@code CL_PROFILING_COMMAND_START}. */
    long startNanos();

    /** {@code CL_PROFILING_COMMAND_END}. */
    long endNanos();
  }

  /** The queue that ran the command. */
  QueueInfo queue();

  /** What the command did. */
  CommandType type();

  /** The command's label, else its kernel's name, else its type in lower case. */
  String name();

  /** The kernel's name, if the command was a launch. */
  Optional<String> kernel();

  /** The bytes that it copied or filled. */
  long bytes();

  /** The lane that ran it, or its last chunk, from 0; or -1 if it gave the device no work. */
  int lane();

  /** {@link System#nanoTime} when it left the scheduler. */
  long dispatchedNanos();

  /** {@link System#nanoTime} when its end was confirmed. */
  long completedNanos();

  /** The time from its submission until it left the scheduler. */
  Duration schedulerWait();

  /**
   * Its time on the device: the driver's figure with profiling on, else the scheduler's estimate.
   */
  Duration deviceTime();

  /** The driver's times, if profiling is on and the command gave the device work. */
  Optional<Profile> profile();
}
