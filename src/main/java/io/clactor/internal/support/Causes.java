package io.clactor.internal.support;

import java.util.concurrent.CompletionException;

/** Finds out what really failed a future. */
public final class Causes {
  private Causes() {}

  /** The failure without the wrapper that a dependent stage puts around it. */
  public static Throwable unwrap(Throwable failure) {
    Throwable cause = failure.getCause();
    return failure instanceof CompletionException && cause != null ? cause : failure;
  }
}
