package io.clactor.error;

/** A buffer, scope or device was used after it was closed, or closed under unfinished work. */
public final class ClosedException extends ClactorException {
  private static final long serialVersionUID = 1L;

  /** Says what is closed, for work that never started. */
  public ClosedException(String message) {
    super(message);
  }

  /** Says what is closed, and whether the work may have run. */
  public ClosedException(String message, boolean mayHaveRun) {
    super(message, null, mayHaveRun);
  }
}
