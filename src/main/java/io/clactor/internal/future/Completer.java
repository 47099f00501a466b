package io.clactor.internal.future;

import io.clactor.internal.support.Spinner;
import io.clactor.internal.support.Threads;
import io.clactor.internal.trace.CallerContext;
import io.clactor.internal.trace.Span;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Completes the futures of one device on the completion executor. Any thread may call it. */
public final class Completer {
  /** It stands in for the task of a thread that has been asked to stand by. */
  @SuppressWarnings("UnnecessaryLambda") // It is compared by identity.
  private static final Runnable AWAITED = () -> {};

  @SuppressWarnings("UnnecessaryLambda") // It is compared by identity.
  private static final Runnable NOTHING = () -> {};

  private final Threads threads;
  private final Spinner spinner;
  private final AtomicReference<@Nullable Runnable> standby;

  /** What the continuations of its futures run in. */
  final CallerContext context;

  /** What the outcome of its future ends. */
  final Span span;

  public Completer(Threads threads, Spinner spinner) {
    this.threads = threads;
    this.spinner = spinner;
    this.standby = new AtomicReference<>();
    this.context = CallerContext.NONE;
    this.span = Span.NONE;
  }

  private Completer(Completer shared, CallerContext context, Span span) {
    this.threads = shared.threads;
    this.spinner = shared.spinner;
    this.standby = shared.standby;
    this.context = context;
    this.span = span;
  }

  /** The same, for the futures of a request's commands, whose continuations are part of it. */
  public Completer inside(Span request) {
    return request == Span.NONE ? this : new Completer(this, request.inside(), Span.NONE);
  }

  /** The same, for the one future of a call, whose continuations are its caller's. */
  public Completer ending(Span call) {
    return call == Span.NONE ? this : new Completer(this, call.caller(), call);
  }

  public Threads threads() {
    return threads;
  }

  public Spinner spinner() {
    return spinner;
  }

  /** See {@link Threads#tryComplete}. */
  void execute(Runnable task) {
    if (!handToStandby(task)) {
      threads.tryComplete(task);
    }
  }

  /** Lets a thread that stands by go, since the outcome has gone to a thread that waited for it. */
  void dismissStandby() {
    boolean unused = handToStandby(NOTHING);
  }

  private boolean handToStandby(Runnable task) {
    return standby.get() == AWAITED && standby.compareAndSet(AWAITED, task);
  }

  /**
   * Has a thread spin for an outcome that is due within this time, since waking one afterwards
   * would add tens of microseconds. A user's executor is never made to spin.
   */
  public void expectWithin(long nanos) {
    if (!threads.ownsCompletion()) {
      return;
    }
    long deadline = System.nanoTime() + nanos;
    Runnable wait = () -> standBy(deadline);
    // A full heap can only fail what is above, so no outcome is handed to a thread that never
    // comes.
    if (standby.compareAndSet(null, AWAITED)) {
      threads.complete(wait);
    }
  }

  private void standBy(long deadline) {
    while (standby.get() == AWAITED && System.nanoTime() - deadline < 0) {
      spinner.pause();
    }
    Objects.requireNonNull(standby.getAndSet(null)).run();
  }
}
