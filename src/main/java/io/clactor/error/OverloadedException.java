package io.clactor.error;

/** A configured limit left no room for the work. It never started, and can be sent again later. */
public final class OverloadedException extends ClactorException {
  private static final long serialVersionUID = 1L;

  private final String setting;

  /** Says what did not fit, and which setting holds the limit. */
  public OverloadedException(String message, String setting) {
    super(message + "; send less at a time or raise " + setting);
    this.setting = setting;
  }

  /** The name of the setting that holds the limit. */
  public String setting() {
    return setting;
  }
}
