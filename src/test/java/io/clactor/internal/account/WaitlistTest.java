package io.clactor.internal.account;

import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.command.Priority;
import io.clactor.error.ClactorException;
import io.clactor.testing.ManualTimer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The order in which waiting reservations are granted. */
class WaitlistTest {
  private static final int COMMANDS = 32;
  private static final int BUDGET = 64;
  private static final int QUOTA = 16;

  private final ManualTimer timer = new ManualTimer();
  private final Account account =
      new Account(
          ManualTimer.settings(
              "limits.pending-commands = " + COMMANDS + ", tenants.small.device-memory = " + QUOTA),
          BUDGET,
          timer);
  private final List<Reservation> all = new ArrayList<>();

  private final class Reservation implements Account.Applicant {
    final String tenant;
    final int commands;
    final int bytes;
    Waitlist.Request place;
    Allowance allowance;

    Reservation(String tenant, Priority priority, int commands, int bytes) {
      this.tenant = tenant;
      this.commands = commands;
      this.bytes = bytes;
      allowance = account.reserveOrWait(account.tenant(tenant), priority, commands, bytes, this);
      all.add(this);
    }

    boolean isGranted() {
      return allowance != null;
    }

    void end() {
      all.remove(this);
      assertThat(place != null && place.withdraw()).isEqualTo(!isGranted());
      if (isGranted()) {
        allowance.end().run();
      }
      timer.advance(Duration.ZERO);
    }

    @Override
    public void waits(Waitlist.Request request) {
      place = request;
    }

    @Override
    public void granted(Allowance given) {
      assertThat(all.contains(this) && !isGranted())
          .as("it is granted once, while it waits")
          .isTrue();
      allowance = given;
    }

    @Override
    public void refused(ClactorException reason) {
      throw new AssertionError(reason);
    }
  }

  private Reservation reserve(String tenant, int bytes) {
    return new Reservation(tenant, Priority.NORMAL, 1, bytes);
  }

  /** Whether the granted reservations and {@code more} fit all limits together. */
  private boolean fit(Reservation more) {
    List<Reservation> held = all.stream().filter(one -> one.isGranted() || one == more).toList();
    return held.stream().mapToInt(one -> one.commands).sum() <= COMMANDS
        && held.stream().mapToInt(one -> one.bytes).sum() <= BUDGET
        && held.stream().filter(one -> one.tenant.equals("small")).mapToInt(one -> one.bytes).sum()
            <= QUOTA;
  }

  @Test
  void randomReservationsKeepToTheLimitsAndNoneThatFitsWaitsForLong() {
    for (int seed = 0; seed < Integer.getInteger("seeds", 200); seed++) {
      SplittableRandom random = new SplittableRandom(seed);
      for (int step = 0; step < 100; step++) {
        if (all.isEmpty() || random.nextInt(5) < 3) {
          boolean small = random.nextInt(3) == 0;
          new Reservation(
              small ? "small" : "t" + random.nextInt(4),
              List.of(Priority.values()).get(random.nextInt(3)),
              1 + random.nextInt(random.nextInt(8) == 0 ? COMMANDS : 4),
              random.nextInt(!small && random.nextInt(4) == 0 ? BUDGET : QUOTA));
        } else {
          all.get(random.nextInt(all.size())).end();
        }
        assertThat(fit(null)).as("seed %d: what is granted fits", seed).isTrue();
        if (random.nextInt(10) == 0) {
          timer.advance(Duration.ofDays(1));
          // A tenant with a quota may have to wait for its own earlier requests.
          assertThat(
                  all.stream()
                      .anyMatch(one -> !one.isGranted() && !one.tenant.equals("small") && fit(one)))
              .as("seed %d: one that fits still waits", seed)
              .isFalse();
        }
      }
      while (!all.isEmpty()) {
        Optional<Reservation> running = all.stream().filter(Reservation::isGranted).findFirst();
        assertThat(running).as("seed %d: one runs while others wait", seed).isPresent();
        running.get().end();
      }
      account.reserve(account.tenant(""), COMMANDS, BUDGET).end().run();
    }
  }

