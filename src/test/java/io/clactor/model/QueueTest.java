package io.clactor.model;

import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Device;
import io.clactor.command.Command;
import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.command.ExecutionStatus;
import io.clactor.command.QueueInfo;
import io.clactor.error.ClactorException;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class QueueTest extends ModelFixture {
  @Test
  void namesItsDeviceContextAndProperties() {
    QueueInfo queue = device().queue();
    assertThat(queue.deviceInfo()).isEqualTo(device().info());
    assertThat(queue.context().deviceInfos()).contains(device().info());
    assertThat(queue.isOutOfOrder()).isTrue();
    assertThat(queue.isProfiling()).isFalse();
    assertThat(run(Command.fill(ints(4), 1)).profile()).isEmpty();
  }

  @Test
  void outOfOrderLetsAnIndependentCommandPass() {
    CompletableFuture<Event> held = submit(Command.fill(ints(4), 1).after(gate()));
    assertThat(read(intsOf(5))).containsExactly(5);
    assertThat(held).isNotDone();
  }

  @Test
  void inOrderRunsOneAfterTheOther() {
    Device device = ownDevice("queue.out-of-order = off");
    assertThat(device.queue().isOutOfOrder()).isFalse();
    CompletableFuture<Void> gate = gate();
    CompletableFuture<Event> held = device.submit(Command.fill(ints(device, 4), 1).after(gate));
    CompletableFuture<Event> next = device.submit(Command.fill(ints(device, 4), 2));
    assertThat(device.status(next).join()).isEqualTo(ExecutionStatus.WAITING);
    gate.complete(null);
    assertThat(next.join().dispatchedNanos()).isGreaterThanOrEqualTo(held.join().dispatchedNanos());
  }

  @Test
  void aMarkerWaitsForEarlierCommandsAndHoldsUpNoLaterOne() {
    CompletableFuture<Void> gate = gate();
    int[] result = new int[1];
    submit(Command.read(intsOf(5), result).after(gate));
    CompletableFuture<Event> marker = submit(Command.marker());
    CompletableFuture<Event> later = submit(Command.fill(ints(4), 1).after(gate()));
    assertThat(read(intsOf(6))).containsExactly(6);
    assertThat(marker).isNotDone();
    gate.complete(null);
    marker.join();
    assertThat(result).containsExactly(5);
    assertThat(later).isNotDone();
  }

  @Test
  void aBarrierHoldsUpEveryLaterCommand() {
    CompletableFuture<Void> gate = gate();
    List<String> order = new CopyOnWriteArrayList<>();
    submit(Command.host(none -> order.add("before")).after(gate));
    submit(Command.barrier());
    CompletableFuture<Event> later = submit(Command.host(none -> order.add("after")));
    CompletableFuture<Event> fill = submit(Command.fill(ints(4), 1));
    assertThat(device().status(fill).join()).isEqualTo(ExecutionStatus.WAITING);
    gate.complete(null);
    later.join();
    assertThat(order).containsExactly("before", "after");
  }

  @Test
  void allDoneSoFarComesOnAnIdleQueueAndAfterAFailure() {
    assertThat(run(Command.marker()).lane()).isEqualTo(-1);
    CompletableFuture<Void> gate = gate();
    CompletableFuture<Event> failing = submit(Command.fill(ints(4), 1).after(gate));
    CompletableFuture<Event> marker = submit(Command.marker());
    CompletableFuture<Event> barrier = submit(Command.barrier());
    gate.completeExceptionally(new IOException("no input"));
    assertThat(marker.join().type()).isEqualTo(CommandType.MARKER);
    assertThat(barrier.join().type()).isEqualTo(CommandType.BARRIER);
    assertThat(failure(failing, ClactorException.class)).hasRootCauseMessage("no input");
  }
}
