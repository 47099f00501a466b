package io.clactor.internal.account;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.clactor.command.Priority;
import io.clactor.error.ClactorException;
import io.clactor.internal.support.OutOfMemory;
import io.clactor.internal.support.Timer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Requests that wait for amounts of some limits, by priority and then in turn. Any thread may call
 * it.
 *
 * <p>A request that fits may pass one that does not, since the room that the larger one lacks may
 * be held for ever. Once only those passers keep a request out, no more are let by until they have
 * ended. That hold has a time limit, because a passer may be long-lived too. The limit doubles each
 * time, so a large request is not starved, and a small one never waits on an idle device for long.
 *
 * <p>A request that its own tenant's quota keeps out is parked with that tenant's later ones. It
 * costs nothing until the tenant gives something back.
 *
 * <p>Room comes back without this list's lock, so it may do so in the middle of a search. The
 * request whose turn it is may have been tried by then. So a search hands out only the room that it
 * saw at its start, and leaves the rest to the next search, which the giver asks for.
 */
public final class Waitlist {
  private static final long FIRST_HOLD_NANOS = 100_000_000;

  private static final Comparator<Request> TURN =
      Comparator.<Request, Priority>comparing(request -> request.priority)
          .reversed()
          .thenComparingLong(request -> request.number);

  /** Hears how a wait ended. It is called under the list's lock, so it only hands the news on. */
  interface Waiter {
    void granted(Request request);

    /** It does not fit now. Room that this makes is noticed like any other. */
    default void blocked() {}

    /** Only a list that is {@linkplain #refuseAll told to} refuses its requests. */
    default void refused(ClactorException reason) {}
  }

  /** Amounts of a tenant's limits. The list's lock guards the fields that change. */
  public final class Request {
    private final Tenant tenant;
    private final Priority priority;
    private final Quota.Limit[] limits;
    private final long[] amounts;
    private final Waiter waiter;
    private long number;
    private long holdNanos = FIRST_HOLD_NANOS;
    private boolean holding;

    /** Whether it has passed another. It is volatile so that most requests end without the lock. */
    private volatile boolean passer;

    Request(Tenant tenant, Priority priority, Quota.Limit[] limits, long[] amounts, Waiter waiter) {
      this.tenant = tenant;
      this.priority = priority;
      this.limits = limits;
      this.amounts = amounts;
      this.waiter = waiter;
    }

    /**
     * Takes all its amounts and returns null, or takes none and returns the limit in its way.
     *
     * @param room what the search may still hand out of each shared limit, which this lowers
     */
    private Quota.@Nullable Limit take(long[] room) {
      // Looking first spares the other waiters the wake-up that giving back would cause.
      for (int i = 0; i < limits.length; i++) {
        Quota.Limit refused = limits[i].refuses(amounts[i]);
        if (refused != null || amounts[i] > room[i]) {
          waiter.blocked();
          return keptOutBy(refused == null ? shared[i] : refused, i, room);
        }
      }
      for (int i = 0; i < limits.length; i++) {
        Quota.Limit refused = limits[i].take(amounts[i]);
        if (refused != null) {
          for (int taken = 0; taken < i; taken++) {
            limits[taken].give(amounts[taken]);
          }
          return keptOutBy(refused, i, room);
        }
      }
      for (int i = 0; i < limits.length; i++) {
        room[i] -= amounts[i];
      }
      return null;
    }

    /** Others may hold a limit only for a moment, and still none as large as this may pass it. */
    private Quota.Limit keptOutBy(Quota.Limit limit, int index, long[] room) {
      if (limit.isShared()) {
        room[index] = Math.min(room[index], amounts[index] - 1);
      }
      return limit;
    }

    /** Leaves the list, and says whether it was still waiting. */
    public boolean withdraw() {
      return Waitlist.this.withdraw(this);
    }

    /** Says that what it was granted has been given back. */
    void ended() {
      if (passer) {
        passerEnded(this);
      }
    }
  }

  private final Quota.Limit[] shared;
  private final Timer timer;

  @GuardedBy("this")
  private final NavigableSet<Request> waiting = new TreeSet<>(TURN);

  @GuardedBy("this")
  private final Map<Tenant, NavigableSet<Request>> parked = new HashMap<>();

  /** The running requests that have passed another, and the sums of their amounts. */
  @GuardedBy("this")
  private final Set<Request> passers = new HashSet<>();

  @GuardedBy("this")
  private final long[] passed;

  /** No waiting request asks for less than this, so a search for a passer can stop early. */
  @GuardedBy("this")
  private final long[] least;

  @GuardedBy("this")
  private long numbers;

  /** These three let a giver ask for service without the lock, which a long search may hold. */
  private final AtomicInteger size = new AtomicInteger();

  private final AtomicBoolean serviceDue = new AtomicBoolean();
  private final Set<Tenant> withRoom = ConcurrentHashMap.newKeySet();
  private final Runnable service = this::serveAll;

  /** A list for requests whose limits lie within {@code shared}, in that order. */
  Waitlist(Timer timer, Quota.Limit... shared) {
    this.timer = timer;
    this.shared = shared;
    this.passed = new long[shared.length];
    this.least = new long[shared.length];
  }

  int size() {
    return size.get();
  }

  /** Grants a request at once and returns true, or lets it wait and later tells its waiter. */
  synchronized boolean add(Request request) {
    if (size.get() == 0 && request.take(available()) == null) {
      return true;
    }
    request.number = numbers++;
    enter(request);
    size.incrementAndGet();
    return serve(request);
  }

