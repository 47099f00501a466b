package io.clactor.error;

/** An OpenCL call returned an error. The message has the call and the error by name. */
public final class DriverException extends ClactorException {
  private static final long serialVersionUID = 1L;

  private final int code;

  /** Says which call failed, with the OpenCL error code, for work that never started. */
  public DriverException(String message, int code) {
    super(message);
    this.code = code;
  }

  /** The same error, as the failure of the named command. */
  public DriverException(String command, DriverException cause, boolean mayHaveRun) {
    super(command + " failed: " + cause.getMessage(), cause, mayHaveRun);
    this.code = cause.code;
  }

  /** The OpenCL error code, such as -5 for {@code CL_OUT_OF_RESOURCES}. */
  public int code() {
    return code;
  }
}
