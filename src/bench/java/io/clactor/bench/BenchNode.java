package io.clactor.bench;

import com.typesafe.config.ConfigFactory;
import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.cluster.DeviceCluster;
import io.clactor.cluster.ModelCluster;
import io.clactor.cluster.RemoteDevices;
import io.clactor.model.Model;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.actor.AbstractActor;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.cluster.typed.Cluster;
import org.apache.pekko.cluster.typed.Join;

/** A cluster node in a child JVM on loopback, with a device, a model and an actor that echoes. */
final class BenchNode implements AutoCloseable {
  static final String MODEL = "shift";

  /** The numbers in a row of the model, which make 4 KiB. */
  static final int WIDTH = 1024;

  private static final String SETTINGS =
      """
      pekko { loglevel = error, remote.artery.canonical.port = 0 }
      pekko.cluster {
        gossip-interval = 200ms, leader-actions-interval = 200ms, periodic-tasks-initial-delay = 200ms
        typed.receptionist.distributed-data { gossip-interval = 200ms, notify-subscribers-interval = 100ms }
      }
      """;

  private static final Duration PATIENCE = Duration.ofSeconds(60);

  /** This JVM's member. */
  final ActorSystem<Void> system = DeviceCluster.startSystem(ConfigFactory.parseString(SETTINGS));

  private final Process child;

  private static final class EchoActor extends AbstractActor {
    @Override
    public Receive createReceive() {
      return receiveBuilder()
          .match(byte[].class, bytes -> getSender().tell(bytes, getSelf()))
          .build();
    }
  }

  /** Starts a node that serves the device with this index. */
  BenchNode(int device) {
    Cluster.get(system).manager().tell(Join.create(system.address()));
    ProcessBuilder builder =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                BenchNode.class.getName(),
                system.address().toString(),
                String.valueOf(device))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD);
    // An OpenCL loader may cut its list of drivers short in this process's own variables.
    builder.environment().putAll(System.getenv());
    try {
      child = builder.start();
    } catch (IOException e) {
      system.terminate();
      throw new UncheckedIOException(e);
    }
  }

  /** Joins the seed {@code args[0]}, and serves until its input ends. */
  public static void main(String[] args) throws IOException {
    // Pekko's threads would otherwise keep a node alive that has failed to start.
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, failure) -> {
              failure.printStackTrace(System.err);
              Runtime.getRuntime().halt(1);
            });
    ActorSystem<Void> system =
        DeviceCluster.startSystem(
            ConfigFactory.parseString(
                SETTINGS + "pekko.cluster.seed-nodes = [\"" + args[0] + "\"]"));
    ((ExtendedActorSystem) Adapter.toClassic(system))
        .systemActorOf(Props.create(EchoActor.class, EchoActor::new), "echo");
    Device device = Clactor.get(system).devices().get(Integer.parseInt(args[1]));
    ModelCluster.serve(system, MODEL, model(Subject.on(device)));
    DeviceCluster.serve(system, List.of(device));
    System.in.transferTo(OutputStream.nullOutputStream());
    Runtime.getRuntime().halt(0);
  }

  /** Adds one to each number of "x", and gives that as "y". */
  static Model model(Subject subject) {
    return Model.builder(subject.chain(1, false))
        .perRow("x", WIDTH)
        .perRow("y", WIDTH)
        .start(subject.device())
        .join();
  }

  /** The node's device and its echo. */
  record Offers(Device device, org.apache.pekko.actor.ActorRef echo) {}

  /** Blocks until the node has joined. */
  Offers await() {
    CompletableFuture<Device> found = new CompletableFuture<>();
    child
        .onExit()
        .thenRun(
            () -> found.completeExceptionally(new IllegalStateException("the node has ended")));
    RemoteDevices remote = DeviceCluster.find(system);
    remote.watch(found::complete, left -> {});
    Device device = found.orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
    return new Offers(
        device,
        Adapter.toClassic(system)
            .actorSelection(remote.node(device).orElseThrow() + "/system/echo")
            .resolveOne(PATIENCE)
            .toCompletableFuture()
            .join());
  }

  @Override
  public void close() {
    system.terminate();
    system.getWhenTerminated().toCompletableFuture().join();
    child.destroyForcibly().onExit().join();
  }
}