  @Test
  void equalReservationsGoByPriorityAndThenInTurn() {
    Reservation holder = reserve("a", BUDGET);
    List<Reservation> waiting =
        Stream.of(Priority.LOW, Priority.NORMAL, Priority.HIGH, Priority.NORMAL)
            .map(priority -> new Reservation("b", priority, 1, BUDGET))
            .toList();
    holder.end();
    for (int next : new int[] {2, 1, 3, 0}) {
      assertThat(all).filteredOn(Reservation::isGranted).containsExactly(waiting.get(next));
      waiting.get(next).end();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {40, 30})
  void roomThatComesBackDuringASearchGoesToTheFirstInTurn(int laterBytes) {
    Reservation holder = reserve("a", BUDGET);
    Reservation first = reserve("b", 40);
    whenOneDoesNotFit(holder.allowance.end());
    Reservation later = reserve("b", laterBytes);
    timer.advance(Duration.ZERO);
    assertThat(List.of(first.isGranted(), later.isGranted())).containsExactly(true, false);
    first.end();
    assertThat(later.isGranted()).isTrue();
  }

  @Test
  void roomThatIsTakenForAMomentDuringASearchGoesToTheFirstInTurn() {
    Reservation resident = reserve("a", 24);
    Reservation holder = reserve("a", 40);
    reserve("a", BUDGET);
    Reservation first = reserve("b", 40);
    Reservation later = reserve("b", 40);
    whenOneDoesNotFit(() -> whenOneDoesNotFit(account.reserve(account.tenant("c"), 0, 8).end()));
    holder.end();
    assertThat(List.of(first.isGranted(), later.isGranted())).containsExactly(true, false);
    resident.end();
    assertThat(later.isGranted()).isFalse();
  }

  /** Runs a step once, in the middle of a search, as another thread could. */
  private void whenOneDoesNotFit(Runnable step) {
    account.reclaimWith(
        new Account.Reclaimer() {
          private boolean done;

          @Override
          public void makeRoomForBuffers(Tenant tenant, long bytes) {
            if (!done) {
              done = true;
              step.run();
            }
          }

          @Override
          public void makeRoomForCall(Tenant tenant, long bytes, Collection<Charge> used) {}

          @Override
          public Runnable pin(Collection<Charge> used) {
            return () -> {};
          }
        });
  }

  @Test
  void aTenantAtItsQuotaHoldsUpNobody() {
    for (int i = 0; i < 20; i++) {
      assertThat(new Reservation("small", Priority.HIGH, 1, QUOTA).isGranted()).isEqualTo(i == 0);
    }
    assertThat(reserve("other", BUDGET - QUOTA).isGranted()).isTrue();
  }

  @Test
  void smallOnesPassALargeOneThatAResidentKeepsOut() {
    Reservation resident = reserve("a", 40);
    Reservation large = reserve("a", 30);
    for (int i = 0; i < 100; i++) {
      Reservation small = reserve(i % 2 == 0 ? "a" : "b", 8);
      assertThat(small.isGranted()).isTrue();
      small.end();
    }
    resident.end();
    assertThat(large.isGranted()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(ints = {10, 150, 5000})
  void aStreamOfOverlappingSmallOnesDoesNotStarveALargeOne(int millisEach) {
    reserve("b", 8);
    Reservation large = reserve("a", BUDGET);
    Map<Reservation, Integer> ages = new HashMap<>();
    int ticks = 0;
    int passed = 0;
    // Each small one lasts for four ticks, and one comes with every tick.
    for (; !large.isGranted() && ticks < 200; ticks++) {
      passed += reserve("b", 8).isGranted() ? 1 : 0;
      timer.advance(Duration.ofMillis(millisEach).dividedBy(4));
      for (Reservation one : List.copyOf(all)) {
        if (one != large && one.isGranted() && ages.merge(one, 1, Integer::sum) == 4) {
          one.end();
        }
      }
    }
    assertThat(passed).isPositive();
    assertThat(ticks).as("ticks until the large one was granted").isLessThan(60);
  }

  @Test
  void aPasserThatStaysHoldsUpOtherSmallOnesOnlyBriefly() {
    Reservation first = reserve("b", 8);
    Reservation large = reserve("a", BUDGET);
    assertThat(reserve("b", 8).isGranted()).isTrue();
    first.end();

    Reservation next = reserve("b", 8);
    assertThat(next.isGranted()).isFalse();
    timer.advance(Duration.ofMillis(100));
    assertThat(next.isGranted()).isTrue();
    assertThat(large.isGranted()).isFalse();
  }
}
