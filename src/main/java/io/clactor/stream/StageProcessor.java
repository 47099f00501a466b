package io.clactor.stream;

import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A {@link DeviceStage} as a processor. Safe on any thread.
 *
 * <p>A signal only records itself and calls {@link #drain}, which one thread runs at a time. That
 * makes the calls to the subscriber and the publisher serial, and bounds their recursion.
 */
final class StageProcessor<I, O> implements Flow.Processor<I, O> {
  private static final Logger LOG = LoggerFactory.getLogger(StageProcessor.class);

  private final Requests<I, O> requests;
  private final int parallelism;
  private final boolean ordered;
  private final AtomicReference<Flow.@Nullable Subscription> upstream = new AtomicReference<>();
  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
  private final AtomicBoolean subscribed = new AtomicBoolean();
  private final AtomicLong demand = new AtomicLong();
  private final AtomicInteger drains = new AtomicInteger();

  /** In the order of arrival if the stage is ordered, else of completion. */
  private final Queue<CompletableFuture<Optional<O>>> outcomes = new ConcurrentLinkedQueue<>();

  /** Elements that came in and are neither emitted nor skipped. */
  private final AtomicInteger held = new AtomicInteger();

  private volatile Flow.@Nullable Subscriber<? super O> downstream;
  private volatile boolean upstreamEnded;
  private volatile boolean ended;

  // Only for the thread in drain().
  private int room;
  private boolean upstreamCancelled;

  StageProcessor(Requests<I, O> requests, int parallelism, boolean ordered) {
    this.requests = requests;
    this.parallelism = parallelism;
    this.ordered = ordered;
    this.room = parallelism;
  }

  @Override
  public void onSubscribe(Flow.Subscription subscription) {
    Objects.requireNonNull(subscription, "subscription");
    if (upstream.compareAndSet(null, subscription)) {
      drain();
    } else {
      subscription.cancel();
    }
  }

  @Override
  public void onNext(I element) {
    Objects.requireNonNull(element, "element");
    if (ended || failure.get() != null) {
      return;
    }
    if (held.incrementAndGet() > parallelism) {
      fail(new IllegalStateException("the publisher sent more than was requested (rule 1.1)"));
      return;
    }
    CompletableFuture<Optional<O>> outcome = requests.start(element);
    if (ordered) {
      outcomes.add(outcome);
    }
    outcome.whenComplete(
        (result, thrown) -> {
          if (thrown != null) {
            fail(thrown);
            return;
          }
          if (!ordered) {
            outcomes.add(outcome);
          }
          drain();
        });
  }

  @Override
  public void onError(Throwable thrown) {
    Objects.requireNonNull(thrown, "thrown");
    failure.compareAndSet(null, thrown);
    upstreamEnded = true;
    fail(thrown);
  }

  @Override
  public void onComplete() {
    upstreamEnded = true;
    drain();
  }

  @Override
  public void subscribe(Flow.Subscriber<? super O> subscriber) {
    Objects.requireNonNull(subscriber, "subscriber");
    if (!subscribed.compareAndSet(false, true)) {
      subscriber.onSubscribe(new Refused());
      subscriber.onError(
          new IllegalStateException(
              "this processor has had its one subscriber; call toProcessor() for another"));
      return;
    }
    signal(() -> subscriber.onSubscribe(new Granted()));
    downstream = subscriber;
    drain();
  }

  private void fail(Throwable thrown) {
    failure.compareAndSet(null, thrown);
    requests.cancel();
    drain();
  }

  private void end() {
    ended = true;
    downstream = null;
    requests.cancel();
  }

  private void drain() {
    if (drains.getAndIncrement() != 0) {
      return;
    }
    int missed = 1;
    do {
      Flow.Subscriber<? super O> subscriber = downstream;
      if (subscriber != null) {
        signal(() -> emit(subscriber));
      }
      if (ended) {
        downstream = null;
        outcomes.clear();
      }
      try {
        askUpstream();
      } catch (Throwable e) { // The publisher broke rule 3.15 or 3.16.
        fail(e);
      }
      missed = drains.addAndGet(-missed);
    } while (missed != 0);
  }

  /** A subscriber that throws has cancelled (rule 2.13). */
  private void signal(Runnable call) {
    try {
      call.run();
    } catch (Throwable e) {
      LOG.error("A subscriber threw, so its stream is cancelled", e);
      end();
    }
  }

  private void emit(Flow.Subscriber<? super O> subscriber) {
    while (!ended) {
      // Read first: whatever came in before the end is then in `held` or `failure`.
      boolean last = upstreamEnded && held.get() == 0;
      CompletableFuture<Optional<O>> next = outcomes.peek();
      boolean ready = next != null && next.isDone() && !next.isCompletedExceptionally();
      Throwable thrown = failure.get();
      if (thrown != null) {
        end();
        subscriber.onError(thrown);
      } else if (last) {
        end();
        subscriber.onComplete();
      } else if (next != null && ready && (next.join().isEmpty() || demand.get() > 0)) {
        outcomes.remove();
        held.decrementAndGet();
        room++;
        next.join()
            .ifPresent(
                result -> {
                  demand.decrementAndGet();
                  subscriber.onNext(result);
                });
      } else {
        return;
      }
    }
  }

  private void askUpstream() {
    Flow.Subscription subscription = upstream.get();
    if (subscription == null || upstreamEnded || upstreamCancelled) {
      return;
    }
    if (ended || failure.get() != null) {
      upstreamCancelled = true;
      subscription.cancel();
    } else if (room > 0 && downstream != null) {
      int wanted = room;
      room = 0;
      subscription.request(wanted);
    }
  }

  private final class Granted implements Flow.Subscription {
    @Override
    public void request(long n) {
      if (n <= 0) {
        fail(new IllegalArgumentException("a request must be positive (rule 3.9), not " + n));
      } else {
        demand.accumulateAndGet(n, (had, more) -> had + more < 0 ? Long.MAX_VALUE : had + more);
        drain();
      }
    }

    @Override
    public void cancel() {
      end();
      drain();
    }
  }

  private static final class Refused implements Flow.Subscription {
    @Override
    public void request(long n) {}

    @Override
    public void cancel() {}
  }
}
