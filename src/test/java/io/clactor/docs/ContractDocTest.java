package io.clactor.docs;

import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Device;
import io.clactor.command.Command;
import io.clactor.error.ClactorException;
import io.clactor.error.SpoiledException;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.HostData;
import io.clactor.testing.DeviceFixture;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** The code of docs/contract.md. */
class ContractDocTest extends DeviceFixture {
  private final CompletableFuture<Void> download =
      CompletableFuture.failedFuture(new IOException("no route"));

  @Test
  void aStageHoldsACommandAndItsReaders() {
    Device device = device();
    DeviceBuffer<int[]> x = ints(2);
    CompletableFuture<Void> approved = gate();

    device.submit(Command.fill(x, 7).after(approved, Duration.ofSeconds(30)));
    CompletableFuture<int[]> result = device.read(x); // waits too, because it reads x

    assertThat(read(ints(1))).containsExactly(0);
    assertThat(result).isNotDone();
    approved.complete(null);
    assertThat(result.join()).containsExactly(7, 7);
  }

  @Test
  void aFailureReachesTheLastFuture() {
    Device device = device();
    DeviceBuffer<int[]> x = ints(2);
    DeviceBuffer<int[]> y = ints(2);
    int[] input = {3, 4};

    device.submit(Command.write(x, input).after(download)); // download fails
    device.submit(Command.copy(x, y));
    CompletableFuture<int[]> stale = device.read(y); // SpoiledException

    device.submit(Command.fill(y, 1));
    CompletableFuture<int[]> mended = device.read(y); // ones

    assertThat(failure(stale, SpoiledException.class)).hasRootCauseMessage("no route");
    assertThat(mended.join()).containsExactly(1, 1);
  }

  @Test
  void anArrayStaysSpoiledUntilItsMarkIsCleared() {
    Device device = device();
    DeviceBuffer<int[]> x = ints(2);
    int[] array = new int[2];
    failure(submit(Command.read(x, array).after(download)), ClactorException.class);
    Arrays.fill(array, 4);
    failure(submit(Command.write(x, array)), SpoiledException.class);

    Arrays.fill(array, 5);
    device.submit(Command.clearMark(HostData.of(array)));
    device.submit(Command.write(x, array));

    assertThat(read(x)).containsExactly(5, 5);
  }
}
