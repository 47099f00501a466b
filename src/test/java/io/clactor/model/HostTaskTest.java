package io.clactor.model;

import static io.clactor.memory.ElementType.INT;
import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.command.HostTask;
import io.clactor.error.ClactorException;
import io.clactor.error.SpoiledException;
import io.clactor.kernel.Arg;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.DeviceImage;
import io.clactor.memory.HostBuffer;
import io.clactor.memory.HostData;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HostTaskTest extends ModelFixture {
  @ParameterizedTest
  @ValueSource(ints = {4, 300_000})
  void runsBetweenTwoKernels(int length) {
    DeviceBuffer<int[]> in = ints(length);
    DeviceBuffer<int[]> out = ints(length + 1).slice(1, length);
    HostTask successor =
        buffers -> {
          while (buffers.get(0).hasRemaining()) {
            buffers.get(1).putInt(buffers.get(0).getInt() + 1);
          }
        };
    submit(kernels().iota(in, 10));
    submit(Command.host(successor, Arg.in(in), Arg.out(out)));
    submit(Command.fill(in, 0));
    submit(kernels().affine(out, 1, 100));
    assertThat(read(out)).isEqualTo(counting(111, length));
  }

  @Test
  void getsInputsReadOnlyAndAllInTheDevicesByteOrder() {
    List<ByteBuffer> given = new CopyOnWriteArrayList<>();
    run(
        Command.host(
            given::addAll, Arg.in(ints(1)), HostData.of(new int[9]), ints(2), ints(3).readOnly()));
    assertThat(given).map(ByteBuffer::remaining).containsExactly(4, 8, 12);
    assertThat(given).map(ByteBuffer::isReadOnly).containsExactly(true, false, true);
    assertThat(given).map(ByteBuffer::order).containsOnly(order());
  }

  @Test
  void isOrderedByTheHostMemoryThatItDeclares() {
    int[] array = new int[2];
    HostBuffer<int[]> host = pinned(INT, 2);
    DeviceBuffer<int[]> result = ints(2);
    CompletableFuture<Void> gate = gate();
    submit(Command.read(intsOf(3, 4), array).after(gate));
    submit(
        Command.host(
            none -> host.put(new int[] {array[1], array[0]}),
            Arg.in(HostData.of(array)),
            Arg.out(host)));
    submit(Command.copy(host, result));
    gate.complete(null);
    assertThat(read(result)).containsExactly(4, 3);
  }

  @Test
  void aSlowTaskDoesNotStallTheDevice() {
    CompletableFuture<Void> finish = gate();
    CompletableFuture<Void> started = new CompletableFuture<>();
    HostTask slow =
        buffers -> {
          started.complete(null);
          finish.join();
        };
    CompletableFuture<Event> task = submit(Command.host(slow, ints(1)));
    started.join();
    DeviceBuffer<int[]> other = ints(300_000);
    submit(kernels().iota(other, 0));
    assertThat(read(other)).isEqualTo(counting(0, 300_000));
    assertThat(task).isNotDone();
  }

  @Test
  void aTaskThatThrowsSpoilsOnlyItsOutput() {
    for (Throwable thrown :
        List.of(
            new IOException("disk full"),
            new AssertionError("bug"),
            new UnsatisfiedLinkError("no library"))) {
      DeviceBuffer<int[]> in = intsOf(1);
      DeviceBuffer<int[]> out = ints(1);
      HostTask failing =
          buffers -> {
            if (thrown instanceof Error error) {
              throw error;
            }
            throw (Exception) thrown;
          };
      ClactorException failed =
          failure(submit(Command.host(failing, Arg.in(in), out)), ClactorException.class);
      assertThat(failed).hasRootCause(thrown);
      assertThat(failed.mayHaveRun()).isTrue();
      failure(device().read(out), SpoiledException.class);
      assertThat(read(in)).containsExactly(1);
    }
  }

  @Test
  void aByteBufferKeptPastTheTaskReachesNothing() {
    DeviceBuffer<int[]> buffer = intsOf(1);
    List<ByteBuffer> kept = new CopyOnWriteArrayList<>();
    run(Command.host(kept::addAll, buffer));
    kept.get(0).putInt(0, 99);
    assertThat(read(buffer)).containsExactly(1);
  }

  @Test
  void usesThatPartlyOverlapCannotBothBeWritten() {
    DeviceBuffer<int[]> buffer = ints(6);
    HostTask task = buffers -> buffers.get(0).putInt(12, 7);
    assertMalformed(() -> Command.host(task, buffer.slice(0, 4), buffer.slice(2, 4)), "overlap");
    submit(Command.host(task, buffer.slice(0, 4), Arg.in(buffer.slice(2, 4))));
    assertThat(read(buffer)).containsExactly(0, 0, 0, 7, 0, 0);
  }

  @Test
  void regionsOfAnImageOverlapOnlyIfTheySharePixels() {
    DeviceImage image = closeLater(device().allocateImage(ImageTest.BYTES, 3, 2));
    DeviceImage left = image.region(0, 0, 0, 2, 2, 1);
    HostTask task =
        buffers -> {
          buffers.get(0).putInt(12, 1);
          buffers.get(1).putInt(0, 2);
        };
    assertMalformed(() -> Command.host(task, left, image.region(1, 1, 0, 2, 1, 1)), "overlap");
    submit(Command.host(task, left, image.region(2, 0, 0, 1, 2, 1)));
    int[] pixels = new int[6];
    run(Command.copy(image, HostData.of(pixels)));
    assertThat(pixels).containsExactly(0, 0, 2, 0, 1, 0);
  }

  @Test
  void usesMustBeMemory() {
    assertMalformed(() -> Command.host(none -> {}, "text"));
    assertMalformed(() -> Command.host(none -> {}, Arg.local(4)), "Arg.local(4)");
  }
}
