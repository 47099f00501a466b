package io.clactor.error;

/** The work had not started by its deadline, or a stage that it waited for timed out. */
public final class DeadlineException extends ClactorException {
  private static final long serialVersionUID = 1L;

  /** Says which time ran out, and whether some of the work may have run before that. */
  public DeadlineException(String message, boolean mayHaveRun) {
    super(message, null, mayHaveRun);
  }
}
