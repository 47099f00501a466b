package io.clactor.contract;

import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.command.ExecutionStatus;
import io.clactor.command.HostTask;
import io.clactor.error.CancelledException;
import io.clactor.error.ClactorException;
import io.clactor.error.ClosedException;
import io.clactor.error.DeadlineException;
import io.clactor.error.SpoiledException;
import io.clactor.kernel.Arg;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.Fixture;
import io.clactor.testing.Kernels;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** A command that fails spoils the bytes that it would have written. */
public interface StaleDataContract extends Fixture {
  /** Submits a fill that fails before it starts, and returns that failure. */
  private ClactorException spoil(DeviceBuffer<int[]> buffer) {
    return failure(
        submit(
            Command.fill(buffer, -1)
                .after(CompletableFuture.failedFuture(new IOException("no input")))),
        ClactorException.class);
  }

  private SpoiledException assertSpoiled(DeviceBuffer<int[]> buffer) {
    return failure(device().read(buffer), SpoiledException.class);
  }

  @Test
  default void theLastFutureOfAChainReportsTheFirstFailure() {
    DeviceBuffer<int[]> x = ints(32);
    DeviceBuffer<int[]> y = ints(32);
    DeviceBuffer<int[]> z = ints(32);
    CompletableFuture<Void> gate = gate();
    CompletableFuture<Event> first = submit(Command.write(x, new int[32]).after(gate));
    submit(kernels().add(x, y));
    submit(Command.copy(y, z));
    CompletableFuture<int[]> last = device().read(z);
    gate.completeExceptionally(new IOException("no input"));

    SpoiledException failure = failure(last, SpoiledException.class);
    assertThat(failure)
        .hasRootCauseMessage("no input")
        .cause()
        .isSameAs(failure(first, ClactorException.class));
    assertThat(failure.mayHaveRun()).isFalse();
  }

  @Test
  default void aDependantOfAFailedCommandNeverRuns() {
    DeviceBuffer<int[]> x = ints(32);
    DeviceBuffer<int[]> reader = ints(32);
    DeviceBuffer<int[]> follower = ints(32);
    AtomicBoolean ran = new AtomicBoolean();
    HostTask failing =
        views -> {
          throw new IOException("disk full");
        };
    submit(Command.fill(x, 1));
    CompletableFuture<Event> failed = submit(Command.host(failing, x));
    failure(submit(kernels().add(x, reader)), SpoiledException.class);
    failure(submit(Command.host(views -> ran.set(true), Arg.in(x))), SpoiledException.class);
    assertThat(failure(submit(Command.fill(follower, 1).after(failed)), ClactorException.class))
        .hasRootCauseMessage("disk full");

    submit(Command.clearMark(reader));
    submit(Command.clearMark(follower));
    assertThat(read(reader)).containsOnly(0);
    assertThat(read(follower)).containsOnly(0);
    assertThat(ran).isFalse();
  }

  @Test
  default void aVeryLongChainOfDependantsFails() {
    DeviceBuffer<int[]> x = ints(2);
    CompletableFuture<Void> gate = gate();
    submit(Command.fill(x, 1).after(gate));
    Command increment = kernels().affine(x, 1, 1);
    for (int i = 0; i < 10_000; i++) {
      submit(increment);
    }
    CompletableFuture<int[]> last = device().read(x);
    gate.completeExceptionally(new IOException("no input"));
    assertThat(failure(last, SpoiledException.class)).hasRootCauseMessage("no input");
  }

  @Test
  default void aCancelledOrExpiredCommandSpoils() {
    DeviceBuffer<int[]> cancelled = ints(4);
    DeviceBuffer<int[]> expired = ints(4);
    submit(Command.fill(cancelled, 1).after(gate())).cancel(false);
    submit(Command.fill(expired, 1).after(gate()).withDeadline(Duration.ofMillis(1)));
    assertThat(assertSpoiled(cancelled)).hasCauseInstanceOf(CancelledException.class);
    assertThat(assertSpoiled(expired)).hasCauseInstanceOf(DeadlineException.class);
  }

  @Test
  default void aCommandOnAClosedBufferSpoilsItsOtherOutput() {
    DeviceBuffer<int[]> closed = ints(4);
    DeviceBuffer<int[]> to = ints(4);
    Command copy = Command.copy(closed, to);
    closed.close();
    submit(copy);
    assertThat(assertSpoiled(to)).hasCauseInstanceOf(ClosedException.class);
  }

  @Test
  default void onlyTheBytesThatWouldBeWrittenAreSpoiled() {
    DeviceBuffer<int[]> x = ints(30);
    DeviceBuffer<int[]> input = ints(10);
    submit(Command.write(x, counting(0, 30)));
    submit(Command.copy(input, x.slice(10, 10)).after(gate())).cancel(false);
    assertThat(read(x.slice(0, 10))).isEqualTo(counting(0, 10));
    assertThat(read(x.slice(20, 10))).isEqualTo(counting(20, 10));
    assertThat(read(input)).containsOnly(0);
    assertSpoiled(x.slice(0, 11));
    assertSpoiled(x.slice(19, 11));
  }

