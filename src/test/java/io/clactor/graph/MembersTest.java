package io.clactor.graph;

import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.DeviceListener;
import io.clactor.testing.DeviceFixture;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The choice of a member, on a simulated clock: each serves its requests one by one at a set speed.
 */
class MembersTest extends DeviceFixture {
  private static final long FAST = 30_000;
  private static final int CALLS = 50_000;

  private record Finish(long time, Member.Visit visit) {}

  /** A closed loop of calls. The members stand on the one real device, which only says READY. */
  private final class Simulation {
    private final Members members = new Members();
    private final List<Member> all = new ArrayList<>();
    private final long[] cost;
    private final long[] freeAt;
    private final int[] served;
    private long now;

    Simulation(long... cost) {
      this.cost = cost;
      freeAt = new long[cost.length];
      served = new int[cost.length];
      kernels();
      for (int i = 0; i < cost.length; i++) {
        all.add(new Member(device(), new DeviceListener() {}));
      }
      all.forEach(members::add);
    }

    /** Gives the time that the calls took. */
    double run(int inFlight) {
      Arrays.fill(served, 0);
      long start = now;
      PriorityQueue<Finish> running = new PriorityQueue<>(Comparator.comparingLong(Finish::time));
      for (int started = 0; started < CALLS || !running.isEmpty(); ) {
        int waiting = Math.min(inFlight - running.size(), CALLS - started);
        Member.Visit visit = waiting > 0 ? members.place(now, waiting - 1) : null;
        if (visit != null) {
          int i = all.indexOf(visit.member());
          freeAt[i] = Math.max(now, freeAt[i]) + cost[i];
          running.add(new Finish(freeAt[i], visit));
          served[i]++;
          started++;
        } else {
          Finish next = running.remove();
          now = next.time();
          next.visit().member().end(next.visit(), now, true);
        }
      }
      return (double) (now - start);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 8, 64, 1024, CALLS})
  void aSlowMemberCostsAFastOneNextToNothing(int inFlight) {
    for (int slower : new int[] {3, 10, 100}) {
      assertThat(CALLS * FAST / new Simulation(slower * FAST, FAST).run(inFlight))
          .as("beside one %d times slower", slower)
          .isGreaterThan(0.95);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {16, 256, CALLS})
  void membersAddUp(int inFlight) {
    double together = 1 + 1 + 1 / 3.0;
    assertThat(CALLS * FAST / new Simulation(FAST, 3 * FAST, FAST).run(inFlight))
        .isGreaterThan(0.95 * together);
  }

  @Test
  void followsAChangeOfSpeeds() {
    Simulation simulation = new Simulation(FAST, 100 * FAST);
    simulation.run(16);
    assertThat(simulation.served[1]).isLessThan(CALLS / 100);
    simulation.cost[1] = FAST;
    simulation.run(16);
    assertThat(simulation.served[1]).isGreaterThan(CALLS / 3);
  }

  @Test
  void turnsAwayFromAMemberThatHangs() {
    Simulation simulation = new Simulation(FAST, 100 * FAST);
    simulation.run(64);
    simulation.cost[0] = TimeUnit.HOURS.toNanos(1);
    simulation.run(2048);
    assertThat(simulation.served[0]).isLessThanOrEqualTo(1024);
  }
}
