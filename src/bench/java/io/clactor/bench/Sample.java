package io.clactor.bench;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One contender's figures.
 *
 * @param micros the median over the rounds of its time per operation
 * @param p50Micros of the latencies of single operations, where they were recorded
 */
record Sample(String name, double micros, @Nullable Double p50Micros, @Nullable Double p99Micros) {
  @Override
  public String toString() {
    return String.format(Locale.ROOT, "%s %.2f us", name, micros)
        + (p50Micros == null
            ? ""
            : String.format(Locale.ROOT, " (p50 %.1f, p99 %.1f)", p50Micros, p99Micros));
  }
}
