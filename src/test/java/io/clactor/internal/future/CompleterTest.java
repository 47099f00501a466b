package io.clactor.internal.future;

import static io.clactor.testing.Checks.PATIENCE;
import static io.clactor.testing.Checks.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import io.clactor.internal.support.Settings;
import io.clactor.internal.support.Spinner;
import io.clactor.internal.support.Threads;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The thread that stands by for an outcome. */
class CompleterTest {
  private static final long FOR_EVER = TimeUnit.DAYS.toNanos(1);

  /** With one thread in the pool, one that stays on standby would keep all else from running. */
  private final Threads threads =
      new Threads(
          new Settings(
              ConfigFactory.parseString("threads.completion = 1")
                  .withFallback(ConfigFactory.load().getConfig("clactor"))),
          null);

  private final Completer completer = new Completer(threads, new Spinner(0));

  @AfterEach
  void stop() {
    threads.shutdown();
  }

  @Test
  void everyOutcomeArrivesWhetherTheThreadIsEarlyLateOrGone() {
    Random random = new Random(1);
    for (int i = 0; i < 20_000; i++) {
      ResultFuture<Integer> future = new ResultFuture<>(completer);
      CompletableFuture<Integer> heard = future.thenApply(value -> value);
      completer.expectWithin(random.nextInt(20_000));
      future.resolve(i);
      assertThat(heard).succeedsWithin(PATIENCE).isEqualTo(i);
    }
  }

  @Test
  void anOutcomeThatGoesToAWaiterLetsTheThreadGo() {
    ResultFuture<Integer> future = new ResultFuture<>(completer);
    CompletableFuture<Integer> joined =
        CompletableFuture.supplyAsync(future::join, task -> new Thread(task).start());
    eventually(() -> assertThat(future.isAwaited()).isTrue());
    completer.expectWithin(FOR_EVER);

    future.resolve(7);

    assertThat(joined).succeedsWithin(PATIENCE).isEqualTo(7);
    assertThat(CompletableFuture.supplyAsync(() -> 8, threads::complete))
        .succeedsWithin(PATIENCE)
        .isEqualTo(8);
  }
}
