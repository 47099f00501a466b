package io.clactor.error;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The device faulted, hung or went out of reach. All buffers that it held are lost. */
public final class DeviceLostException extends ClactorException {
  private static final long serialVersionUID = 1L;

  private final List<String> suspectKernels;

  /** Says how the device was lost, and which kernels were on it then. */
  public DeviceLostException(
      String message, List<String> suspectKernels, @Nullable Throwable cause, boolean mayHaveRun) {
    super(
        suspectKernels.isEmpty()
            ? message
            : message + "; suspect kernels: " + String.join(", ", suspectKernels),
        cause,
        mayHaveRun);
    this.suspectKernels = List.copyOf(suspectKernels);
  }

  /** The names of the kernels that were dispatched and unconfirmed when the device was lost. */
  public List<String> suspectKernels() {
    return suspectKernels;
  }
}
