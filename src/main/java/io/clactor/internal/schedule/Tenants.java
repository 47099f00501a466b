package io.clactor.internal.schedule;

import io.clactor.internal.support.Quota;
import io.clactor.internal.support.Settings;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A device's limits and its tenants within them. Any thread may call it. */
public final class Tenants {
  private static final int FIRST_SWEEP = 4096;

  public final Quota commands;
  public final Quota memory;
  private final Settings settings;
  private final Map<String, Tenant> byName = new ConcurrentHashMap<>();
  private volatile int sweepAt = FIRST_SWEEP;

  Tenants(Settings settings, long budget, Runnable onRoom) {
    this.settings = settings;
    commands =
        Quota.of(
            settings.pendingCommands,
            "pending commands",
            "clactor.limits.pending-commands",
            onRoom);
    memory = Quota.of(budget, "bytes of device memory", "clactor.limits.device-memory", onRoom);
  }

  public Tenant named(String name) {
    Tenant known = byName.get(name);
    if (known != null) {
      return known;
    }
    // Names come from users' requests, so those that hold nothing are forgotten.
    if (byName.size() >= sweepAt) {
      byName
          .values()
          .removeIf(
              tenant ->
                  !tenant.name.isEmpty()
                      && !settings.shares.containsKey(tenant.name)
                      && tenant.commands.used() == 0
                      && tenant.memory.used() == 0);
      sweepAt = Math.max(FIRST_SWEEP, 2 * byName.size());
    }
    return byName.computeIfAbsent(
        name,
        unused ->
            new Tenant(
                name, settings.shares.getOrDefault(name, settings.defaultShare), commands, memory));
  }
}
