package io.clactor.graph;

import io.clactor.Device;
import io.clactor.DeviceState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The members of a group, and the choice among them. Guarded by the group's lock. */
final class Members {
  private final List<Member> all = new ArrayList<>();

  void add(Member member) {
    all.add(member);
  }

  void remove(Member member) {
    all.remove(member);
  }

  /** A snapshot, with those that are leaving. */
  List<Member> list() {
    return List.copyOf(all);
  }

  /** The devices of those that are not leaving. */
  List<Device> staying() {
    return all.stream().filter(m -> m.removal == null).map(m -> m.device).toList();
  }

  @Nullable Member of(Device device) {
    return all.stream().filter(member -> member.device.equals(device)).findAny().orElse(null);
  }

  /** How many of those that stay are in a state like this. */
  int count(Predicate<DeviceState> state) {
    int count = 0;
    for (Member member : all) {
      if (member.removal == null && state.test(member.device.state())) {
        count++;
      }
    }
    return count;
  }

  /** Starts a request on the best member, or gives null if it is better off waiting. */
  Member.@Nullable Visit place(long now, int queued) {
    double fastest = fastest();
    Member best = null;
    double soonest = Double.POSITIVE_INFINITY;
    for (Member member : all) {
      if (!member.isReady() || (member.isFull() && !member.isMeasured())) {
        continue;
      }
      if (member.needsProbe(now, all.size())) {
        return member.begin(now, all.size());
      }
      double finish = member.finishNanos(now, member.isFull() ? queued : 0, fastest);
      if (finish < soonest) {
        soonest = finish;
        best = member;
      }
    }
    return best == null || best.isFull() ? null : best.begin(now, all.size());
  }

  /** Starts a request on the best ready member, full or not, and on {@code avoid} only if alone. */
  Member.@Nullable Visit placeAvoiding(Device avoid, long now) {
    double fastest = fastest();
    return all.stream()
        .filter(Member::isReady)
        .min(
            Comparator.comparing((Member member) -> member.device.equals(avoid))
                .thenComparingDouble(member -> member.finishNanos(now, 0, fastest)))
        .map(member -> member.begin(now, all.size()))
        .orElse(null);
  }

  private double fastest() {
    double fastest = Double.POSITIVE_INFINITY;
    for (Member member : all) {
      if (member.isMeasured() && member.isReady()) {
        fastest = Math.min(fastest, member.nanosPerRequest());
      }
    }
    return Double.isInfinite(fastest) ? Member.DEFAULT_NANOS : fastest;
  }
}
