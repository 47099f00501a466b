package io.clactor.internal.runtime;

import io.clactor.ScopeOptions;
import io.clactor.command.Priority;
import io.clactor.error.ClactorException;
import io.clactor.error.OverloadedException;
import io.clactor.internal.schedule.Tenant;
import io.clactor.internal.support.Quota;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes one device's scopes, at once or when their reservations fit. Requests wait by priority and
 * then in turn, except that a tenant at its own quota holds up nobody else. Any thread may call it.
 */
final class Reservations {
  private record Line(Priority priority, Tenant tenant) {}

  /** A request that waits. Exactly one of its two callbacks is called, unless it is withdrawn. */
  static final class Ticket {
    private final Line line;
    private final ScopeOptions options;
    private final Consumer<OwnedScope> granted;
    private final Consumer<ClactorException> refused;
    private long number;

    Ticket(
        Tenant tenant,
        ScopeOptions options,
        Consumer<OwnedScope> granted,
        Consumer<ClactorException> refused) {
      this.line = new Line(options.priority(), tenant);
      this.options = options;
      this.granted = granted;
      this.refused = refused;
    }
  }

  private static final Comparator<Ticket> TURN =
      Comparator.<Ticket, Priority>comparing(ticket -> ticket.line.priority)
          .reversed()
          .thenComparingLong(ticket -> ticket.number);

  private final ScheduledDevice home;
  private final Map<Line, Set<Ticket>> lines = new HashMap<>();
  private final AtomicBoolean serving = new AtomicBoolean();
  private volatile int waiting;
  private long numbers;

  Reservations(ScheduledDevice home) {
    this.home = home;
  }

  /** A scope, if its reservation fits now. */
  OwnedScope now(Tenant tenant, ScopeOptions options) {
    ClactorException refusal = home.queue.admission.refusal();
    if (refusal != null) {
      throw refusal;
    }
    Quota.Limit refused = tenant.commands.take(options.reservedCommands());
    if (refused != null) {
      throw refused.refusal("a reservation", options.reservedCommands());
    }
    refused = tenant.memory.take(options.reservedBytes());
    if (refused != null) {
      tenant.commands.give(options.reservedCommands());
      throw refused.refusal("a reservation", options.reservedBytes());
    }
    return new OwnedScope(home, tenant, options);
  }

  /** The ticket's scope if it need not wait; else null, and the ticket waits. */
  @Nullable OwnedScope request(Ticket ticket) {
    Tenant tenant = ticket.line.tenant;
    ScopeOptions options = ticket.options;
    if (options.reservedCommands() == 0 && options.reservedBytes() == 0) {
      return now(tenant, options);
    }
    Quota.Limit tooSmall = tenant.commands.neverFits(options.reservedCommands());
    if (tooSmall != null) {
      throw tooSmall.refusal("a reservation", options.reservedCommands());
    }
    tooSmall = tenant.memory.neverFits(options.reservedBytes());
    if (tooSmall != null) {
      throw tooSmall.refusal("a reservation", options.reservedBytes());
    }
    synchronized (this) {
      OwnedScope scope =
          isFirst(ticket) || home.queue.admission.refusal() != null ? attempt(ticket) : null;
      if (scope != null) {
        return scope;
      } else if (waiting >= home.station.settings.waitingRequests) {
        throw new OverloadedException(
            "a request was refused: " + waiting + " others wait for their reservations",
            "clactor.limits.waiting-requests");
      }
      ticket.number = numbers++;
      lines.computeIfAbsent(ticket.line, unused -> new LinkedHashSet<>()).add(ticket);
      count(1);
    }
    room();
    return null;
  }

  /**
   * Whether nobody has a better claim: all that wait are less urgent, or held by another tenant's
   * quota.
   */
  private boolean isFirst(Ticket ticket) {
    for (Set<Ticket> line : lines.values()) {
      Ticket head = line.iterator().next();
      Quota.Limit limit = obstacle(head);
      if (head.line.priority.compareTo(ticket.line.priority) >= 0
          && (head.line.tenant == ticket.line.tenant || limit == null || limit.isShared())) {
        return false;
      }
    }
    return true;
  }

  private void count(int change) {
    int now = waiting + change;
    waiting = now;
  }

  private static Quota.@Nullable Limit obstacle(Ticket ticket) {
    Quota.Limit limit = ticket.line.tenant.commands.refuses(ticket.options.reservedCommands());
    return limit != null
        ? limit
        : ticket.line.tenant.memory.refuses(ticket.options.reservedBytes());
  }

  private @Nullable OwnedScope attempt(Ticket ticket) {
    try {
      return obstacle(ticket) == null || home.queue.admission.refusal() != null
          ? now(ticket.line.tenant, ticket.options)
          : null;
    } catch (OverloadedException takenMeanwhile) {
      return null;
    }
  }

  /** Takes a ticket out of its line, if it is still there. */
  synchronized void withdraw(Ticket ticket) {
    Set<Ticket> line = lines.get(ticket.line);
    if (line == null || !line.remove(ticket)) {
      return;
    } else if (line.isEmpty()) {
      lines.remove(ticket.line);
    }
    count(-1);
    room();
  }

  /** Some of a limit came back, or the device's state changed. It returns at once. */
  void room() {
    if (waiting > 0 && serving.compareAndSet(false, true)) {
      home.station.threads.soon(this::serve);
    }
  }

  synchronized void serve() {
    serving.set(false);
    PriorityQueue<Ticket> heads = new PriorityQueue<>(TURN);
    lines.values().forEach(line -> heads.add(line.iterator().next()));
    for (Ticket ticket = heads.poll(); ticket != null; ticket = heads.poll()) {
      try {
        OwnedScope scope = attempt(ticket);
        if (scope == null) {
          Quota.Limit limit = obstacle(ticket);
          if (limit != null && limit.isShared()) {
            return;
          }
          continue;
        }
        ticket.granted.accept(scope);
      } catch (ClactorException deviceGone) {
        ticket.refused.accept(deviceGone);
      }
      withdraw(ticket);
      Set<Ticket> rest = lines.get(ticket.line);
      if (rest != null) {
        heads.add(rest.iterator().next());
      }
    }
  }
}
