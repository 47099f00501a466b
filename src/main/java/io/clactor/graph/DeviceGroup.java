package io.clactor.graph;

import io.clactor.Device;
import io.clactor.DeviceListener;
import io.clactor.DeviceState;
import io.clactor.RequestRunner;
import io.clactor.Scope;
import io.clactor.ScopeOptions;
import io.clactor.error.ClosedException;
import io.clactor.error.DeviceLostException;
import io.clactor.error.NoDeviceException;
import io.clactor.error.OverloadedException;
import io.clactor.internal.support.Causes;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Several devices as one {@link RequestRunner}. Each request runs on the ready member where it
 * should finish first, going by the members' loads and the speeds that they have shown. Safe on any
 * thread.
 *
 * <p><b>Retries.</b> A request that is lost with its device runs again, so its work must be safe to
 * repeat. If it may have run, it may also have been the cause, and becomes a suspect. Suspects run
 * one at a time, on another member, and a bounded number of times. They are kept off the last ready
 * member: they wait a while for a second one, and fail if their device is lost for good.
 */
public final class DeviceGroup implements RequestRunner, AutoCloseable {
  /** Ends the retries of a request that is lost again and again without ever starting. */
  private static final int MAX_BLAMELESS_LOSSES = 32;

  /** How often waiting requests are looked at when nothing else happens. */
  private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  private final int maxRetries;
  private final int maxWaiting;
  private final Duration maxOutage;
  private final long suspectWaitNanos;
  private final RunnerExecutor completions = new RunnerExecutor(this);
  private volatile List<Device> devices = List.of();

  // Guarded by lock, under which no request's work or continuation runs.
  private final Object lock = new Object();
  private final Members members = new Members();
  private final Set<Resident<?>> residents = new HashSet<>();
  private final NavigableSet<GroupRequest<?>> waiting = new TreeSet<>(GroupRequest.ORDER);
  private final Set<GroupRequest<?>> suspects = new LinkedHashSet<>();
  private @Nullable GroupRequest<?> runningSuspect;
  private OptionalLong outageStart = OptionalLong.empty();
  private long requests;
  private int running;
  private boolean ticking;
  private boolean closed;

  private DeviceGroup(Builder builder) {
    this.maxRetries = builder.maxRetries;
    this.maxWaiting = builder.maxWaiting;
    this.maxOutage = builder.maxOutage;
    this.suspectWaitNanos = TimeUnit.NANOSECONDS.convert(builder.suspectWait);
  }

  /** A group of these devices, with the default limits. */
  public static DeviceGroup of(Collection<? extends Device> devices) {
    return builder().build(devices);
  }

  /** A builder, for other limits. */
  public static Builder builder() {
    return new Builder();
  }

  /** The members now. One that closes leaves the group by itself. */
  public List<Device> devices() {
    return devices;
  }

  /**
   * Adds a device, unless it is a member, and uploads the group's {@link Resident} data to it.
   *
   * @throws ClosedException if the group is closed
   */
  public void add(Device device) {
    CompletableFuture<Void> removal = null;
    synchronized (lock) {
      if (closed) {
        throw closedError();
      }
      Member member = members.of(device);
      if (member == null) {
        member = new Member(device, listenerOf(device));
        members.add(member);
        device.addListener(member.listener);
        residents.forEach(resident -> resident.joined(device));
      } else {
        removal = member.removal;
        member.removal = null;
      }
      publish();
    }
    if (removal != null) {
      removal.cancel(false);
    }
    stateChanged(device);
  }

  /**
   * Gives a device no more requests, and leaves it open. The future completes when those that it
   * has are done and its resident data is released. Adding the device before then cancels it.
   */
  public CompletableFuture<Void> remove(Device device) {
    CompletableFuture<Void> removal = new CompletableFuture<>();
    boolean left;
    synchronized (lock) {
      Member member = members.of(device);
      if (member != null) {
        if (member.removal != null) {
          return member.removal;
        }
        member.removal = removal;
        publish();
      }
      left = member == null || release(member) != null;
    }
    if (left) {
      removal.complete(null);
    }
    completions.execute(this::dispatch);
    return removal;
  }

  /**
   * {@inheritDoc}
   *
   * <p>The work runs again, in a new scope, if its device is lost. It finds its device in {@link
   * Scope#device}.
   */
  @Override
  public <T> CompletableFuture<T> request(
      ScopeOptions options, Function<? super Scope, ? extends CompletionStage<T>> work) {
    long now = System.nanoTime();
    GroupRequest<T> request =
        new GroupRequest<>(
            this,
            Objects.requireNonNull(options, "options"),
            Objects.requireNonNull(work, "work"),
            now);
    Member.Visit visit;
    synchronized (lock) {
      if (closed) {
        return CompletableFuture.failedFuture(closedError());
      }
      if (waiting.size() + suspects.size() >= maxWaiting) {
        return CompletableFuture.failedFuture(
            new OverloadedException(
                maxWaiting + " requests already wait for the group",
                "DeviceGroup.Builder.maxWaiting"));
      }
      request.number = requests++;
      visit = waiting.isEmpty() ? members.place(now, 0) : null;
      if (visit == null) {
        waiting.add(request);
      } else {
        running++;
      }
    }
    if (visit == null) {
      watchDeadline(request);
      dispatch();
    } else if (run(request, visit)) {
      dispatch();
    }
    return request;
  }

