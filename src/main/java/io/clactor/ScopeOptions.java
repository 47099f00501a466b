package io.clactor;

import io.clactor.command.Priority;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The terms of a {@link Scope}. An immutable value. */
public final class ScopeOptions {
  private static final ScopeOptions DEFAULTS = new ScopeOptions(null, Priority.NORMAL, "", 0, 0);

  private final @Nullable Duration deadline;
  private final Priority priority;
  private final String tenant;
  private final int commands;
  private final long bytes;

  private ScopeOptions(
      @Nullable Duration deadline, Priority priority, String tenant, int commands, long bytes) {
    this.deadline = deadline;
    this.priority = priority;
    this.tenant = tenant;
    this.commands = commands;
    this.bytes = bytes;
  }

  /** No deadline, normal priority, no tenant and no reservation. */
  public static ScopeOptions defaults() {
    return DEFAULTS;
  }

  /**
   * After this time from asking for the scope, its commands that have not started are dropped and
   * it closes.
   */
  public ScopeOptions withDeadline(Duration deadline) {
    return new ScopeOptions(
        Objects.requireNonNull(deadline, "deadline"), priority, tenant, commands, bytes);
  }

  /** The priority of commands that name none. */
  public ScopeOptions withPriority(Priority priority) {
    return new ScopeOptions(
        deadline, Objects.requireNonNull(priority, "priority"), tenant, commands, bytes);
  }

  /** The tenant of its buffers, and of commands that name none. */
  public ScopeOptions withTenant(String tenant) {
    return new ScopeOptions(
        deadline, priority, Objects.requireNonNull(tenant, "tenant"), commands, bytes);
  }

  /**
   * Sets aside room for this many pending commands and bytes of open buffers, which no limit then
   * refuses.
   */
  public ScopeOptions withReservation(int commands, long bytes) {
    if (commands < 0 || bytes < 0) {
      throw new IllegalArgumentException(
          "cannot reserve " + commands + " commands and " + bytes + " bytes");
    }
    return new ScopeOptions(deadline, priority, tenant, commands, bytes);
  }

  /** The deadline, if there is one. */
  public Optional<Duration> deadline() {
    return Optional.ofNullable(deadline);
  }

  /** The priority. */
  public Priority priority() {
    return priority;
  }

  /** The tenant, or the empty string. */
  public String tenant() {
    return tenant;
  }

  /** The number of commands reserved. */
  public int reservedCommands() {
    return commands;
  }

  /** The bytes of device memory reserved. */
  public long reservedBytes() {
    return bytes;
  }
}