  @Test
  default void aFailureDoesNotReachBackToAnEarlierReader() {
    DeviceBuffer<int[]> x = ints(4);
    int[] seen = new int[4];
    CompletableFuture<Void> gate = gate();
    submit(Command.fill(x, 1));
    CompletableFuture<Event> earlier = submit(Command.read(x, seen).after(gate));
    submit(Command.fill(x, 2)).cancel(false);
    gate.complete(null);
    earlier.join();
    assertThat(seen).containsOnly(1);
    assertSpoiled(x);
  }

  @Test
  default void anEarlierWriteThatEndsLaterDoesNotMendTheBytes() {
    DeviceBuffer<int[]> x = ints(4);
    CompletableFuture<Void> gate = gate();
    CompletableFuture<Event> earlier = submit(Command.fill(x, 1).after(gate));
    submit(Command.fill(x, 2)).cancel(false);
    gate.complete(null);
    earlier.join();
    assertSpoiled(x);
  }

  @Test
  default void aCancelledCommandStillOrdersItsNeighbours() {
    DeviceBuffer<int[]> x = ints(4);
    CompletableFuture<Void> gate = gate();
    submit(Command.fill(x, 1).after(gate));
    submit(Command.fill(x, 2)).cancel(false);
    CompletableFuture<Event> last = submit(Command.fill(x, 3));
    assertThat(device().status(last).join()).isEqualTo(ExecutionStatus.WAITING);
    gate.complete(null);
    submit(Command.marker()).join();
    assertThat(read(x)).containsOnly(3);
  }

  @Test
  default void overwritingMendsJustTheOverwrittenBytes() {
    DeviceBuffer<int[]> x = ints(40);
    spoil(x);
    submit(Command.write(x.slice(0, 10), counting(0, 10)));
    submit(Command.fill(x.slice(10, 10), 7));
    submit(kernels().iota(x.slice(20, 10), 20));
    assertThat(read(x.slice(9, 12))).containsExactly(9, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 20);
    assertSpoiled(x);
    submit(Command.copy(x.slice(0, 10), x.slice(30, 10)));
    assertThat(read(x)).endsWith(29, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
  }

  @Test
  default void aKernelThatMayReadItsOutputDoesNotMendIt() {
    DeviceBuffer<int[]> x = ints(32);
    ClactorException first = spoil(x.slice(0, 1));
    failure(
        submit(Command.launch(kernels().named("iota"), Kernels.over(32), x, 0, 32)),
        SpoiledException.class);
    assertThat(assertSpoiled(x.slice(31, 1))).cause().isSameAs(first);
  }

  @Test
  default void clearingTheMarkShowsTheBytesAsTheyAre() {
    DeviceBuffer<int[]> x = ints(8);
    submit(Command.write(x, counting(0, 8)));
    spoil(x);
    submit(Command.clearMark(x.slice(0, 4)));
    assertThat(read(x.slice(0, 4))).isEqualTo(counting(0, 4));
    assertSpoiled(x.slice(4, 4));
  }

  @Test
  default void aFailedReadSpoilsItsArray() {
    DeviceBuffer<int[]> from = ints(4);
    DeviceBuffer<int[]> to = ints(4);
    int[] array = {1, 2, 3, 4};
    CompletableFuture<Void> gate = gate();
    submit(Command.read(from, array).after(gate));
    submit(Command.write(to, array));
    CompletableFuture<int[]> last = device().read(to);
    gate.completeExceptionally(new IOException("no input"));
    assertThat(failure(last, SpoiledException.class)).hasRootCauseMessage("no input");
    assertThat(array).containsExactly(1, 2, 3, 4);
  }

  @Test
  default void theMarkDoesNotPassToTheNextBufferInThatMemory() {
    for (int i = 0; i < 5; i++) {
      try (DeviceBuffer<int[]> x = device().allocate(ElementType.INT, 777)) {
        assertThat(read(x)).containsOnly(0);
        spoil(x);
      }
    }
  }

  @Test
  default void aVeryLongChainOfCommandsAfterEachOtherFails() {
    DeviceBuffer<int[]> x = ints(1);
    CompletableFuture<Void> gate = gate();
    Command fill = Command.fill(x, 1);
    CompletableFuture<Event> last = submit(fill.after(gate));
    for (int i = 0; i < 3000; i++) {
      last = submit(fill.after(last));
    }
    gate.completeExceptionally(new IOException("no input"));
    ClactorException failure = failure(last, ClactorException.class);
    assertThat(failure.getMessage().length()).as("the length of the message").isLessThan(1000);
    assertThat(failure).hasRootCauseMessage("no input");
  }
}
