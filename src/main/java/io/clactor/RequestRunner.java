package io.clactor;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;

/**
 * Runs requests, each in a scope of its own: a {@link Device}, or a group of them. Not for users to
 * implement.
 */
public interface RequestRunner {
  /**
   * Runs {@code work} in a new scope, once the reservation in {@code options} fits, and closes the
   * scope when the stage that it returns completes. Cancelling the future, or passing the deadline,
   * cancels the scope. With no need to wait, {@code work} runs on the calling thread.
   */
  <T> CompletableFuture<T> request(
      ScopeOptions options, Function<? super Scope, ? extends CompletionStage<T>> work);
}
