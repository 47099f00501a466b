package io.clactor.internal.remote;

import com.typesafe.config.Config;
import io.clactor.error.ClactorException;
import io.clactor.error.ClosedException;
import io.clactor.internal.driver.Connector;
import io.clactor.internal.driver.Driver;
import io.clactor.platform.DeviceInfo;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The devices of this machine, each in a worker process of its own. Safe on any thread. */
public final class Isolation {
  /**
   * With this many cores, the next spare's JVM starts while a worker opens its device, and so is
   * ready sooner for a second fault. With fewer it would slow that worker down.
   */
  private static final int CORES_FOR_EARLY_SPARE = 4;

  private final Config section;
  private final boolean keepsSpare;
  private final boolean keepsContexts;
  private final Set<Connector> connectors = new HashSet<>();
  private @Nullable WorkerProcess idle;

  private Isolation(Config section, WorkerProcess first) {
    this.section = section;
    this.keepsSpare = section.getBoolean("worker.spare");
    this.keepsContexts = keepsSpare && section.getBoolean("worker.spare-context");
    this.idle = first;
  }

  /**
   * Starts a worker and asks it for the devices, so that this process loads no driver. That worker
   * then serves the first device to be opened. Blocks.
   *
   * @param section the {@code clactor} section
   */
  public static List<Connector> connectors(Config section) {
    if (!System.getProperty("os.name").equals("Linux")) {
      throw new ClactorException(
          "clactor.isolation = process needs Linux; set it to none, or serve the device from a cluster node");
    }
    WorkerProcess first = WorkerProcess.start(section);
    List<DeviceInfo> devices = first.devices();
    return new Isolation(section, first).connect(devices);
  }

  private synchronized List<Connector> connect(List<DeviceInfo> devices) {
    List<Connector> all =
        IntStream.range(0, devices.size())
            .<Connector>mapToObj(i -> new WorkerConnector(i, devices.get(i)))
            .toList();
    connectors.addAll(all);
    return all;
  }

  private synchronized @Nullable WorkerProcess takeIdle() {
    WorkerProcess worker = idle;
    idle = null;
    return worker;
  }

  private WorkerProcess take() {
    WorkerProcess worker = takeIdle();
    return worker != null && worker.isAlive() ? worker : WorkerProcess.start(section);
  }

  private synchronized void startSpare() {
    if (keepsSpare && idle == null && !connectors.isEmpty()) {
      idle = WorkerProcess.start(section);
    }
  }

  /** Gives the idle worker, to be ended, once the last connector is closed. */
  private synchronized @Nullable WorkerProcess leave(Connector connector) {
    return connectors.remove(connector) && connectors.isEmpty() ? idle : null;
  }

  private final class WorkerConnector implements Connector {
    private final int index;
    private final DeviceInfo info;
    private volatile @Nullable WorkerProcess worker;

    /** A spare that has opened this device, and so can serve no other. */
    private volatile @Nullable WorkerProcess standby;

    WorkerConnector(int index, DeviceInfo info) {
      this.index = index;
      this.info = info;
    }

    @Override
    public DeviceInfo info() {
      return info;
    }

    @Override
    public Driver open(Config settings, Events events) {
      WorkerProcess next;
      synchronized (Isolation.this) {
        if (!connectors.contains(this)) {
          throw new ClosedException(info.name() + " is closed");
        }
        WorkerProcess ready = standby;
        standby = null;
        next = ready != null && ready.isAlive() ? ready : take();
        worker = next;
      }
      if (!keepsContexts && Runtime.getRuntime().availableProcessors() >= CORES_FOR_EARLY_SPARE) {
        startSpare();
      }
      Driver driver;
      try {
        driver = next.open(index, info, events);
      } catch (RuntimeException e) {
        // A spare lists the devices as it starts, so it would miss one that comes back later.
        end(takeIdle());
        throw e;
      }
      if (keepsContexts) {
        startStandby();
      } else {
        startSpare();
      }
      return driver;
    }

    private void startStandby() {
      synchronized (Isolation.this) {
        if (standby == null && connectors.contains(this)) {
          WorkerProcess spare = WorkerProcess.start(section);
          spare.prepare(index, info);
          standby = spare;
        }
      }
    }

    @Override
    public boolean reopens() {
      return true;
    }

    @Override
    public void close() {
      end(leave(this));
      end(standby);
      end(worker);
    }
  }

  private static void end(@Nullable WorkerProcess worker) {
    if (worker != null) {
      worker.kill();
      worker.awaitExit();
    }
  }
}
