package io.clactor.stream;

import io.clactor.internal.support.Causes;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;

/** The requests that one running stream has under way. Safe on any thread. */
final class Requests<I, O> {
  private final Function<I, CompletableFuture<O>> request;
  private final Predicate<? super Throwable> skipped;
  private final Set<CompletableFuture<O>> underWay = ConcurrentHashMap.newKeySet();
  private volatile boolean cancelled;

  Requests(Function<I, CompletableFuture<O>> request, Predicate<? super Throwable> skipped) {
    this.request = request;
    this.skipped = skipped;
  }

  /** The element's result, none if it is skipped, or its failure with no wrapper around it. */
  @SuppressWarnings("CollectionUndefinedEquality") // Identity is the equality that it wants.
  CompletableFuture<Optional<O>> start(I element) {
    CompletableFuture<O> started = request(element);
    underWay.add(started);
    if (cancelled) {
      started.cancel(false);
    }
    CompletableFuture<Optional<O>> outcome = new CompletableFuture<>();
    started.whenComplete(
        (result, failure) -> {
          underWay.remove(started);
          if (failure == null) {
            outcome.complete(Optional.ofNullable(result));
          } else {
            failOrSkip(outcome, Causes.unwrap(failure));
          }
        });
    return outcome;
  }

  private CompletableFuture<O> request(I element) {
    try {
      return request.apply(element);
    } catch (Throwable e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private void failOrSkip(CompletableFuture<Optional<O>> outcome, Throwable failure) {
    try {
      if (cancelled || skipped.test(failure)) {
        outcome.complete(Optional.empty());
      } else {
        outcome.completeExceptionally(failure);
      }
    } catch (Throwable e) {
      outcome.completeExceptionally(e);
    }
  }

  /** Cancels those under way, and any that start later. */
  void cancel() {
    cancelled = true;
    underWay.forEach(started -> started.cancel(false));
  }
}
