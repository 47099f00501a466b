package io.clactor.internal.runtime;

import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.command.ExecutionStatus;
import io.clactor.error.CancelledException;
import io.clactor.error.ClactorException;
import io.clactor.internal.command.Commands;
import io.clactor.internal.command.Order;
import io.clactor.internal.command.Side;
import io.clactor.internal.command.Work;
import io.clactor.internal.memory.HostRange;
import io.clactor.internal.memory.HostStore;
import io.clactor.internal.memory.Layout;
import io.clactor.internal.memory.Staging;
import io.clactor.internal.schedule.Batch;
import io.clactor.internal.schedule.EventRecord;
import io.clactor.internal.schedule.Outcome;
import io.clactor.internal.schedule.Station;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A copy between two devices. It is a batch of reads on one and a batch of writes on the other,
 * which pass pieces through two arrays in turn. Each batch takes its place in its own device's
 * order.
 */
final class CrossCopy extends Outcome<Event> {
  private static final int PIECE = 4 << 20;

  /** One device waits for the other's piece with no time limit, as for any command. */
  private static final Duration FOREVER = Duration.ofDays(36_500);

  /** Makes all devices order such copies alike, so that two of them never wait for each other. */
  private static final Object ORDER = new Object();

  private final Batch reads;
  private final Batch writes;

  private CrossCopy(Station station, Batch reads, Batch writes) {
    super(station);
    this.reads = reads;
    this.writes = writes;
  }

  static @Nullable CompletableFuture<Event> submit(
      AbstractSubmitter caller, Order order, Work.Copy copy, boolean optional) {
    AbstractSubmitter source = submitterOf(copy.from(), caller);
    AbstractSubmitter target = submitterOf(copy.to(), caller);
    if (source == null || target == null || (source != caller && target != caller)) {
      ClactorException refusal =
          new ClactorException(
              "a copy between two devices goes to one of them, and both must belong to the same open Clactor: "
                  + copy.from().memory()
                  + " to "
                  + copy.to().memory());
      if (target != null) {
        // A write that fails in its turn spoils the bytes that the copy should have written.
        Side nothing = Side.of(HostRange.ofPrivate(new LazyBytes(), copy.bytes()));
        target.submit(
            order
                .withoutWaits()
                .withWork(Commands.copy(nothing, copy.to(), copy.type()))
                .after(CompletableFuture.failedFuture(refusal)));
      }
      return CompletableFuture.failedFuture(refusal);
    }
    long bytes = copy.bytes();
    List<Order> readOrders = new ArrayList<>();
    List<Order> writeOrders = new ArrayList<>();
    List<CompletableFuture<Event>> read = new ArrayList<>();
    List<CompletableFuture<Event>> written = new ArrayList<>();
    List<HostStore> stores = List.of(new LazyBytes(), new LazyBytes());
    long position = 0;
    do {
      int piece = read.size();
      Side from = part(copy.from(), position, PIECE);
      Side to = part(copy.to(), position, from.layout().bytes());
      from = part(copy.from(), position, to.layout().bytes());
      long length = Math.min(from.layout().bytes(), to.layout().bytes());
      to = part(copy.to(), position, length);
      Side between = Side.of(HostRange.ofPrivate(stores.get(piece % 2), length));
      read.add(new CompletableFuture<>());
      written.add(new CompletableFuture<>());
      Order terms = piece == 0 ? order : order.withoutWaits();
      Order readOrder = terms.withWork(Commands.copy(from, between, CommandType.READ_BUFFER));
      readOrders.add(piece < 2 ? readOrder : readOrder.after(written.get(piece - 2), FOREVER));
      writeOrders.add(
          order
              .withoutWaits()
              .withWork(Commands.copy(between, to, copy.type()))
              .after(read.get(piece), FOREVER));
      position += length;
    } while (position < bytes);
    // The second piece must not start before the first, which carries the gates and the deadline.
    if (readOrders.size() > 1) {
      readOrders.set(1, readOrders.get(1).after(read.get(0), FOREVER));
    }
    Batch reads = new Batch(source.home().station, readOrders, source, read);
    Batch writes = new Batch(target.home().station, writeOrders, target, written);
    CrossCopy result = new CrossCopy(caller.home().station, reads, writes);
    synchronized (ORDER) {
      if (optional && target.commands().refuses(writeOrders.size()) != null) {
        return null;
      } else if (!source.admit(reads, optional, reads.tasks())) {
        return null;
      }
      target.admit(writes, false, writes.tasks());
    }
    CompletableFuture.allOf(reads, writes).whenComplete((done, error) -> result.end(bytes));
    return result;
  }

  private static @Nullable AbstractSubmitter submitterOf(Side side, AbstractSubmitter caller) {
    return side.heap() == caller.home().station.heap
        ? caller
        : caller.home().sibling(Objects.requireNonNull(side.heap()));
  }

  private static Side part(Side side, long position, long most) {
    Layout layout = side.layout();
    if (layout.bytes() == 0) {
      return side;
    }
    return new Side(side.memory(), layout.part(position, most, side.isLinear()));
  }

  /**
   * Gives the result once both sides have ended. A write that failed for want of its read reports
   * the read's failure.
   */
  private void end(long bytes) {
    Throwable readError = reads.handle((events, error) -> error).join();
    Throwable writeError = writes.handle((events, error) -> error).join();
    if (writeError == null) {
      resolve(EventRecord.span(reads.join().get(0), writes.join(), bytes));
    } else if (readError instanceof CancellationException) {
      reject(new CancelledException("the command was cancelled"));
    } else {
      reject(
          readError == null || writeError.getClass() != ClactorException.class
              ? writeError
              : readError);
    }
  }

  @Override
  protected boolean withdraw(CancelledException reason) {
    return reads.cancel(false);
  }

  /** One piece's bytes, made by the first thread that needs them. */
  private static final class LazyBytes implements HostStore {
    private byte[] bytes = new byte[0];

    private synchronized byte[] atLeast(long size) {
      if (bytes.length < size) {
        bytes = Arrays.copyOf(bytes, size <= Staging.SMALL ? Staging.SMALL : PIECE);
      }
      return bytes;
    }

    @Override
    public synchronized void read(long position, ByteBuffer to, int index, int length) {
      to.put(index, atLeast(position + length), (int) position, length);
    }

    @Override
    public synchronized void write(long position, ByteBuffer from, int index, int length) {
      from.get(index, atLeast(position + length), (int) position, length);
    }
  }

  ExecutionStatus status() {
    if (isDone()) {
      return isCompletedExceptionally() ? ExecutionStatus.FAILED : ExecutionStatus.COMPLETE;
    }
    return reads.tasks()[0].hasStarted() ? ExecutionStatus.RUNNING : ExecutionStatus.WAITING;
  }
}
