package io.clactor.internal.nap;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Follows a polling actor through one run, on a clock that only naps and spins move. */
class NapsTest {
  private static final long SPIN = 200_000;
  private static final long OVERSHOOT = 80_000;

  private record Wait(long late, long spun, int naps) {}

  private static Wait waitFor(long actual, long expected) {
    long now = 0;
    long spun = 0;
    int naps = 0;
    while (now < actual) {
      long nap =
          Naps.length(now, SPIN, expected == 0 ? Long.MAX_VALUE : expected - now, expected == 0, 0);
      now += nap == 0 ? 1000 : nap + OVERSHOOT;
      spun += nap == 0 ? 1000 : 0;
      naps += nap == 0 ? 0 : 1;
    }
    return new Wait(now - actual, spun, naps);
  }

  @ParameterizedTest
  @ValueSource(longs = {300_000, 500_000, 5_000_000, 200_000_000})
  void aRunThatEndsOnTimeIsNoticedAtOnceAfterLittleSpinning(long nanos) {
    Wait wait = waitFor(nanos, nanos);
    assertThat(wait.late).isLessThan(1000);
    assertThat(wait.spun).isLessThanOrEqualTo(Math.min(3 * SPIN, 2 * SPIN + nanos / 64));
    assertThat(wait.naps).isLessThan(70);
  }

  @Test
  void aRunThatIsMuchQuickerOrSlowerIsNoticedSoon() {
    assertThat(waitFor(1_000_000, 200_000_000).late).isLessThan(600_000);
    Wait slower = waitFor(200_000_000, 1_000_000);
    assertThat(slower.late).isLessThan(1_100_000);
    assertThat(slower.spun).isLessThan(1_000_000);
    assertThat(waitFor(200_000_000, 0).late).isLessThan(1_100_000);
  }

  @ParameterizedTest
  @ValueSource(longs = {-1_900_000, -1_000_000, 1_000_000, 1_900_000})
  void aLongRunThatIsALittleEarlyOrLateIsNoticedAfterOneShortNap(long error) {
    Wait wait = waitFor(200_000_000 + error, 200_000_000);
    assertThat(wait.late).isLessThan(300_000);
    assertThat(wait.spun).isLessThan(1_000_000);
  }

  @Test
  void anIdleActorWaitsLongerOnlyWhileThatCatchesTheNextCommand() {
    IdleSpin spin = new IdleSpin(SPIN, 1_000_000);
    spin.paused(SPIN);
    assertThat(spin.nanos()).isEqualTo(SPIN);
    spin.paused(700_000);
    assertThat(spin.nanos()).isEqualTo(1_000_000);
    spin.paused(1000);
    assertThat(spin.nanos()).isEqualTo(1_000_000);
    spin.paused(1_000_001);
    assertThat(spin.nanos()).isEqualTo(SPIN);

    IdleSpin fixed = new IdleSpin(SPIN, 0);
    fixed.paused(700_000);
    assertThat(fixed.nanos()).isEqualTo(SPIN);
  }
}
