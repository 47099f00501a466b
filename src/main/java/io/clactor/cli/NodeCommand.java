package io.clactor.cli;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigParseOptions;
import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.cluster.DeviceCluster;
import java.io.File;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.apache.pekko.actor.CoordinatedShutdown;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.cluster.typed.Cluster;
import org.apache.pekko.cluster.typed.Join;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code clactor node}: serves this machine's devices to a cluster until it is stopped. */
@Command(name = "node", description = "Serve this machine's devices to a Pekko cluster.")
final class NodeCommand implements Callable<Integer> {
  private static final Pattern HOST_AND_PORT =
      Pattern.compile("([\\w.-]+|\\[[\\p{XDigit}:]+]):\\d{1,5}");
  private static final int MAX_PORT = 65535;

  @SuppressWarnings("NullAway.Init") // Picocli sets it.
  @Spec
  CommandSpec spec;

  @Option(
      names = "--host",
      description =
          "The address to serve on: 127.0.0.1 by default. Any but loopback needs mutual TLS.")
  @Nullable String host;

  @Option(names = "--port", description = "The port: 17355 by default, or 0 for a free one.")
  @Nullable Integer port;

  @Option(
      names = "--seed",
      paramLabel = "HOST:PORT",
      description =
          "A member to join through. Repeat it for more. With none, this node starts a cluster.")
  List<String> seeds = new ArrayList<>();

  @Option(
      names = "--system",
      paramLabel = "NAME",
      description = "The name of the cluster's actor systems: ${DEFAULT-VALUE} by default.")
  String systemName = DeviceCluster.SYSTEM_NAME;

  @Option(
      names = {"-d", "--device"},
      paramLabel = "DEVICE",
      description =
          "A device to serve, by type, index or part of its name. Repeat it for more. All by default.")
  List<String> selectors = new ArrayList<>();

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "HOCON settings, such as those of TLS.")
  @Nullable File file;

  @Option(
      names = "--in-process",
      description =
          "Run the drivers in this JVM. That is faster, but one faulty kernel ends the node.")
  boolean inProcess;

  @Override
  public Integer call() {
    CommandLine line = spec.commandLine();
    ActorSystem<Void> system;
    try {
      system = DeviceCluster.startSystem(systemName, config());
    } catch (IllegalArgumentException | ConfigException e) {
      throw new ParameterException(line, e.getMessage(), e);
    }
    try {
      serve(system, line.getOut());
      system.getWhenTerminated().toCompletableFuture().join();
    } finally {
      system.terminate();
    }
    boolean downed =
        CoordinatedShutdown.get(system)
            .getShutdownReason()
            .filter(CoordinatedShutdown.clusterDowningReason()::equals)
            .isPresent();
    if (downed) {
      line.getErr().println("The cluster removed this node. Start it again to rejoin.");
    }
    return downed ? ExitCode.SOFTWARE : ExitCode.OK;
  }

  private void serve(ActorSystem<Void> system, PrintWriter out) {
    Clactor clactor = Clactor.builder().system(system).start();
    List<Device> devices =
        selectors.isEmpty()
            ? clactor.devices()
            : selectors.stream().map(clactor::device).distinct().toList();
    DeviceCluster.serve(system, devices);
    if (system.settings().config().getStringList("pekko.cluster.seed-nodes").isEmpty()) {
      Cluster.get(system).manager().tell(Join.create(system.address()));
    }
    devices.forEach(
        device -> out.println("Serving " + device.info().name() + " at " + system.address()));
    out.flush();
  }

  private Config config() {
    Map<String, Object> options = new HashMap<>();
    options.put("clactor.isolation", inProcess ? "none" : "process");
    if (host != null) {
      options.put("pekko.remote.artery.canonical.hostname", host);
    }
    if (port != null) {
      if (port < 0 || port > MAX_PORT) {
        throw new IllegalArgumentException("--port takes 0 to " + MAX_PORT + ", not " + port);
      }
      options.put("pekko.remote.artery.canonical.port", port);
    }
    if (!seeds.isEmpty()) {
      options.put("pekko.cluster.seed-nodes", seeds.stream().map(this::address).toList());
    }
    Config given = ConfigFactory.parseMap(options);
    return file == null
        ? given
        : given.withFallback(
            ConfigFactory.parseFile(file, ConfigParseOptions.defaults().setAllowMissing(false)));
  }

  private String address(String seed) {
    if (!HOST_AND_PORT.matcher(seed).matches()) {
      throw new IllegalArgumentException("--seed takes HOST:PORT, not \"" + seed + "\"");
    }
    return "pekko://" + systemName + "@" + seed;
  }
}
