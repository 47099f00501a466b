package io.clactor.cli;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.metrics.Timeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The demo. {@link DeviceFilters} is the part that uses Clactor; the rest handles files. */
@Command(
    name = "demo",
    description =
        "Blur pictures and find their edges on a device, and check the results against plain Java.")
final class DemoCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "IMAGE_OR_FOLDER",
      description = "PNG or JPEG files, or folders to search. Default: generated pictures.")
  List<Path> paths = new ArrayList<>();

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FOLDER",
      description = "Where to write the results. Default: ${DEFAULT-VALUE}.")
  Path output = Path.of("clactor-demo");

  @Option(
      names = {"-d", "--device"},
      paramLabel = "DEVICE",
      description =
          "A type, a number from `devices` or a part of a name. Default: a GPU, else any.")
  @Nullable String selector;

  @Option(
      names = "--trace",
      paramLabel = "FILE",
      description = "Write a timeline of the device's commands, for Perfetto or chrome://tracing.")
  @Nullable Path trace;

  @SuppressWarnings("NullAway.Init") // Picocli sets it.
  @Spec
  CommandSpec spec;

  @Override
  public Integer call() throws IOException, InterruptedException {
    DemoRun run = new DemoRun(spec.commandLine().getOut(), spec.commandLine().getErr());
    Config settings =
        ConfigFactory.parseMap(trace == null ? Map.of() : Map.of("clactor.queue.profiling", true));
    try (Clactor clactor = Clactor.start(settings)) {
      Device device = selector == null ? clactor.device() : clactor.device(selector);
      spec.commandLine().getOut().println("Device: " + device.info());
      if (!Files.isDirectory(output)) {
        Files.createDirectories(output);
      }
      DeviceFilters filters = new DeviceFilters(device);
      filters.apply(Picture.generate(1, 1, 0)).join(); // Some drivers compile at the first launch.
      List<DemoInputs.Input> inputs = new DemoInputs(output, run::fail).find(paths);
      try (Timeline timeline = trace == null ? null : Timeline.start(device)) {
        run.process(inputs, filters);
        if (timeline != null && trace != null) {
          timeline.writeTo(trace);
        }
      }
    }
    return run.report(output) ? ExitCode.OK : ExitCode.SOFTWARE;
  }
}
