package io.clactor.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Device;
import io.clactor.ScopeOptions;
import io.clactor.command.Command;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.metrics.DeviceMeters;
import io.clactor.metrics.FlightEvents;
import io.clactor.metrics.Timeline;
import io.clactor.stream.DeviceStage;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.File;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.SubmissionPublisher;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A child JVM logs each class that it loads, so a feature that needs another's library shows. */
class OptionalDependenciesTest {
  @Test
  void eachFeatureLoadsOnlyItsOwnLibraryAndNoneLoadsOpenCl(@TempDir Path directory)
      throws Exception {
    // Pekko starts every module that it finds, so those that depend on streams must be absent.
    String classPath =
        Pattern.compile(File.pathSeparator)
            .splitAsStream(System.getProperty("java.class.path"))
            .filter(entry -> !entry.matches(".*pekko-(?!actor_|actor-typed_|slf4j_)[^/]*\\.jar"))
            .collect(Collectors.joining(File.pathSeparator));
    Path log = directory.resolve("output");
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Process child =
        new ProcessBuilder(
                java,
                "-XX:TieredStopAtLevel=1",
                "-verbose:class",
                "-cp",
                classPath,
                Features.class.getName())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      assertThat(child.waitFor(120, TimeUnit.SECONDS)).as("the child ended").isTrue();
    } finally {
      child.destroyForcibly();
    }
    String output = Files.readString(log);
    assertThat(child.exitValue()).as(() -> output.replaceAll(".*class,load.*\\R", "")).isZero();
    assertThat(libraries(output, "START", "TIMELINE")).containsExactly("jdk.jfr.");
    assertThat(libraries(output, "TIMELINE", "METERS"))
        .contains("com.google.gson.")
        .doesNotContain("io.micrometer.");
    assertThat(libraries(output, "START", "END"))
        .containsExactly("jdk.jfr.", "com.google.gson.", "io.micrometer.");
    assertThat(output).contains("RESULT [42]", "RESULT native libraries: []");
  }

  private static List<String> libraries(String output, String from, String to) {
    int start = from.equals("START") ? 0 : output.indexOf("STEP " + from);
    String part = output.substring(start, output.indexOf("STEP " + to));
    return Stream.of(
            "jdk.jfr.",
            "com.google.gson.",
            "io.micrometer.",
            "org.apache.pekko.stream.",
            "org.reactivestreams.",
            "org.junit.",
            "org.jocl.CL ",
            "com.sun.jna.")
        .filter(prefix -> part.contains("] " + prefix))
        .toList();
  }

  static final class Features {
    public static void main(String[] args) throws IOException {
      try (DeviceTestKit kit =
          DeviceTestKit.builder().withKernel("answer", call -> call.ints("x").put(0, 42)).start()) {
        FlightEvents.install(kit.device()).close();
        System.out.println("RESULT " + Arrays.toString(process(kit.device())));
        System.out.println("STEP TIMELINE");
        try (Timeline timeline = Timeline.start(kit.device())) {
          process(kit.device());
          timeline.writeTo(new StringWriter());
        }
        System.out.println("STEP METERS");
        Meters.bind(kit.device());
      }
      Path maps = Path.of("/proc/self/maps");
      List<String> mapped = Files.exists(maps) ? Files.readAllLines(maps) : List.of();
      System.out.println(
          "RESULT native libraries: "
              + mapped.stream().filter(line -> line.matches(".*lib(OpenCL|JOCL|pocl).*")).toList());
      System.out.println("STEP END");
    }

    private static int[] process(Device device) {
      Kernel answer =
          device.build("kernel void answer(global int *x) { x[0] = 42; }").join().kernel("answer");
      Flow.Processor<Integer, int[]> processor =
          DeviceStage.<Integer, int[]>of(
                  device,
                  ScopeOptions.defaults(),
                  (scope, n) -> {
                    DeviceBuffer<int[]> x = scope.allocate(ElementType.INT, n);
                    scope.submit(Command.launch(answer, NDRange.of(n), x));
                    return scope.read(x);
                  })
              .toProcessor();
      CompletableFuture<int[]> result = new CompletableFuture<>();
      processor.subscribe(
          new Flow.Subscriber<>() {
            @Override
            public void onSubscribe(Flow.Subscription subscription) {
              subscription.request(1);
            }

            @Override
            public void onNext(int[] item) {
              result.complete(item);
            }

            @Override
            public void onError(Throwable thrown) {
              result.completeExceptionally(thrown);
            }

            @Override
            public void onComplete() {}
          });
      try (SubmissionPublisher<Integer> source = new SubmissionPublisher<>()) {
        source.subscribe(processor);
        source.submit(1);
      }
      return result.join();
    }
  }

  /** A class of its own, so that verifying {@link Features} loads nothing of Micrometer. */
  static final class Meters {
    static void bind(Device device) {
      DeviceMeters.of(device).bindTo(new SimpleMeterRegistry());
    }
  }
}
