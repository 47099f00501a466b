package io.clactor.bench.http;

import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.command.DeviceStats;
import io.clactor.examples.search.SearchApplication;
import io.clactor.platform.DeviceType;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.FileSystemUtils;

/**
 * Runs the search example at twice its capacity, with batching and without, while clients
 * disconnect and the matrix is reloaded. Exits with 1 if a check fails.
 *
 * <p>Arguments: the seconds of overload (60), and the rows of the matrix (4,000,000 if there is a
 * GPU, which needs 2 GiB of heap and 4 GiB of temporary files; else 50,000).
 */
public final class HttpOverload {
  private static final int MAX_SECONDS = 3600;
  private static final int MAX_ROWS = 4_000_000;
  private static final int SAMPLES = 300;

  private HttpOverload() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    int seconds = args.length > 0 ? Integer.parseInt(args[0]) : 60;
    int rows = args.length > 1 ? Integer.parseInt(args[1]) : defaultRows();
    if (args.length > 2 || seconds < 1 || seconds > MAX_SECONDS || rows < 10 || rows > MAX_ROWS) {
      throw new IllegalArgumentException(
          "usage: HttpOverload [SECONDS, 1 to " + MAX_SECONDS + "] [ROWS, 10 to " + MAX_ROWS + "]");
    }
    List<String> faults = new ArrayList<>();
    Path directory = Files.createTempDirectory("clactor-search");
    try {
      Corpus corpus = new Corpus(directory, rows);
      System.out.println("Top 10 of " + rows + " rows of 128 floats");
      for (boolean batching : List.of(true, false)) {
        Report report = run(corpus, batching, 256, Duration.ofSeconds(seconds));
        System.out.print(report.describe());
        faults.addAll(report.faults());
        if (!report.wasOverloaded()) {
          faults.add("the clients did not overload the service; use more rows");
        }
      }
    } finally {
      FileSystemUtils.deleteRecursively(directory);
    }
    System.out.println(faults.isEmpty() ? "PASSED" : "FAILED: " + String.join("; ", faults));
    System.exit(faults.isEmpty() ? 0 : 1);
  }

  private static int defaultRows() {
    return Clactor.platforms().stream().allMatch(p -> p.devices(DeviceType.GPU).isEmpty())
        ? 50_000
        : MAX_ROWS;
  }

  static Report run(Corpus corpus, boolean batching, int maxWaiting, Duration time)
      throws IOException, InterruptedException {
    try (ConfigurableApplicationContext service =
            SearchApplication.builder()
                .logStartupInfo(false)
                .run(
                    "--server.port=0",
                    "--server.shutdown=immediate",
                    "--search.matrix=" + corpus.publish(0),
                    "--search.batching=" + batching,
                    "--search.max-waiting=" + maxWaiting);
        Clients clients =
            new Clients(
                corpus,
                service.getEnvironment().getRequiredProperty("local.server.port", Integer.class))) {
      Device device = service.getBean(Clactor.class).device();
      MeterRegistry meters = service.getBean(MeterRegistry.class);
      double capacity = capacity(clients, maxWaiting, time.dividedBy(6));
      DeviceStats before = idle(device, Long.MAX_VALUE);
      long heapBefore = Usage.liveHeap();

      List<Usage> samples = new CopyOnWriteArrayList<>();
      ScheduledExecutorService timer = Executors.newScheduledThreadPool(2);
      try {
        timer.scheduleWithFixedDelay(
            () -> samples.add(Usage.of(device, meters)),
            0,
            time.toNanos() / SAMPLES,
            TimeUnit.NANOSECONDS);
        CompletableFuture<Void> reload =
            CompletableFuture.runAsync(
                () -> clients.reload(1),
                task -> timer.schedule(task, time.toNanos() / 2, TimeUnit.NANOSECONDS));
        long start = System.nanoTime();
        Tally tally = clients.offer(2 * capacity, time);
        double seconds = (double) (System.nanoTime() - start) / 1e9;
        List<Usage> all = List.copyOf(samples);
        reload.join();
        requireRight(clients.saturate(1, Duration.ZERO));
        DeviceStats after = idle(device, Usage.bytesInUse(before));
        int third = (all.size() + 2) / 3;
        return new Report(
            device.info().name(),
            batching,
            capacity,
            (double) time.toNanos() / 1e9,
            seconds,
            tally,
            heapBefore,
            Usage.liveHeap(),
            Usage.peak(all.subList(0, third)),
            Usage.peak(all.subList(all.size() - third, all.size())),
            before,
            after);
      } finally {
        timer.shutdownNow();
      }
    }
  }

  /** Warms every path up, then counts the answers with as many under way as may wait. */
  private static double capacity(Clients clients, int maxWaiting, Duration time)
      throws InterruptedException {
    requireRight(clients.saturate(1, Duration.ZERO));
    clients.reload(0);
    requireRight(clients.saturate(4 * maxWaiting, time));
    long start = System.nanoTime();
    Tally tally = requireRight(clients.saturate(maxWaiting, time));
    return (double) tally.answered.getTotalCount() * 1e9 / (double) (System.nanoTime() - start);
  }

  private static Tally requireRight(Tally tally) {
    if (tally.wrong.sum() > 0 || tally.answered.getTotalCount() == 0) {
      throw new IllegalStateException(
          "the service does not answer rightly: " + tally.firstWrong.get());
    }
    return tally;
  }

  /** The figures once all work has ended and its memory is given back, or after ten seconds. */
  private static DeviceStats idle(Device device, long bytesInUse) throws InterruptedException {
    DeviceStats stats = device.stats();
    for (int i = 0;
        i < 1000
            && (stats.pendingCommands() > 0
                || stats.liveBuffers() > 1
                || Usage.bytesInUse(stats) > bytesInUse);
        i++) {
      Thread.sleep(10);
      stats = device.stats();
    }
    return stats;
  }
}
