package io.clactor.cli;

import io.clactor.cli.DemoInputs.Input;
import io.clactor.cli.DeviceFilters.Filtered;
import io.clactor.error.ClactorException;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;

/** Takes pictures from disk through the device and back, as many at once as the heap allows. */
final class DemoRun {
  /**
   * Heap for a pixel as decoded, upright, filtered twice, checked and encoded, with some to spare.
   */
  private static final int HEAP_PER_PIXEL = 36;

  private final int maxPixels =
      (int) Math.min(Runtime.getRuntime().maxMemory() / HEAP_PER_PIXEL, 1 << 29);
  private final Semaphore room = new Semaphore(maxPixels, true);
  private final PrintWriter out;
  private final PrintWriter err;
  private final BusyClock onDevice = new BusyClock();
  private final BusyClock overall = new BusyClock();
  private final LongAdder pixelsDone = new LongAdder();
  private final LongAdder done = new LongAdder();
  private final LongAdder failed = new LongAdder();

  DemoRun(PrintWriter out, PrintWriter err) {
    this.out = out;
    this.err = err;
  }

  void process(List<Input> inputs, DeviceFilters filters) throws InterruptedException {
    // The threads are for decoding, checking and encoding. The device needs none.
    ExecutorService threads =
        Executors.newFixedThreadPool(Math.max(4, Runtime.getRuntime().availableProcessors()));
    overall.start();
    for (Input input : inputs) {
      threads.execute(
          () -> {
            try {
              processWhenThereIsRoom(input, filters);
            } catch (Exception | OutOfMemoryError | LinkageError e) {
              fail(input.name(), e);
            }
          });
    }
    threads.shutdown();
    threads.awaitTermination(Long.MAX_VALUE, TimeUnit.DAYS);
    overall.stop();
  }

  void fail(String name, Throwable failure) {
    failed.increment();
    err.println("clactor: " + name + ": " + Failures.describe(failure));
  }

  /** Prints the totals, and says whether all went well. */
  boolean report(Path output) {
    double megapixels = pixelsDone.doubleValue() / 1e6;
    if (done.sum() > 0) {
      out.printf(
          Locale.ROOT, "%d filtered, equal to plain Java, and written to %s%n", done.sum(), output);
      out.printf(
          Locale.ROOT,
          "Throughput: %.1f megapixels/s through the device, %.1f with decoding, checking and writing%n",
          megapixels / onDevice.seconds(),
          megapixels / overall.seconds());
    }
    if (failed.sum() > 0) {
      err.println("clactor: " + failed.sum() + " failed");
    }
    return failed.sum() == 0;
  }

  private void processWhenThereIsRoom(Input input, DeviceFilters filters) throws Exception {
    long pixels = input.pixels().call();
    if (pixels > maxPixels) {
      throw new IOException(
          "it has "
              + pixels
              + " pixels, and this JVM has room for "
              + maxPixels
              + "; raise -Xmx in JAVA_OPTS");
    }
    room.acquire((int) pixels);
    try {
      filterAndWrite(input, filters);
    } finally {
      room.release((int) pixels);
    }
  }

  private void filterAndWrite(Input input, DeviceFilters filters) throws Exception {
    Picture picture = input.picture().call();
    Filtered filtered;
    onDevice.start();
    try {
      filtered = filters.apply(picture).join();
    } finally {
      onDevice.stop();
    }
    check("blur", filtered.blurred(), JavaFilters.blur(picture));
    check("edge filter", filtered.edges(), JavaFilters.edges(filtered.blurred()));
    PictureFiles.writePng(filtered.blurred(), input.outputs().blurred());
    PictureFiles.writePng(filtered.edges(), input.outputs().edges());
    pixelsDone.add(picture.pixels().length);
    done.increment();
    out.printf(
        Locale.ROOT,
        "%s (%d x %d) -> %s, %s%n",
        input.name(),
        picture.width(),
        picture.height(),
        input.outputs().blurred().getFileName(),
        input.outputs().edges().getFileName());
  }

  private static void check(String filter, Picture actual, Picture expected) {
    int at = Arrays.mismatch(actual.pixels(), expected.pixels());
    if (at >= 0) {
      throw new ClactorException(
          String.format(
              Locale.ROOT,
              "the device's %s gave %08x at (%d, %d), and plain Java %08x",
              filter,
              actual.pixels()[at],
              at % actual.width(),
              at / actual.width(),
              expected.pixels()[at]));
    }
  }
}
