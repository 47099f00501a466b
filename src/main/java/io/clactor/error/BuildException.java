package io.clactor.error;

/** A program did not compile or link. The message holds the whole build log. */
public final class BuildException extends ClactorException {
  private static final long serialVersionUID = 1L;

  private final String log;

  /** Says which build failed, with the compiler's output. */
  public BuildException(String message, String log) {
    super(message + "\n" + log);
    this.log = log;
  }

  /** The compiler's whole output. */
  public String log() {
    return log;
  }
}
