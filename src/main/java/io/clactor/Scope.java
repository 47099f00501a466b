package io.clactor;

/**
 * Owns the buffers allocated through it, and gives its commands a common deadline, priority and
 * tenant. Not for users to implement.
 */
public interface Scope extends Submitter, AutoCloseable {
  /** Drops all its commands that have not started, and closes it. */
  void cancel();

  /** Closes its buffers and refuses new work, at once. Commands already submitted go on. */
  @Override
  void close();
}