  /**
   * Refuses new requests, and lets go of the members when the accepted ones are done. The devices
   * stay open. Closing twice is harmless.
   */
  @Override
  public void close() {
    synchronized (lock) {
      closed = true;
    }
    dispatch();
  }

  /** Starts or fails every waiting request that can be. */
  private void dispatch() {
    while (true) {
      Runnable action;
      synchronized (lock) {
        action = nextAction(System.nanoTime());
        if (action == null) {
          rest();
          return;
        }
      }
      action.run();
    }
  }

  private @Nullable Runnable nextAction(long now) {
    int ready =
        waiting.isEmpty() && suspects.isEmpty() ? -1 : members.count(DeviceState.READY::equals);
    if (ready == 0) {
      return duringOutage(now);
    }
    outageStart = OptionalLong.empty();
    Runnable retry = suspects.isEmpty() || runningSuspect != null ? null : nextSuspect(now, ready);
    if (retry != null || waiting.isEmpty()) {
      return retry;
    }
    Member.Visit visit = members.place(now, waiting.size() - 1);
    if (visit == null) {
      return null;
    }
    GroupRequest<?> request = waiting.first();
    waiting.remove(request);
    running++;
    return () -> run(request, visit);
  }

  private @Nullable Runnable nextSuspect(long now, int ready) {
    GroupRequest<?> suspect = suspects.iterator().next();
    GroupRequest.Loss loss = Objects.requireNonNull(suspect.lastLoss);
    if (ready == 1) {
      if (members.count(Member::mayServe) > 1 && now - loss.nanos() < suspectWaitNanos) {
        return null;
      }
      if (loss.device().state() == DeviceState.LOST) {
        suspects.remove(suspect);
        return () -> suspect.completeExceptionally(loss.failure());
      }
    }
    Member.Visit visit = members.placeAvoiding(loss.device(), now);
    if (visit == null) {
      return null;
    }
    suspects.remove(suspect);
    runningSuspect = suspect;
    running++;
    return () -> run(suspect, visit);
  }

  /** With no member ready, requests wait as long as one may come back in time. */
  private @Nullable Runnable duringOutage(long now) {
    if (outageStart.isEmpty()) {
      outageStart = OptionalLong.of(now);
    }
    boolean hope = members.count(Member::mayServe) > 0;
    if (hope && Duration.ofNanos(now - outageStart.getAsLong()).compareTo(maxOutage) < 0) {
      return null;
    }
    Iterator<GroupRequest<?>> first = (suspects.isEmpty() ? waiting : suspects).iterator();
    GroupRequest<?> request = first.next();
    first.remove();
    Throwable failure =
        request.lastLoss != null
            ? request.lastLoss.failure()
            : new NoDeviceException(
                (hope
                        ? "no member of the group became ready within " + maxOutage
                        : "the group has no member that can work")
                    + "; its members are "
                    + devices.stream().map(d -> d.info().name() + " (" + d.state() + ")").toList(),
                null);
    return () -> request.completeExceptionally(failure);
  }

  /** Nothing more can start: looks again later, or winds up a closed group that has drained. */
  private void rest() {
    if (!waiting.isEmpty() || !suspects.isEmpty()) {
      if (!ticking) {
        ticking = true;
        completions.schedule(TICK_NANOS, this::tick);
      }
    } else if (closed && running == 0) {
      members.list().forEach(this::forget);
      publish();
    }
  }

  private void tick() {
    synchronized (lock) {
      ticking = false;
    }
    dispatch();
  }

  /** Makes one attempt. Returns true if it is over already, and the caller must dispatch. */
  private <T> boolean run(GroupRequest<T> request, Member.Visit visit) {
    CompletableFuture<T> attempt = request.attemptOn(visit.member().device);
    boolean over = attempt.isDone();
    attempt.whenComplete(
        (value, failure) -> {
          boolean retrying = ended(request, visit, failure);
          if (!over) {
            // Before the caller's continuation, which may be slow.
            dispatch();
          }
          if (failure == null) {
            request.complete(value);
          } else if (!retrying) {
            request.completeExceptionally(Causes.unwrap(failure));
          }
        });
    return over;
  }

  /** Books the end of an attempt. Returns true if the request now waits for another. */
  private boolean ended(GroupRequest<?> request, Member.Visit visit, @Nullable Throwable failure) {
    long now = System.nanoTime();
    Member member = visit.member();
    boolean retrying;
    CompletableFuture<Void> removal;
    synchronized (lock) {
      running--;
      member.end(visit, now, failure == null);
      if (request.equals(runningSuspect)) {
        runningSuspect = null;
      }
      retrying = failure != null && requeue(request, member, Causes.unwrap(failure), now);
      removal = release(member);
    }
    if (retrying) {
      watchDeadline(request);
    }
    if (removal != null) {
      completions.execute(() -> removal.complete(null));
    }
    return retrying;
  }

