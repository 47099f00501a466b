package io.clactor.internal.future;

import io.clactor.error.CancelledException;
import io.clactor.internal.support.OutOfMemory;
import io.clactor.internal.trace.CallerContext;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * A future that the actor can settle without running anybody's code. The result goes into a slot;
 * the completion executor then completes the future from it, or a thread that is waiting does,
 * which saves that thread a hop and keeps it independent of slow continuations.
 */
public class ResultFuture<T> extends CompletableFuture<T> {
  @SuppressWarnings("rawtypes") // An updater names its class by a class literal.
  private static final AtomicIntegerFieldUpdater<ResultFuture> WAITERS =
      AtomicIntegerFieldUpdater.newUpdater(ResultFuture.class, "waiters");

  private record Failure(Throwable error) {}

  final Completer completer;

  // Any thread may settle, wait or cancel, so all of these are volatile.
  private volatile @Nullable Object slot;
  private volatile int waiters;
  private volatile boolean cancelling;

  /** Wakes the threads that have stopped spinning. */
  private volatile @Nullable CompletableFuture<Boolean> bell;

  /** Tells the scheduler's own waiters the real result, whoever else completes this future. */
  private volatile @Nullable CompletableFuture<Boolean> verdict;

  public ResultFuture(Completer completer) {
    this.completer = completer;
  }

  /** Gives it its value. Any thread may call it, but nobody may give it another result. */
  public final void resolve(T value) {
    publish(Objects.requireNonNull(value));
  }

  public final void reject(Throwable error) {
    publish(
        new Failure(
            cancelling && error instanceof CancelledException
                ? new CancellationException(error.getMessage())
                : error));
  }

  private void publish(Object result) {
    slot = result;
    announce();
    if (waiters == 0) {
      completer.execute(this::settleDespiteFullHeap);
      return;
    }
    CompletableFuture<Boolean> sleepers = bell;
    if (sleepers != null) {
      sleepers.complete(true);
    }
    completer.dismissStandby();
  }

  public final boolean isAwaited() {
    return waiters > 0;
  }

  /** A stage for the real result. It may complete on the actor, so it is not for users. */
  public final CompletionStage<?> verdict() {
    CompletableFuture<Boolean> known;
    synchronized (this) {
      known = verdict;
      if (known == null) {
        verdict = known = new CompletableFuture<>();
      }
    }
    announce();
    return known;
  }

  private void announce() {
    CompletableFuture<Boolean> waiting = verdict;
    Object result = slot;
    if (waiting != null && result instanceof Failure failure) {
      // On another thread, or a long chain of commands that wait for each other would overflow the
      // stack.
      completer.threads().soon(() -> waiting.completeExceptionally(failure.error));
    } else if (waiting != null && result != null) {
      waiting.complete(true);
    }
  }

  private void settleDespiteFullHeap() {
    while (true) {
      try {
        settle();
        return;
      } catch (VirtualMachineError e) {
        OutOfMemory.await(e);
      }
    }
  }

  /** Completes it on this thread, if the slot is filled. */
  @SuppressWarnings("unchecked") // Only resolve puts a value there.
  public final void settle() {
    Object result = slot;
    if (result == null) {
      return;
    }
    Throwable error = result instanceof Failure failure ? failure.error : null;
    completer.span.end(error);
    boolean first = false;
    if (!super.isDone()) {
      try (CallerContext.Entered unused = completer.context.enter()) {
        first = error == null ? complete((T) result) : completeExceptionally(error);
      }
    }
    if (error == null && !first && !Objects.equals(result, valueOrNull())) {
      unclaimed((T) result);
    }
  }

  private @Nullable T valueOrNull() {
    return super.isCompletedExceptionally() ? null : super.join();
  }

  /**
   * Disposes of a value that came after the caller gave up waiting. It may be called more than
   * once.
   */
  protected void unclaimed(T value) {}

  /**
   * Withdraws the work, so that it is rejected with {@code reason}, and says whether that was in
   * time.
   */
  protected boolean withdraw(CancelledException reason) {
    return completeExceptionally(new CancellationException(reason.getMessage()));
  }

  @Override
  public final boolean cancel(boolean mayInterruptIfRunning) {
    if (!isDone()) {
      cancelling = true;
      if (withdraw(new CancelledException("the command was cancelled"))) {
        try (CallerContext.Entered unused = completer.context.enter()) {
          return super.cancel(false);
        }
      }
      cancelling = false;
    }
    return isCancelled();
  }

  private boolean hasResult() {
    return slot != null || super.isDone();
  }

  /** Spins briefly, and returns what to sleep on if there is still no result. */
  private @Nullable CompletableFuture<Boolean> spin(long mostNanos) {
    long start = System.nanoTime();
    long limit = Math.min(mostNanos, completer.spinner().nanos());
    while (!hasResult() && System.nanoTime() - start < limit) {
      completer.spinner().pause();
    }
    if (hasResult()) {
      return null;
    }
    CompletableFuture<Boolean> sleepers;
    synchronized (this) {
      sleepers = bell;
      if (sleepers == null) {
        CompletableFuture<Boolean> made = new CompletableFuture<>();
        handle((value, error) -> made.complete(true));
        bell = sleepers = made;
      }
    }
    return hasResult() ? null : sleepers;
  }

  private void leave() {
    WAITERS.decrementAndGet(this);
    settle();
  }

  /**
   * Waits as {@link #join} does, and so may complete it on this thread. The wait also ends when
   * {@code other} completes or the time is over, and gives no result.
   */
  public final void awaitUnless(CompletableFuture<?> other, long nanos)
      throws InterruptedException {
    WAITERS.incrementAndGet(this);
    try {
      CompletableFuture<Boolean> sleepers = spin(nanos);
      if (sleepers != null) {
        CompletableFuture.anyOf(sleepers, other).get(nanos, TimeUnit.NANOSECONDS);
      }
    } catch (ExecutionException | TimeoutException e) {
      // The caller goes on to wait for the other future, which reports these itself.
    } finally {
      leave();
    }
  }

  @Override
  public final T join() {
    if (!super.isDone()) {
      WAITERS.incrementAndGet(this);
      try {
        CompletableFuture<Boolean> sleepers = spin(Long.MAX_VALUE);
        if (sleepers != null) {
          sleepers.join();
        }
      } finally {
        leave();
      }
    }
    return super.join();
  }

  @Override
  public final T get() throws InterruptedException, ExecutionException {
    try {
      return get(Long.MAX_VALUE / 2, TimeUnit.NANOSECONDS);
    } catch (TimeoutException centuriesLater) {
      return super.get();
    }
  }

  @Override
  public final T get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    if (!super.isDone()) {
      WAITERS.incrementAndGet(this);
      try {
        CompletableFuture<Boolean> sleepers = spin(unit.toNanos(timeout));
        if (sleepers != null) {
          sleepers.get(timeout, unit);
        }
      } finally {
        leave();
      }
    }
    return super.get();
  }

  @Override
  public final boolean isDone() {
    catchUp();
    return super.isDone();
  }

  @Override
  public final boolean isCompletedExceptionally() {
    catchUp();
    return super.isCompletedExceptionally();
  }

  @Override
  public final T getNow(T valueIfAbsent) {
    catchUp();
    return super.getNow(valueIfAbsent);
  }

  private void catchUp() {
    if (!super.isDone()) {
      settle();
    }
  }
}