  @GuardedBy("this")
  private void enter(Request request) {
    for (int i = 0; i < least.length; i++) {
      least[i] = Math.min(waiting.isEmpty() ? Long.MAX_VALUE : least[i], request.amounts[i]);
    }
    waiting.add(request);
  }

  private synchronized boolean withdraw(Request request) {
    // A request that never waited has no number, and may compare as equal to one that did.
    NavigableSet<Request> line = parked.get(request.tenant);
    if (waiting.ceiling(request) == request) {
      waiting.remove(request);
    } else if (line != null && line.ceiling(request) == request) {
      line.remove(request);
    } else {
      return false;
    }
    unpark(request.tenant);
    size.decrementAndGet();
    room(request.tenant);
    return true;
  }

  /** Refuses all that wait. */
  synchronized void refuseAll(Supplier<ClactorException> reason) {
    parked.values().forEach(waiting::addAll);
    parked.clear();
    while (!waiting.isEmpty()) {
      waiting.first().waiter.refused(reason.get());
      waiting.pollFirst();
    }
    size.set(0);
  }

  /** Says that a tenant has given something back. It returns at once. */
  void room(Tenant tenant) {
    while (size.get() > 0) {
      try {
        withRoom.add(tenant);
        if (serviceDue.compareAndSet(false, true)) {
          timer.soon(service);
        }
        return;
      } catch (VirtualMachineError e) {
        OutOfMemory.await(e);
      }
    }
  }

  private void serveAll() {
    serve(null);
  }

  /**
   * Grants what it can, and says whether that includes {@code asking}, whose waiter is not told.
   */
  private synchronized boolean serve(@Nullable Request asking) {
    serviceDue.set(false);
    for (Iterator<Tenant> tenants = withRoom.iterator(); tenants.hasNext(); ) {
      Tenant tenant = tenants.next();
      tenants.remove();
      unpark(tenant);
    }
    long[] room = available();
    boolean granted = false;
    long[] leastBlocked = null;
    for (Request request = waiting.isEmpty() ? null : waiting.first();
        request != null;
        request = waiting.higher(request)) {
      NavigableSet<Request> line = parked.get(request.tenant);
      if (line != null && TURN.compare(line.first(), request) < 0) {
        park(request);
        continue;
      }
      Quota.Limit refused = request.take(room);
      if (refused == null) {
        granted |= request == asking;
        grant(request, leastBlocked != null, request != asking);
      } else if (!refused.isShared()) {
        park(request);
      } else if (!passers.isEmpty() && fits(request.amounts, available(), passed)) {
        hold(request);
        return granted;
      } else if (!fits(least, room, null)) {
        return granted;
      } else {
        leastBlocked = lesser(leastBlocked, request.amounts);
      }
    }
    if (leastBlocked != null) {
      System.arraycopy(leastBlocked, 0, least, 0, least.length);
    } else {
      forgetPassers();
    }
    return granted;
  }

  /** The room in each of the device's limits now. */
  private long[] available() {
    long[] room = new long[shared.length];
    for (int i = 0; i < room.length; i++) {
      room[i] = shared[i].available();
    }
    return room;
  }

  /** Whether these amounts fit the room, if {@code extra} came back. */
  private static boolean fits(long[] amounts, long[] room, long @Nullable [] extra) {
    for (int i = 0; i < room.length; i++) {
      if (amounts[i] > room[i] + (extra == null ? 0 : extra[i])) {
        return false;
      }
    }
    return true;
  }

  private static long[] lesser(long @Nullable [] known, long[] amounts) {
    long[] result = known == null ? amounts.clone() : known;
    for (int i = 0; i < result.length; i++) {
      result[i] = Math.min(result[i], amounts[i]);
    }
    return result;
  }

  @GuardedBy("this")
  private void grant(Request request, boolean passes, boolean tell) {
    waiting.remove(request);
    size.decrementAndGet();
    request.holding = false;
    request.passer = passes;
    while (tell) {
      try {
        request.waiter.granted(request);
        break;
      } catch (VirtualMachineError e) {
        OutOfMemory.await(e);
      }
    }
    if (passes && passers.add(request)) {
      count(request, 1);
    }
    unpark(request.tenant);
  }

  private synchronized void passerEnded(Request request) {
    if (passers.remove(request)) {
      count(request, -1);
      room(request.tenant);
    }
  }

  @GuardedBy("this")
  private void count(Request request, int sign) {
    for (int i = 0; i < passed.length; i++) {
      passed[i] += sign * request.amounts[i];
    }
  }

  @GuardedBy("this")
  private void forgetPassers() {
    passers.clear();
    Arrays.fill(passed, 0);
  }

  @GuardedBy("this")
  private void hold(Request request) {
    if (!request.holding) {
      timer.after(request.holdNanos, () -> endHold(request));
      request.holding = true;
    }
  }

  /** Counts the passers that are left as long-lived, so that others may pass again. */
  private synchronized void endHold(Request request) {
    if (request.holding) {
      request.holding = false;
      request.holdNanos *= 2;
      forgetPassers();
    }
    serve(null);
  }

  @GuardedBy("this")
  private void park(Request request) {
    parked.computeIfAbsent(request.tenant, unused -> new TreeSet<>(TURN)).add(request);
    waiting.remove(request);
  }

  /** Gives the first of a tenant's parked requests another try. */
  @GuardedBy("this")
  private void unpark(Tenant tenant) {
    NavigableSet<Request> line = parked.get(tenant);
    if (line != null && !line.isEmpty()) {
      enter(line.first());
      line.pollFirst();
    }
    if (line != null && line.isEmpty()) {
      parked.remove(tenant);
    }
  }
}
