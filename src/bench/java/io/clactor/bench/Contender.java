package io.clactor.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import org.HdrHistogram.Histogram;

/** Clactor or a baseline, doing a workload's work. */
record Contender(String name, Round round) {
  interface Round {
    /**
     * Works for about this long, and returns the nanoseconds per operation.
     *
     * @param latencies takes the nanoseconds of single operations, from any thread
     */
    double run(long nanos, Histogram latencies) throws Exception;
  }

  interface Operation {
    void run() throws Exception;
  }

  /** Repeats a blocking operation. A round's figure is the mean time of {@code parts} in each. */
  static Contender repeating(String name, int parts, Operation operation) {
    return new Contender(
        name,
        (nanos, latencies) -> {
          long start = System.nanoTime();
          long now = start;
          long count = 0;
          do {
            long before = now;
            operation.run();
            now = System.nanoTime();
            if (parts == 1) {
              latencies.recordValue(now - before);
            }
            count += parts;
          } while (now - start < nanos);
          return (double) (now - start) / (double) count;
        });
  }

  /** Keeps requests in flight: each slot starts its next from the continuation of its last. */
  static Contender inFlight(String name, int slots, IntFunction<CompletableFuture<?>> request) {
    return new Contender(
        name,
        (nanos, latencies) -> {
          long start = System.nanoTime();
          ClosedLoop loop = new ClosedLoop(slots, request, latencies);
          loop.runFor(nanos);
          long count = loop.stop();
          return (double) (System.nanoTime() - start) / (double) count;
        });
  }

  /** Runs a blocking operation on each of several threads, which are given their number. */
  static Contender onThreads(
      String name, ExecutorService pool, int threads, IntConsumer operation) {
    return new Contender(
        name,
        (nanos, latencies) -> {
          long start = System.nanoTime();
          List<Callable<Long>> tasks = new ArrayList<>();
          for (int t = 0; t < threads; t++) {
            int thread = t;
            tasks.add(
                () -> {
                  long count = 0;
                  do {
                    operation.accept(thread);
                    count++;
                  } while (System.nanoTime() - start < nanos);
                  return count;
                });
          }
          long count = 0;
          for (Future<Long> task : pool.invokeAll(tasks)) {
            count += task.get();
          }
          return (double) (System.nanoTime() - start) / (double) count;
        });
  }
}
