package io.clactor.internal.runtime;

import io.clactor.RequestRunner;
import io.clactor.Scope;
import io.clactor.ScopeOptions;
import io.clactor.error.CancelledException;
import io.clactor.error.ClactorException;
import io.clactor.error.DeadlineException;
import io.clactor.internal.support.Causes;
import io.clactor.internal.support.Settings;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One call of {@link RequestRunner#request}: its wait for a reservation, its scope and its
 * deadline.
 */
final class Request<T> {
  private final ScheduledDevice home;
  private final Function<? super Scope, ? extends CompletionStage<T>> work;
  private final CompletableFuture<T> result;
  private final Reservations.Ticket ticket;
  private volatile @Nullable Future<?> timer;
  private volatile boolean succeeded;

  /** Whether it is being dropped, so that what the drop fails must not reach the future first. */
  private volatile boolean cancelling;

  private @Nullable OwnedScope scope;
  private @Nullable ClactorException dropped;

  private Request(
      ScheduledDevice home,
      ScopeOptions options,
      Function<? super Scope, ? extends CompletionStage<T>> work) {
    this.home = home;
    this.work = Objects.requireNonNull(work, "work");
    this.ticket =
        new Reservations.Ticket(
            home.station.tenants.named(options.tenant()),
            options,
            granted -> home.station.threads.complete(() -> begin(granted)),
            this::fail);
    this.result =
        new CompletableFuture<>() {
          @Override
          public boolean cancel(boolean mayInterruptIfRunning) {
            if (!succeeded) {
              cancelling = true;
              drop(new CancelledException("the command's request was cancelled"));
              return super.cancel(false);
            }
            return isCancelled();
          }
        };
  }

  static <T> CompletableFuture<T> run(
      ScheduledDevice home,
      ScopeOptions options,
      Function<? super Scope, ? extends CompletionStage<T>> work) {
    if (isOverdue(options)) {
      return CompletableFuture.failedFuture(
          new DeadlineException("the request's deadline had passed when it was made", false));
    }
    Request<T> request = new Request<>(home, options, work);
    options
        .deadline()
        .ifPresent(
            deadline ->
                request.timer =
                    home.station.threads.after(
                        Settings.nanos(deadline), () -> request.expire(deadline)));
    try {
      OwnedScope scope = home.reservations.request(request.ticket);
      if (scope != null) {
        request.begin(scope);
      }
    } catch (ClactorException refused) {
      request.stopTimer();
      request.result.completeExceptionally(refused);
    }
    return request.result;
  }

  private static boolean isOverdue(ScopeOptions options) {
    return options.deadline().filter(deadline -> Settings.nanos(deadline) == 0).isPresent();
  }

  private void begin(OwnedScope granted) {
    synchronized (this) {
      if (dropped != null) {
        granted.close();
        return;
      }
      scope = granted;
    }
    granted.finished.thenRun(this::stopTimer);
    try {
      Objects.requireNonNull(work.apply(granted), "the request's function returned null")
          .whenComplete((value, error) -> end(granted, value, error));
    } catch (Throwable e) { // Scala and Kotlin throw checked exceptions undeclared.
      end(granted, null, e);
    }
  }

  @SuppressWarnings("NullAway") // The user's stage may complete with null, and so may the result.
  private void end(OwnedScope ended, @Nullable T value, @Nullable Throwable error) {
    if (error == null) {
      succeeded = true;
      ended.close();
      result.complete(value);
      return;
    }
    // Nobody wants the rest of a request that has failed.
    ended.cancel();
    if (!cancelling) {
      result.completeExceptionally(Causes.unwrap(error));
    }
  }

  private void expire(Duration deadline) {
    String message = "the request passed its deadline of " + deadline;
    cancelling = true;
    fail(new DeadlineException(message, drop(new DeadlineException(message, false))));
  }

  private void fail(ClactorException failure) {
    stopTimer();
    home.station.threads.complete(() -> result.completeExceptionally(failure));
  }

  /** Drops what has not started, and says whether anything else may have run. */
  private boolean drop(ClactorException reason) {
    OwnedScope running;
    synchronized (this) {
      dropped = reason;
      running = scope;
    }
    stopTimer();
    if (running == null) {
      home.reservations.withdraw(ticket);
    }
    return running != null && running.drop(reason);
  }

  private void stopTimer() {
    Future<?> pending = timer;
    if (pending != null) {
      pending.cancel(false);
    }
  }
}
