package io.clactor.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import io.clactor.Device;
import io.clactor.command.DeviceStats;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;

/** Waits and assertions that many tests need. */
public final class Checks {
  /** How long a test waits for what should happen at once. */
  public static final Duration PATIENCE = Duration.ofSeconds(30);

  private Checks() {}

  /** Waits until the assertions hold. */
  public static void eventually(ThrowingRunnable assertions) {
    Awaitility.await()
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(2))
        .atMost(PATIENCE)
        .untilAsserted(assertions);
  }

  /** Collects garbage until the assertions hold. */
  public static void afterCollection(ThrowingRunnable assertions) {
    eventually(
        () -> {
          System.gc();
          assertions.run();
        });
  }

  /** Waits for a future to fail with this type, and gives the failure. */
  public static <T extends Throwable> T failure(CompletableFuture<?> future, Class<T> type) {
    Throwable failure;
    try {
      throw new AssertionError(
          "expected "
              + type.getSimpleName()
              + ", but got "
              + future.get(PATIENCE.toSeconds(), TimeUnit.SECONDS));
    } catch (ExecutionException e) {
      failure = e.getCause();
    } catch (CancellationException e) {
      failure = e;
    } catch (InterruptedException | TimeoutException e) {
      throw new AssertionError("expected " + type.getSimpleName() + ", but no outcome came", e);
    }
    assertThat(failure).isInstanceOf(type);
    return type.cast(failure);
  }

  /** Waits until the device has no pending command, live event, live buffer or staged byte. */
  public static void assertIdle(Device device) {
    eventually(
        () -> {
          DeviceStats stats = device.stats();
          assertThat(stats.pendingCommands()).as("pending commands").isZero();
          assertThat(stats.liveEvents()).as("live events").isZero();
          assertThat(stats.liveBuffers()).as("live buffers").isZero();
          assertThat(stats.openBytes()).as("open bytes").isZero();
          assertThat(stats.stagedBytes()).as("staged bytes").isZero();
        });
  }

  /** Throws a checked exception that nothing declares, as code in Scala or Kotlin does. */
  @SuppressWarnings("unchecked")
  public static <T extends Throwable> RuntimeException undeclared(Throwable thrown) throws T {
    throw (T) thrown;
  }

  /** {@code length} numbers that count up from {@code first}. */
  public static int[] counting(int first, int length) {
    return IntStream.range(first, first + length).toArray();
  }

  /** Settings, given as the inside of the {@code clactor} section. */
  public static Config settings(String text) {
    return ConfigFactory.parseString("clactor {\n" + text + "\n}");
  }
}