  private boolean requeue(GroupRequest<?> request, Member member, Throwable failure, long now) {
    DeviceLostException lost = CauseChain.find(failure, DeviceLostException.class);
    boolean left = CauseChain.find(failure, ClosedException.class) != null && isGone(member.device);
    if (request.isDone() || (lost == null && !left)) {
      return false;
    }
    request.lastLoss = new GroupRequest.Loss(member.device, failure, now);
    if (lost != null && (lost.mayHaveRun() || !lost.suspectKernels().isEmpty())) {
      request.strikes++;
    } else {
      request.losses++;
    }
    if (maxRetries == 0 || request.strikes > maxRetries || request.losses > MAX_BLAMELESS_LOSSES) {
      return false;
    }
    return (request.strikes > 0 ? suspects : waiting).add(request);
  }

  /** Fails a request if it still waits here at its deadline. */
  private void watchDeadline(GroupRequest<?> request) {
    Optional<Duration> left = request.timeLeft();
    if (left.isPresent()) {
      CompletableFuture<Boolean> timer = new CompletableFuture<>();
      timer
          .completeOnTimeout(true, TimeUnit.NANOSECONDS.convert(left.get()), TimeUnit.NANOSECONDS)
          .thenRunAsync(
              () -> {
                if (withdraw(request)) {
                  request.completeExceptionally(request.expired());
                }
              },
              completions);
      request.whenComplete((value, failure) -> timer.cancel(false));
    }
  }

  /** Takes a request out of the queues. Returns false if it was not waiting. */
  boolean withdraw(GroupRequest<?> request) {
    synchronized (lock) {
      return waiting.remove(request) || suspects.remove(request);
    }
  }

  private DeviceListener listenerOf(Device device) {
    return new DeviceListener() {
      @Override
      public void stateChanged(DeviceState state) {
        if (state != DeviceState.READY) {
          synchronized (lock) {
            Member member = members.of(device);
            if (member != null) {
              member.cool();
            }
          }
        }
        DeviceGroup.this.stateChanged(device);
      }
    };
  }

  private void stateChanged(Device device) {
    if (isGone(device)) {
      remove(device);
    } else {
      // Not here: a request's work could hold up the device's other listeners.
      completions.execute(this::dispatch);
    }
  }

  private static boolean isGone(Device device) {
    DeviceState state = device.state();
    return state == DeviceState.CLOSING || state == DeviceState.CLOSED;
  }

  /** Lets go of a member that is leaving and idle, and gives the future that says so. */
  private @Nullable CompletableFuture<Void> release(Member member) {
    if (member.removal == null || !member.isIdle()) {
      return null;
    }
    forget(member);
    return member.removal;
  }

  private void forget(Member member) {
    members.remove(member);
    member.device.removeListener(member.listener);
    residents.forEach(resident -> resident.left(member.device));
  }

  private void publish() {
    devices = members.list().stream().filter(m -> m.removal == null).map(m -> m.device).toList();
  }

  /** Tells a resident of the members, now and as they come and go. */
  void watch(Resident<?> resident) {
    synchronized (lock) {
      if (closed) {
        throw closedError();
      }
      residents.add(resident);
      members.list().forEach(member -> resident.joined(member.device));
    }
  }

  void unwatch(Resident<?> resident) {
    synchronized (lock) {
      residents.remove(resident);
    }
  }

  private static ClosedException closedError() {
    return new ClosedException("the device group is closed");
  }

  /** The limits of a group. For one thread. */
  public static final class Builder {
    private int maxRetries = 2;
    private int maxWaiting = 65_536;
    private Duration maxOutage = Duration.ofSeconds(60);
    private Duration suspectWait = Duration.ofSeconds(10);

    private Builder() {}

    /** How often a suspect runs again. With 0, no request ever does. The default is 2. */
    public Builder maxRetries(int retries) {
      maxRetries = Limits.atLeast(0, retries, "maxRetries");
      return this;
    }

    /** How many requests may wait for a member before more are refused. The default is 65,536. */
    public Builder maxWaiting(int requests) {
      maxWaiting = Limits.atLeast(1, requests, "maxWaiting");
      return this;
    }

    /** How long requests wait while no member is ready. The default is 60 seconds. */
    public Builder maxOutage(Duration time) {
      maxOutage = Limits.notNegative(time, "maxOutage");
      return this;
    }

    /**
     * How long a suspect waits for a second member to be ready, before it runs on the only one. The
     * default is 10 seconds.
     */
    public Builder suspectWait(Duration time) {
      suspectWait = Limits.notNegative(time, "suspectWait");
      return this;
    }

    /** A group with these limits and, to begin with, these devices. There need not be any. */
    public DeviceGroup build(Collection<? extends Device> devices) {
      DeviceGroup group = new DeviceGroup(this);
      List.copyOf(devices).forEach(group::add);
      return group;
    }
  }
}
