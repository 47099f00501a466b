package io.clactor.actor;

import static io.clactor.testing.Checks.counting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import io.clactor.Device;
import io.clactor.command.Command;
import io.clactor.command.CommandType;
import io.clactor.command.DeviceMessage;
import io.clactor.command.DeviceStats;
import io.clactor.command.Event;
import io.clactor.error.BuildException;
import io.clactor.error.CancelledException;
import io.clactor.error.ClosedException;
import io.clactor.error.DeadlineException;
import io.clactor.error.OverloadedException;
import io.clactor.error.SpoiledException;
import io.clactor.kernel.Program;
import io.clactor.kernel.ProgramSource;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.Checks;
import io.clactor.testing.Kernels;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.Done;
import org.apache.pekko.actor.testkit.typed.javadsl.TestProbe;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.pattern.StatusReply;
import org.junit.jupiter.api.Test;

class ProtocolTest extends ActorFixture {
  private CompletableFuture<Event> enqueue(Command command) {
    return this.<CompletableFuture<Event>>tell(replyTo -> DeviceMessage.enqueue(command, replyTo))
        .receiveMessage();
  }

  private boolean cancel(Command command) {
    return this.<Boolean>ask(replyTo -> DeviceMessage.cancel(command, replyTo));
  }

  private TestProbe<StatusReply<int[]>> tellRead(DeviceBuffer<int[]> buffer) {
    return tell(replyTo -> DeviceMessage.read(buffer, replyTo));
  }

  @Test
  void aWholeJobGoesThroughMessages() {
    Program program =
        ask(replyTo -> DeviceMessage.build(ProgramSource.of(Kernels.SOURCE), replyTo));
    DeviceBuffer<int[]> x = ask(replyTo -> DeviceMessage.allocate(ElementType.INT, 10, replyTo));
    execute(Command.launch(program.kernel("iota"), Kernels.over(10), x, 5, 10));
    TestProbe<StatusReply<int[]>> read = tellRead(x);
    Done released = ask(replyTo -> DeviceMessage.release(x, replyTo));

    assertThat(released).isEqualTo(Done.getInstance());
    assertThat(x.isOpen()).isFalse();
    assertThat(read.receiveMessage().getValue()).isEqualTo(counting(5, 10));
  }

  @Test
  void enqueueRepliesWithTheFutureBeforeTheCommandRuns() {
    CompletableFuture<Void> gate = gate();
    CompletableFuture<Event> fill = enqueue(Command.fill(ints(4), 1).after(gate));
    assertThat(fill).isNotDone();
    gate.complete(null);
    assertThat(fill.join().type()).isEqualTo(CommandType.FILL_BUFFER);
  }

  @Test
  void aMessageWithNobodyToReplyToCannotBeMade() {
    DeviceBuffer<int[]> x = ints(1);
    assertThatNullPointerException()
        .isThrownBy(() -> DeviceMessage.allocate(ElementType.INT, 1, null))
        .withMessage("replyTo");
    assertThatNullPointerException()
        .isThrownBy(() -> DeviceMessage.read(x, null))
        .withMessage("replyTo");
  }

  @Test
  void executeRepliesOnCompletion() {
    CompletableFuture<Void> gate = gate();
    TestProbe<StatusReply<Event>> reply =
        execute(Command.fill(ints(4), 1).withLabel("mine").after(gate));
    ask(DeviceMessage::stats);
    reply.expectNoMessage(Duration.ofMillis(10));
    gate.complete(null);
    assertThat(reply.receiveMessage().getValue().name()).isEqualTo("mine");
  }

  @Test
  void aFailedReplyHoldsTheExceptionItself() {
    DeviceBuffer<int[]> x = ints(4);
    Throwable first =
        errorOf(execute(Command.fill(x, 1).after(gate()).withDeadline(Duration.ofMillis(1))));
    assertThat(first).isInstanceOf(DeadlineException.class);
    assertThat(errorOf(tellRead(x))).isInstanceOf(SpoiledException.class).cause().isSameAs(first);
    x.close();
    assertThat(errorOf(tellRead(x))).isInstanceOf(ClosedException.class);
  }

  @Test
  void aFailedBuildRepliesWithTheLog() {
    TestProbe<StatusReply<Program>> reply =
        tell(
            replyTo ->
                DeviceMessage.build(
                    ProgramSource.of("kernel void k() { unheard_of = 1; }"), replyTo));
    assertThat(errorOf(reply))
        .isInstanceOf(BuildException.class)
        .hasMessageContaining("unheard_of");
  }

  @Test
  void aBadAllocationIsAnsweredAndCrashesNothing() {
    long restarts = device().stats().restarts();
    TestProbe<StatusReply<DeviceBuffer<byte[]>>> negative =
        tell(replyTo -> DeviceMessage.allocate(ElementType.BYTE, -3, replyTo));
    TestProbe<StatusReply<DeviceBuffer<byte[]>>> huge =
        tell(replyTo -> DeviceMessage.allocate(ElementType.BYTE, 1L << 50, replyTo));
    assertThat(errorOf(negative)).hasMessageContaining("-3");
    assertThat(errorOf(huge)).hasMessageContaining(Long.toString(1L << 50));
    assertThat(ask(DeviceMessage::stats).restarts()).isEqualTo(restarts);
  }

