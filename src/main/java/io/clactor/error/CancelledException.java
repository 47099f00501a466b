package io.clactor.error;

import java.util.concurrent.CancellationException;

/**
 * The command was dropped before it started. A future that you cancel yourself throws the JDK's
 * {@link CancellationException}; this one fails the commands of a cancelled scope, and is the cause
 * that readers of the spoiled bytes see.
 */
public final class CancelledException extends ClactorException {
  private static final long serialVersionUID = 1L;

  /** Says what was cancelled. */
  public CancelledException(String message) {
    super(message);
  }
}
