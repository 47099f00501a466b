package io.clactor.error;

import org.jspecify.annotations.Nullable;

/**
 * Why a future of this library failed. A malformed argument is no such failure: it throws {@link
 * IllegalArgumentException} where it is given.
 */
public class ClactorException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final boolean mayHaveRun;

  /** A failure of work that never started. */
  public ClactorException(String message) {
    this(message, null, false);
  }

  /** A failure of work that never started, or else may have run. */
  public ClactorException(String message, @Nullable Throwable cause, boolean mayHaveRun) {
    super(message, cause);
    this.mayHaveRun = mayHaveRun;
  }

  /** Whether the command may have run, in whole or in part. If not, it touched nothing. */
  public final boolean mayHaveRun() {
    return mayHaveRun;
  }
}
