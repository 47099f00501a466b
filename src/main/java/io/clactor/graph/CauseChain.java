package io.clactor.graph;

import org.jspecify.annotations.Nullable;

/** Searches a failure and its causes. */
final class CauseChain {
  /** Deeper than any real chain of causes, which can also be a loop. */
  private static final int MAX_DEPTH = 32;

  private CauseChain() {}

  /** The failure or its first cause of this type. */
  static <E extends Throwable> @Nullable E find(Throwable failure, Class<E> type) {
    Throwable cause = failure;
    for (int depth = 0; cause != null && depth < MAX_DEPTH; depth++, cause = cause.getCause()) {
      if (type.isInstance(cause)) {
        return type.cast(cause);
      }
    }
    return null;
  }
}
