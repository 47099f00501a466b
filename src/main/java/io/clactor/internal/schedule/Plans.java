package io.clactor.internal.schedule;

import io.clactor.internal.command.Side;
import io.clactor.internal.command.Work;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.Operation;
import io.clactor.internal.memory.Allocation;
import io.clactor.internal.memory.HostRange;
import io.clactor.internal.memory.Layout;
import io.clactor.internal.memory.View;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The steps of each sort of job. */
final class Plans {
  private static final int HOST_PART = 1 << 20;

  private Plans() {}

  /** Starts a job whose memory is bound and zeroed, which is all that a migration needs. */
  static void begin(Job job) {
    Work work = job.order.work();
    if (work instanceof Work.Copy copy) {
      if (isFile(copy.from()) || isFile(copy.to())) {
        job.copying(true, () -> checkFiles(copy), () -> copy(job, copy));
      } else {
        copy(job, copy);
      }
    } else if (work instanceof Work.Launch launch) {
      launchOnCopies(job, launch);
    } else if (work instanceof Work.Host host) {
      HostLoan.run(
          job,
          host.uses().stream().filter(use -> use.side().isOnDevice()).toList(),
          (buffers, then) -> job.calling(() -> host.task().run(buffers), then));
    } else if (work instanceof Work.Mapped mapped) {
      HostLoan.run(
          job,
          List.of(mapped.use()),
          (buffers, then) ->
              job.awaiting(mapped.borrower().apply(buffers.get(0), job.event()), then));
    } else if (work instanceof Work.Lend lend) {
      NativeLoan.run(job, lend);
    }
  }

  private static boolean isFile(Side side) {
    return !side.isOnDevice() && side.store().blocks();
  }

  /** Finds a missing or short file before anything is touched. */
  private static void checkFiles(Work.Copy copy) throws IOException {
    if (isFile(copy.from())) {
      copy.from().store().check(copy.from().layout().end(), false);
    }
    if (isFile(copy.to())) {
      copy.to().store().check(copy.to().layout().end(), true);
    }
  }

  private static void copy(Job job, Work.Copy copy) {
    if (copy.from().isOnDevice() && copy.to().isOnDevice()) {
      copyOnDevice(job, copy);
    } else if (!copy.from().isOnDevice() && !copy.to().isOnDevice()) {
      job.copying(true, () -> copyOnHost(copy), () -> {});
    } else if (Steps.isDirect(copy)) {
      transferPinned(job, copy);
    } else {
      Transfer.startWhole(
          job, Steps.deviceSide(copy), Steps.hostSide(copy), copy.to().isOnDevice());
    }
  }

  private static void transferPinned(Job job, Work.Copy copy) {
    Boxes.Place place = Boxes.Place.of(Steps.deviceSide(copy));
    Side host = Steps.hostSide(copy);
    List<Operation> parts = new ArrayList<>();
    for (long position = 0; position < copy.bytes(); ) {
      Layout part = place.part(position, Steps.PINNED_PART);
      parts.add(
          Boxes.transfer(
              place,
              part,
              copy.to().isOnDevice(),
              host.allocation().pinned(),
              (int) (host.layout().offset() + position)));
      position += part.bytes();
    }
    job.onDevice(parts, 3, Steps.PINNED_PART, () -> {});
  }

  private static void copyOnDevice(Job job, Work.Copy copy) {
    Boxes.Place from = Boxes.Place.of(copy.from());
    Boxes.Place to = Boxes.Place.of(copy.to());
    List<Operation> operations = new ArrayList<>();
    if (Steps.needsScratch(copy)) {
      Boxes.Place between =
          new Boxes.Place(job.scratch(copy.bytes()), Layout.linear(0, copy.bytes()), false);
      operations.addAll(Boxes.copy(from, between));
      operations.addAll(Boxes.copy(between, to));
    } else {
      operations.addAll(Boxes.copy(from, to));
    }
    job.onDevice(operations, 1, copy.bytes() / operations.size(), () -> {});
  }

  /**
   * Reads all before it writes anything where the sides may be the same memory, so that they may
   * overlap.
   */
  private static void copyOnHost(Work.Copy copy) throws IOException {
    Object from = resourceOf(copy.from());
    boolean mayOverlap =
        from == HostRange.Space.HIDDEN
            || Objects.equals(from, resourceOf(copy.to()))
            || copy.from().isPinned() != copy.to().isPinned();
    List<ByteBuffer> parts = new ArrayList<>();
    long written = 0;
    for (long position = 0; position < copy.bytes(); ) {
      ByteBuffer part =
          ByteBuffer.allocate((int) Math.min(HOST_PART, copy.bytes() - position))
              .order(ByteOrder.nativeOrder());
      copy.from().store().transfer(copy.from().layout(), position, part, 0, part.capacity(), false);
      parts.add(part);
      position += part.capacity();
      if (!mayOverlap || position == copy.bytes()) {
        for (ByteBuffer held : parts) {
          copy.to().store().transfer(copy.to().layout(), written, held, 0, held.capacity(), true);
          written += held.capacity();
        }
        parts.clear();
      }
    }
  }

  private static @Nullable Object resourceOf(Side side) {
    return side.memory() instanceof HostRange range ? range.identity() : side.allocation();
  }

  /**
   * A launch that gets copies of the slices that no sub-buffer can stand for. Equal slices share
   * one.
   */
  private static void launchOnCopies(Job job, Work.Launch launch) {
    record Slice(Allocation allocation, long offset, long bytes) {}
    Map<Slice, Driver.Block> copies = new LinkedHashMap<>();
    Set<Slice> written = new LinkedHashSet<>();
    @Nullable Object[] args = launch.args().clone();
    boolean[] bounced = launch.bounced();
    for (int i = 0; i < args.length; i++) {
      if (args[i] instanceof View view
          && ((bounced != null && bounced[i]) || Steps.lacksSubBuffer(job.task, i, view))) {
        copies.computeIfAbsent(
            new Slice(view.allocation(), view.offset(), view.byteSize()),
            slice -> job.scratch(slice.bytes));
      }
    }
    for (int i = 0; i < args.length; i++) {
      if (args[i] instanceof View view) {
        Slice slice = new Slice(view.allocation(), view.offset(), view.byteSize());
        args[i] = copies.containsKey(slice) ? copies.get(slice) : Steps.blockOf(job.task, i, view);
        if (copies.containsKey(slice) && launch.written()[i]) {
          written.add(slice);
        }
      }
    }
    List<Operation> operations = new ArrayList<>();
    copies.forEach(
        (slice, copy) ->
            operations.add(
                new Operation.Copy(slice.allocation.bound(), slice.offset, copy, 0, slice.bytes)));
    operations.add(
        new Operation.Launch(
            Objects.requireNonNull(job.task.kernel).entry, launch.range(), args, launch.written()));
    written.forEach(
        slice ->
            operations.add(
                new Operation.Copy(
                    Objects.requireNonNull(copies.get(slice)),
                    0,
                    slice.allocation.bound(),
                    slice.offset,
                    slice.bytes)));
    job.onDevice(operations, 1, 0, () -> {});
  }
}
