package io.clactor.internal.simulator;

import com.typesafe.config.Config;
import io.clactor.internal.driver.Connector;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.KernelInfo;
import io.clactor.platform.DeviceInfo;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The way to a simulated device. Safe on any thread. */
public final class SimulatedConnector implements Connector {
  private final DeviceInfo info = SimulatedInfo.create();
  private final Script script;
  private final Map<String, KernelBody> bodies;
  private final Map<String, KernelInfo> declared;
  private final boolean reopens;
  private volatile CompletableFuture<Events> opened = new CompletableFuture<>();

  /**
   * A device with these kernels.
   *
   * @param declarations parameter lists by kernel name, which replace those found in a source
   */
  public SimulatedConnector(
      Script script,
      Map<String, KernelBody> bodies,
      Map<String, String> declarations,
      boolean reopens) {
    this.script = script;
    this.bodies = Map.copyOf(bodies);
    this.reopens = reopens;
    this.declared = new HashMap<>();
    declarations.forEach(
        (name, parameters) -> declared.put(name, SignatureParser.declared(name, parameters)));
  }

  @Override
  public DeviceInfo info() {
    return info;
  }

  @Override
  public Driver open(Config settings, Events events) {
    if (!opened.complete(events)) {
      opened = CompletableFuture.completedFuture(events);
    }
    return new SimulatedDriver(script, bodies, declared);
  }

  @Override
  public boolean reopens() {
    return reopens;
  }

  /** Reports the device as lost, once it is open. */
  public void lose(String reason) {
    opened.thenAccept(events -> events.lost(reason));
  }
}