  @Test
  void releasingTwiceIsHarmless() {
    DeviceBuffer<int[]> x = ints(4);
    for (int i = 0; i < 2; i++) {
      assertThat(this.<Done>ask(replyTo -> DeviceMessage.release(x, replyTo)))
          .isEqualTo(Done.getInstance());
    }
  }

  @Test
  void cancelDropsAnExecutedCommandThatWaits() {
    DeviceBuffer<int[]> x = ints(4);
    Command fill = Command.fill(x, 1).after(gate());
    TestProbe<StatusReply<Event>> reply = execute(fill);
    assertThat(cancel(fill)).isTrue();
    assertThat(errorOf(reply))
        .isInstanceOfAny(CancelledException.class, CancellationException.class);
    assertThat(errorOf(tellRead(x))).hasCauseInstanceOf(CancelledException.class);
  }

  @Test
  void cancelDropsThatVeryCommandAndNoLookAlike() {
    CompletableFuture<Void> gate = gate();
    Command fill = Command.fill(ints(4), 1);
    Command first = fill.after(gate);
    CompletableFuture<Event> dropped = enqueue(first);
    CompletableFuture<Event> kept = enqueue(fill.after(gate));
    assertThat(cancel(first)).isTrue();
    gate.complete(null);
    assertThat(kept.join().bytes()).isEqualTo(16);
    assertThat(dropped).isCompletedExceptionally();
  }

  @Test
  void cancelIsTooLateForACommandThatHasEndedOrWasNeverSent() {
    Command fill = Command.fill(ints(4), 1);
    assertThat(cancel(fill)).isFalse();
    enqueue(fill).join();
    assertThat(cancel(fill)).isFalse();
  }

  @Test
  void statsCountWhatHasHappened() {
    DeviceStats before = ask(DeviceMessage::stats);
    DeviceBuffer<int[]> x = ints(100);
    submit(Command.write(x, new int[100]));
    read(x.slice(0, 10));
    execute(Command.fill(x, 1).after(gate()));
    DeviceStats after = ask(DeviceMessage::stats);

    assertThat(after.pendingCommands()).isEqualTo(1);
    assertThat(after.liveBuffers()).isEqualTo(1);
    assertThat(after.openBytes()).isEqualTo(400);
    assertThat(after.completed() - before.completed()).isEqualTo(2);
    assertThat(after.bytesWritten() - before.bytesWritten()).isEqualTo(400);
    assertThat(after.bytesRead() - before.bytesRead()).isEqualTo(40);
  }

  @Test
  void tellSubmitAndCloseShareOneOrder() {
    ActorRef<StatusReply<Event>> nobody = testKit.system().ignoreRef();
    for (int round = 0; round < 20; round++) {
      DeviceBuffer<int[]> x = ints(1);
      int expected = 0;
      for (int i = 0; i < 10; i++) {
        device().actor().tell(DeviceMessage.execute(kernels().affine(x, 3, i), nobody));
        submit(kernels().affine(x, 5, round));
        expected = (expected * 3 + i) * 5 + round;
      }
      TestProbe<StatusReply<int[]>> read = tellRead(x);
      x.close();
      assertThat(read.receiveMessage().getValue()).containsExactly(expected);
    }
  }

  @Test
  void aToldReleaseComesBeforeALaterSubmit() {
    DeviceBuffer<int[]> x = ints(1);
    device().actor().tell(DeviceMessage.release(x, testKit.system().ignoreRef()));
    Checks.failure(device().read(x), ClosedException.class);
  }

  @Test
  void theFirstMessagesToANewDeviceKeepTheirPlace() {
    Device device = ownDevice("");
    DeviceBuffer<int[]> x = ints(device, 1);
    device.actor().tell(DeviceMessage.execute(Command.fill(x, 1), testKit.system().ignoreRef()));
    assertThat(device.read(x).join()).containsExactly(1);
  }

  @Test
  void aToldCommandIsRefusedPastTheLimit() {
    Device device = ownDevice("limits.pending-commands = 1");
    TestProbe<StatusReply<Event>> probe = testKit.createTestProbe();
    device.submit(Command.marker().after(gate()));
    device.actor().tell(DeviceMessage.execute(Command.marker(), probe.ref()));
    assertThat(errorOf(probe)).isInstanceOf(OverloadedException.class);
  }

  @Test
  void aCommandToldToAClosedDeviceStillGetsItsOutcome() {
    Opened opened = openOwn("");
    ActorRef<DeviceMessage> actor = opened.device().actor();
    TestProbe<StatusReply<Event>> probe = testKit.createTestProbe();
    opened.device().submit(Command.marker()).join();
    opened.closer().run();
    actor.tell(DeviceMessage.execute(Command.marker(), probe.ref()));
    assertThat(errorOf(probe)).isInstanceOf(ClosedException.class);
  }
}
