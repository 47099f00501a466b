package io.clactor.internal.schedule;

import io.clactor.internal.support.Quota;
import io.clactor.internal.support.Settings;

/** One tenant's quotas on one device, and its place in the fair order. */
public final class Tenant {
  public final String name;
  public final Quota commands;
  public final Quota memory;
  private final double weight;

  /** The device time that it has had, over its weight. Only the actor uses it. */
  double served;

  Tenant(String name, Settings.Share share, Quota deviceCommands, Quota deviceMemory) {
    this.name = name;
    this.weight = share.weight();
    this.commands = deviceCommands.within(share.commands(), share.path() + ".pending-commands");
    this.memory = deviceMemory.within(share.bytes(), share.path() + ".device-memory");
  }

  void charge(long nanos) {
    served += (double) nanos / weight;
  }
}
