package io.clactor.error;

/**
 * The command would have read bytes that a failed command left unwritten. The cause is that
 * failure.
 */
public final class SpoiledException extends ClactorException {
  private static final long serialVersionUID = 1L;

  /** Names the command that did not run, and the first failure. */
  public SpoiledException(String command, ClactorException first) {
    super(
        command
            + " did not run: it reads bytes that a failed command should have written. Overwrite them or submit Command.clearMark. The first failure: "
            + first.getMessage(),
        first,
        false);
  }
}
