package io.clactor.bench.http;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** What came of the requests of one phase. Safe on any thread. */
final class Tally {
  final LongAdder sent = new LongAdder();
  final LongAdder unavailable = new LongAdder();
  final LongAdder disconnected = new LongAdder();
  final LongAdder wrong = new LongAdder();
  final AtomicReference<@Nullable String> firstWrong = new AtomicReference<>();

  /** Microseconds from when each rightly answered request was due. */
  final Histogram answered = new ConcurrentHistogram(TimeUnit.MINUTES.toMicros(10), 3);

  void wrong(String what) {
    wrong.increment();
    firstWrong.compareAndSet(null, what);
  }
}
