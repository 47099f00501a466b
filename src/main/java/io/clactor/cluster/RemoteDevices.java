package io.clactor.cluster;

import com.typesafe.config.Config;
import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.internal.driver.Connector;
import io.clactor.internal.remote.Directory;
import io.clactor.internal.runtime.Bootstrap;
import io.clactor.internal.runtime.ClactorRuntime;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.apache.pekko.Done;
import org.apache.pekko.actor.Cancellable;
import org.apache.pekko.actor.CoordinatedShutdown;
import org.apache.pekko.actor.typed.ActorSystem;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The devices that a cluster's nodes serve. Each keeps the contract of a local one, costs its node
 * nothing until it is used, and is closed when its node leaves. Safe on any thread.
 */
public final class RemoteDevices implements AutoCloseable {
  private record Member(Device device, String node) {}

  private record Watcher(Consumer<? super Device> joined, Consumer<? super Device> left) {}

  private static final Logger LOG = LoggerFactory.getLogger(RemoteDevices.class);

  private final ClactorRuntime runtime;
  private final Map<Connector, Member> members = new LinkedHashMap<>();
  private final List<Watcher> watchers = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Void> closed = new CompletableFuture<>();

  private RemoteDevices(ClactorRuntime runtime) {
    this.runtime = runtime;
  }

  static RemoteDevices follow(ActorSystem<?> system, Config config) {
    RemoteDevices devices =
        new RemoteDevices(
            new Bootstrap().system(system).config(config).connectors(List.of()).start());
    devices.closed.thenRun(Directory.follow(system, devices.new Changes()));
    // The devices must drain while this member can still reach their nodes.
    Cancellable task =
        CoordinatedShutdown.get(system)
            .addCancellableTask(
                CoordinatedShutdown.PhaseServiceStop(),
                "clactor-close-remote-devices",
                () -> devices.closeAsync().thenApply(unused -> Done.done()));
    devices.closed.thenRun(task::cancel);
    return devices;
  }

  /** The devices known now, in the order in which they joined. At first there are none. */
  public synchronized List<Device> devices() {
    return members.values().stream().map(Member::device).toList();
  }

  /** The address of the node that serves this device, while it does. */
  public synchronized Optional<String> node(Device device) {
    return members.values().stream()
        .filter(member -> member.device().equals(device))
        .map(Member::node)
        .findFirst();
  }

  /**
   * Tells {@code joined} of each device known now, on this thread, and of each later one, and
   * {@code left} of each that goes. The calls come one at a time, and should be brief. To feed a
   * group, pass its {@code add} and {@code remove}.
   */
  public synchronized void watch(Consumer<? super Device> joined, Consumer<? super Device> left) {
    devices().forEach(joined);
    watchers.add(new Watcher(joined, left));
  }

  /** Closes the devices as {@link Clactor#closeAsync} does. Watchers hear no more. */
  public CompletableFuture<Void> closeAsync() {
    synchronized (this) {
      closed.complete(null);
      members.clear();
    }
    return runtime.closeAsync();
  }

  /** As {@link #closeAsync}, and blocks until it is done. */
  @Override
  public void close() {
    closeAsync().join();
  }

  private final class Changes implements Directory.Observer {
    @Override
    public void found(Connector connector, String node) {
      synchronized (RemoteDevices.this) {
        if (!closed.isDone()) {
          Device device = runtime.attach(connector);
          members.put(connector, new Member(device, node));
          watchers.forEach(watcher -> tell(watcher.joined(), device));
        }
      }
    }

    @Override
    public void gone(Connector connector) {
      synchronized (RemoteDevices.this) {
        Member member = members.remove(connector);
        if (member != null) {
          watchers.forEach(watcher -> tell(watcher.left(), member.device()));
          runtime.detach(member.device());
        }
      }
    }

    private void tell(Consumer<? super Device> watcher, Device device) {
      try {
        watcher.accept(device);
      } catch (Throwable e) {
        LOG.warn("A watcher of remote devices failed on {}", device.info().name(), e);
      }
    }
  }
}
