package io.clactor.bench.soak;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.ToLongFunction;

/**
 * What this process holds at one moment.
 *
 * @param heapBytes the heap in use after a full collection
 * @param nativeBytes what the JVM and the drivers hold from {@code malloc}, or 0 if it cannot tell
 * @param residentBytes the resident set size, or 0 where there is no {@code /proc}
 */
public record Footprint(long heapBytes, long nativeBytes, long residentBytes, long threads) {
  private static final long MIB = 1 << 20;
  private static final Path STATUS = Path.of("/proc/self/status");

  /** Fewer samples than this say nothing about growth. */
  public static final int LEAST_SAMPLES = 8;

  /** Collects garbage, then measures. */
  public static Footprint now() throws IOException {
    System.gc();
    long allocated = Malloc.trimAndCount();
    long resident = 0;
    if (Files.exists(STATUS)) {
      for (String line : Files.readAllLines(STATUS, StandardCharsets.ISO_8859_1)) {
        if (line.startsWith("VmRSS:")) {
          resident = 1024 * Long.parseLong(line.replaceAll("\\D", ""));
        }
      }
    }
    return new Footprint(
        ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed(),
        allocated,
        resident,
        ManagementFactory.getThreadMXBean().getThreadCount());
  }

  /** The lesser of each figure, which leaves out what pools and compilers hold for a while. */
  public Footprint least(Footprint other) {
    return new Footprint(
        Math.min(heapBytes, other.heapBytes),
        Math.min(nativeBytes, other.nativeBytes),
        Math.min(residentBytes, other.residentBytes),
        Math.min(threads, other.threads));
  }

  /**
   * Names what grew over evenly spaced samples. The first quarter is warm-up. A figure grew if its
   * least value in the last quarter passes its greatest in the second by more than noise does.
   */
  public static List<String> growth(List<Footprint> samples) {
    List<String> grown = new ArrayList<>();
    check(samples, "bytes of heap", Footprint::heapBytes, 4 * MIB, grown);
    check(samples, "native bytes", Footprint::nativeBytes, 8 * MIB, grown);
    check(samples, "resident bytes", Footprint::residentBytes, 48 * MIB, grown);
    check(samples, "threads", Footprint::threads, 6, grown);
    return grown;
  }

  private static void check(
      List<Footprint> samples,
      String what,
      ToLongFunction<Footprint> figure,
      long noise,
      List<String> grown) {
    int quarter = samples.size() / 4;
    long before =
        samples.subList(quarter, 2 * quarter).stream().mapToLong(figure).max().orElseThrow();
    long after =
        samples.subList(samples.size() - quarter, samples.size()).stream()
            .mapToLong(figure)
            .min()
            .orElseThrow();
    if (after - before > noise) {
      grown.add(what + " grew from " + before + " to " + after);
    }
  }

  @Override
  public String toString() {
    return String.format(
        Locale.ROOT,
        "heap %6.1f MiB, native %6.1f MiB, resident %7.1f MiB, %3d threads",
        (double) heapBytes / MIB,
        (double) nativeBytes / MIB,
        (double) residentBytes / MIB,
        threads);
  }
}
