package io.clactor.error;

import org.jspecify.annotations.Nullable;

/** There is no OpenCL loader, no device, or none that matches. The message says what to do. */
public final class NoDeviceException extends ClactorException {
  private static final long serialVersionUID = 1L;

  /** Says what is missing and what to install or change. */
  public NoDeviceException(String message, @Nullable Throwable cause) {
    super(message, cause, false);
  }
}
