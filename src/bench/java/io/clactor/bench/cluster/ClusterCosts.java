package io.clactor.bench.cluster;

import com.typesafe.config.ConfigFactory;
import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.Scope;
import io.clactor.cluster.DeviceCluster;
import io.clactor.command.Command;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.cluster.typed.Cluster;
import org.apache.pekko.cluster.typed.Join;

/**
 * Prints the costs that docs/deployment.md works from. This JVM is the client, and a child JVM on
 * loopback is the node, with its device in process.
 */
public final class ClusterCosts {
  private static final String SETTINGS =
      "pekko { loglevel = error, remote.artery.canonical.port = 0 }\n";
  private static final int SESSIONS = 32;
  private static final int MIB = 1 << 20;

  private final Process node;
  private final BufferedReader fromNode;
  private final PrintWriter toNode;

  private ClusterCosts(Process node) {
    this.node = node;
    this.fromNode = node.inputReader();
    this.toNode = new PrintWriter(node.outputWriter(), true);
  }

  /** Takes no argument. The child gets the client's address. */
  public static void main(String[] args) throws Exception {
    if (args.length > 0) {
      serve(args[0]);
      return;
    }
    ActorSystem<Void> system = DeviceCluster.startSystem(ConfigFactory.parseString(SETTINGS));
    Cluster.get(system).manager().tell(Join.create(system.address()));
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Process node =
        new ProcessBuilder(
                java,
                "-cp",
                System.getProperty("java.class.path"),
                ClusterCosts.class.getName(),
                system.address().toString())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    try {
      new ClusterCosts(node).measure(system);
    } finally {
      system.terminate();
      system.getWhenTerminated().toCompletableFuture().join();
      node.destroyForcibly();
    }
  }

  /** Serves a device, and answers each line of input with the heap in use. */
  private static void serve(String seed) throws IOException {
    ActorSystem<Void> system =
        DeviceCluster.startSystem(
            ConfigFactory.parseString(SETTINGS + "pekko.cluster.seed-nodes = [\"" + seed + "\"]"));
    DeviceCluster.serve(system, List.of(Clactor.get(system).device()));
    BufferedReader questions =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    while (questions.readLine() != null) {
      System.out.println(heapBytes());
    }
    system.terminate();
  }

  private void measure(ActorSystem<Void> system) throws Exception {
    Device device = connect(system);
    System.out.println(
        device.info().name()
            + ", "
            + Runtime.getRuntime().availableProcessors()
            + " cores, Java "
            + Runtime.version());
    Kernel kernel =
        device.build("kernel void bump(global int* x) { x[0]++; }").join().kernel("bump");
    try (Scope scope = device.scope()) {
      Command launch = Command.launch(kernel, NDRange.of(1), scope.allocate(ElementType.INT, 1));
      cost("round trip", 15_000, () -> scope.submit(launch).join());
      cost(
          "1,000 pipelined launches",
          50,
          () -> scope.submitAll(Collections.nCopies(1000, launch)).join());
      byte[] data = new byte[64 * MIB];
      DeviceBuffer<byte[]> buffer = scope.allocate(ElementType.BYTE, data.length);
      cost("64 MiB write", 16, () -> scope.submit(Command.write(buffer, data)).join());
      cost("64 MiB read", 16, () -> scope.submit(Command.read(buffer, data)).join());
    }
    cost(
        "idle second",
        10,
        () -> new CompletableFuture<Boolean>().completeOnTimeout(true, 1, TimeUnit.SECONDS).join());
    sessions(system);
  }

  /**
   * Runs the work {@code times} times to warm up, and as often again for the median time and mean
   * CPU time.
   */
  private void cost(String name, int times, Runnable work) {
    IntStream.range(0, times).forEach(i -> work.run());
    long client = cpuNanos(ProcessHandle.current());
    long server = cpuNanos(node.toHandle());
    long[] nanos = LongStream.generate(() -> time(work)).limit(times).sorted().toArray();
    double scale = 1e6 * times;
    System.out.printf(
        Locale.ROOT,
        "%-26s %9.3f ms, CPU of the client %9.3f ms, of the node %9.3f ms%n",
        name,
        (double) nanos[times / 2] / 1e6,
        (double) (cpuNanos(ProcessHandle.current()) - client) / scale,
        (double) (cpuNanos(node.toHandle()) - server) / scale);
  }

  private static long time(Runnable work) {
    long start = System.nanoTime();
    work.run();
    return System.nanoTime() - start;
  }

  private void sessions(ActorSystem<Void> system) throws IOException {
    long client = heapBytes();
    long direct = directBytes();
    long server = nodeHeapBytes();
    List<Device> devices = Stream.generate(() -> connect(system)).limit(SESSIONS).toList();
    for (Device device : devices) {
      try (Scope scope = device.scope()) {
        scope.read(scope.allocate(ElementType.INT, 1)).join();
      }
    }
    System.out.printf(
        Locale.ROOT,
        "session: client heap %d KiB, client direct memory %d KiB, node heap %d KiB%n",
        (heapBytes() - client) / SESSIONS / 1024,
        (directBytes() - direct) / SESSIONS / 1024,
        (nodeHeapBytes() - server) / SESSIONS / 1024);
  }

  /** A new client of the node's device, which closes with the system. */
  private static Device connect(ActorSystem<Void> system) {
    CompletableFuture<Device> found = new CompletableFuture<>();
    DeviceCluster.find(system).watch(found::complete, left -> {});
    return found.orTimeout(1, TimeUnit.MINUTES).join();
  }

  private long nodeHeapBytes() throws IOException {
    toNode.println();
    return Long.parseLong(fromNode.readLine());
  }

  private static long heapBytes() {
    ManagementFactory.getMemoryMXBean().gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  private static long directBytes() {
    return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
        .mapToLong(BufferPoolMXBean::getMemoryUsed)
        .sum();
  }

  private static long cpuNanos(ProcessHandle process) {
    return process.info().totalCpuDuration().orElseThrow().toNanos();
  }
}
