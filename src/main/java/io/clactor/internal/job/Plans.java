package io.clactor.internal.job;

import io.clactor.internal.command.Side;
import io.clactor.internal.command.Work;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.Operation;
import io.clactor.internal.memory.Allocation;
import io.clactor.internal.memory.HostRange;
import io.clactor.internal.memory.Layout;
import io.clactor.internal.memory.View;
import io.clactor.internal.operation.Arguments;
import io.clactor.internal.operation.Boxes;
import io.clactor.internal.program.TimedKernel;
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
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes the plan of each kind of job. */
public final class Plans implements Work.Visitor<Plan> {
  private static final int HOST_PART = 1 << 20;

  private final Supplier<@Nullable TimedKernel> kernel;
  private final boolean slicesAtZero;

  /** For a launch, {@code kernel} gives this device's kernel once the job has started. */
  public Plans(Supplier<@Nullable TimedKernel> kernel, boolean slicesAtZero) {
    this.kernel = kernel;
    this.slicesAtZero = slicesAtZero;
  }

  /** A job's memory is bound and zeroed before it starts, and a migration needs no more. */
  @Override
  public Plan other(Work migration) {
    return new Plan(Plan.Kind.ON_DEVICE, 0, job -> {});
  }

  @Override
  public Plan copy(Work.Copy copy) {
    Plan.Kind kind =
        copy.isTransfer()
            ? Plan.Kind.TRANSFER
            : copy.from().isOnDevice() ? Plan.Kind.ON_DEVICE : Plan.Kind.HOST_TASK;
    return new Plan(
        kind,
        0,
        job -> {
          if (isFile(copy.from()) || isFile(copy.to())) {
            job.copying(true, () -> checkFiles(copy), () -> begin(job, copy));
          } else {
            begin(job, copy);
          }
        });
  }

  @Override
  public Plan launch(Work.Launch launch) {
    return new Plan(Plan.Kind.ON_DEVICE, 0, job -> launchOnCopies(job, launch));
  }

  @Override
  public Plan host(Work.Host host) {
    List<Work.Use> lent = host.uses().stream().filter(use -> use.side().isOnDevice()).toList();
    return new Plan(
        Plan.Kind.HOST_TASK,
        HostLoan.bytesOf(lent),
        job ->
            HostLoan.run(
                job, lent, (buffers, then) -> job.calling(() -> host.task().run(buffers), then)));
  }

  @Override
  public Plan mapped(Work.Mapped mapped) {
    List<Work.Use> lent = List.of(mapped.use());
    return new Plan(
        Plan.Kind.MAPPING,
        HostLoan.bytesOf(lent),
        job ->
            HostLoan.run(
                job,
                lent,
                (buffers, then) ->
                    job.awaiting(mapped.borrower().apply(buffers.get(0), job.event()), then)));
  }

  @Override
  public Plan lend(Work.Lend lend) {
    return new Plan(Plan.Kind.HOST_TASK, 0, job -> NativeLoan.run(job, lend));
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

  private static void begin(Job job, Work.Copy copy) {
    if (copy.from().isOnDevice() && copy.to().isOnDevice()) {
      copyOnDevice(job, copy);
    } else if (!copy.from().isOnDevice() && !copy.to().isOnDevice()) {
      job.copying(true, () -> copyOnHost(copy), () -> {});
    } else if (!copy.isStaged()) {
      transferPinned(job, copy);
    } else {
      Transfer.startWhole(job, copy.deviceSide(), copy.hostSide(), copy.to().isOnDevice());
    }
  }

  private static void transferPinned(Job job, Work.Copy copy) {
    Boxes.Place place = Boxes.Place.of(copy.deviceSide());
    Side host = copy.hostSide();
    List<Operation> parts = new ArrayList<>();
    for (long position = 0; position < copy.bytes(); ) {
      Layout part = place.part(position, Work.Copy.PINNED_PART);
      parts.add(
          Boxes.transfer(
              place,
              part,
              copy.to().isOnDevice(),
              host.allocation().pinned(),
              (int) (host.layout().offset() + position)));
      position += part.bytes();
    }
    job.onDevice(parts, 3, Work.Copy.PINNED_PART, () -> {});
  }

  private static void copyOnDevice(Job job, Work.Copy copy) {
    Boxes.Place from = Boxes.Place.of(copy.from());
    Boxes.Place to = Boxes.Place.of(copy.to());
    List<Operation> operations = new ArrayList<>();
    if (copy.needsScratch()) {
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
  private void launchOnCopies(Job job, Work.Launch launch) {
    record Slice(Allocation allocation, long offset, long bytes) {}
    Map<Slice, Driver.Block> copies = new LinkedHashMap<>();
    Set<Slice> written = new LinkedHashSet<>();
    @Nullable Object[] args = launch.args().clone();
    Arguments arguments = Arguments.of(slicesAtZero);
    for (int i = 0; i < args.length; i++) {
      if (args[i] instanceof View view && arguments.needsCopy(launch, i, view)) {
        copies.computeIfAbsent(
            new Slice(view.allocation(), view.offset(), view.byteSize()),
            slice -> job.scratch(slice.bytes));
      }
    }
    for (int i = 0; i < args.length; i++) {
      if (args[i] instanceof View view) {
        Slice slice = new Slice(view.allocation(), view.offset(), view.byteSize());
        args[i] =
            copies.containsKey(slice) ? copies.get(slice) : arguments.blockOf(launch, i, view);
        if (copies.containsKey(slice) && launch.written()[i]) {
          written.add(slice);
        }
      }
    }
    List<Operation> copiesIn = new ArrayList<>();
    List<Operation> copiesBack = new ArrayList<>();
    copies.forEach(
        (slice, copy) -> {
          Driver.Block whole = slice.allocation.bound();
          copiesIn.add(new Operation.Copy(whole, slice.offset, copy, 0, slice.bytes));
          if (written.contains(slice)) {
            copiesBack.add(new Operation.Copy(copy, 0, whole, slice.offset, slice.bytes));
          }
        });
    TimedKernel found = Objects.requireNonNull(kernel.get());
    Operation run = new Operation.Launch(found.entry, launch.range(), args, launch.written());
    job.onDevice(
        copiesIn,
        1,
        0,
        () -> job.launch(run, launch, found, () -> job.onDevice(copiesBack, 1, 0, () -> {})));
  }
}
