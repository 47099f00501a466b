package io.clactor.graph;

import io.clactor.Device;
import io.clactor.DeviceState;
import io.clactor.error.ClosedException;
import io.clactor.error.DeviceLostException;
import io.clactor.error.NoDeviceException;
import io.clactor.error.OverloadedException;
import io.clactor.internal.support.Causes;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The requests that wait for a member of a group: which goes next, which is tried again, and which
 * has waited too long. Guarded by the group's lock.
 */
final class GroupQueue {
  /** As set in {@link DeviceGroup.Builder}. */
  record Bounds(int maxRetries, int maxWaiting, Duration maxOutage, Duration suspectWait) {}

  /** Ends the retries of a request that is lost again and again without ever starting. */
  private static final int MAX_BLAMELESS_LOSSES = 32;

  private final Members members;
  private final Bounds bounds;
  private final BiConsumer<GroupRequest<?>, Member.Visit> starter;
  private final NavigableSet<GroupRequest<?>> waiting = new TreeSet<>(GroupRequest.ORDER);
  private final Set<GroupRequest<?>> suspects = new LinkedHashSet<>();
  private @Nullable GroupRequest<?> runningSuspect;
  private OptionalLong outageStart = OptionalLong.empty();
  private long requests;

  /** {@code starter} makes one attempt, and has its end reported to {@link #ended}. */
  GroupQueue(Members members, Bounds bounds, BiConsumer<GroupRequest<?>, Member.Visit> starter) {
    this.members = members;
    this.bounds = bounds;
    this.starter = starter;
  }

  boolean isEmpty() {
    return waiting.isEmpty() && suspects.isEmpty();
  }

  /**
   * Gives a new request its place on a member, or else queues it and gives null.
   *
   * @throws OverloadedException if too many wait
   */
  Member.@Nullable Visit add(GroupRequest<?> request, long now) {
    if (waiting.size() + suspects.size() >= bounds.maxWaiting()) {
      throw new OverloadedException(
          bounds.maxWaiting() + " requests already wait for the group",
          "DeviceGroup.Builder.maxWaiting");
    }
    request.number = requests++;
    Member.Visit visit = waiting.isEmpty() ? members.place(now, 0) : null;
    if (visit == null) {
      waiting.add(request);
    }
    return visit;
  }

  /** Takes a request out. Returns false if it was not waiting. */
  boolean withdraw(GroupRequest<?> request) {
    return waiting.remove(request) || suspects.remove(request);
  }

  /** What starts or fails a waiting request, to be run outside the lock. Null if none can be. */
  @Nullable Runnable nextAction(long now) {
    int ready = isEmpty() ? -1 : members.count(DeviceState.READY::equals);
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
    return () -> starter.accept(request, visit);
  }

  private @Nullable Runnable nextSuspect(long now, int ready) {
    GroupRequest<?> suspect = suspects.iterator().next();
    GroupRequest.Loss loss = Objects.requireNonNull(suspect.lastLoss);
    if (ready == 1) {
      if (members.count(Member::mayServe) > 1
          && isWithin(bounds.suspectWait(), now - loss.nanos())) {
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
    return () -> starter.accept(suspect, visit);
  }

  /** With no member ready, requests wait as long as one may come back in time. */
  private @Nullable Runnable duringOutage(long now) {
    if (outageStart.isEmpty()) {
      outageStart = OptionalLong.of(now);
    }
    boolean hope = members.count(Member::mayServe) > 0;
    if (hope && isWithin(bounds.maxOutage(), now - outageStart.getAsLong())) {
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
                        ? "no member of the group became ready within " + bounds.maxOutage()
                        : "the group has no member that can work")
                    + "; its members are "
                    + members.staying().stream()
                        .map(d -> d.info().name() + " (" + d.state() + ")")
                        .toList(),
                null);
    return () -> request.completeExceptionally(failure);
  }

  private static boolean isWithin(Duration limit, long nanos) {
    return Duration.ofNanos(nanos).compareTo(limit) < 0;
  }

  /** Hears of the end of an attempt. Returns true if the request now waits for another. */
  boolean ended(GroupRequest<?> request, Device device, @Nullable Throwable failure, long now) {
    if (request.equals(runningSuspect)) {
      runningSuspect = null;
    }
    return failure != null && requeue(request, device, Causes.unwrap(failure), now);
  }

  private boolean requeue(GroupRequest<?> request, Device device, Throwable failure, long now) {
    DeviceLostException lost = CauseChain.find(failure, DeviceLostException.class);
    boolean left =
        CauseChain.find(failure, ClosedException.class) != null && Member.isGone(device.state());
    if (request.isDone() || (lost == null && !left)) {
      return false;
    }
    request.lastLoss = new GroupRequest.Loss(device, failure, now);
    if (lost != null && (lost.mayHaveRun() || !lost.suspectKernels().isEmpty())) {
      request.strikes++;
    } else {
      request.losses++;
    }
    if (bounds.maxRetries() == 0
        || request.strikes > bounds.maxRetries()
        || request.losses > MAX_BLAMELESS_LOSSES) {
      return false;
    }
    return (request.strikes > 0 ? suspects : waiting).add(request);
  }
}
