package io.clactor.internal.schedule;

import io.clactor.internal.command.Side;
import io.clactor.internal.command.Work;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.Operation;
import io.clactor.internal.memory.BufferView;
import io.clactor.internal.memory.DeviceBlock;
import io.clactor.internal.memory.Layout;
import io.clactor.internal.memory.Staging;
import io.clactor.internal.memory.View;
import io.clactor.internal.program.TimedKernel;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Decides which work is a single operation, makes that operation, and guesses its cost. Only the
 * actor calls it.
 */
final class Steps {
  /**
   * The largest pinned transfer that goes whole. A larger one yields between parts of this size.
   */
  static final int PINNED_PART = 32 << 20;

  private static final long OVERHEAD_NANOS = 5_000;

  /**
   * Overlap can make a kernel look cheap. Unless it is known to be brief, it counts as this at
   * least.
   */
  private static final long LEAST_DOUBTFUL_NANOS = 250_000;

  private static final byte[] ZERO_BYTE = new byte[1];
  private static final byte[] ZERO_WORDS = new byte[16];

  private final Connection connection;
  private final long bytesPerNano;

  Steps(Connection connection) {
    this.connection = connection;
    this.bytesPerNano = connection.driver.traits().usesHostCores() ? 4 : 32;
  }

  static Task.Kind kindOf(Work work) {
    if (work instanceof Work.Launch launch) {
      return launch.items() == 0
          ? Task.Kind.NOTHING
          : launch.bounced() == null ? Task.Kind.STEP : Task.Kind.JOB;
    } else if (work instanceof Work.Copy copy) {
      return copy.bytes() == 0 ? Task.Kind.NOTHING : isStep(copy) ? Task.Kind.STEP : Task.Kind.JOB;
    } else if (work instanceof Work.Fill fill) {
      return fill.bytes() == 0 ? Task.Kind.NOTHING : Task.Kind.STEP;
    }
    return work instanceof Work.Marker || work instanceof Work.Nothing
        ? Task.Kind.NOTHING
        : Task.Kind.JOB;
  }

  private static boolean isStep(Work.Copy copy) {
    if (copy.from().isOnDevice() == copy.to().isOnDevice()) {
      return copy.from().isOnDevice()
          && !needsScratch(copy)
          && Boxes.isWhole(copy.from())
          && Boxes.isWhole(copy.to());
    } else if (isDirect(copy)) {
      return copy.bytes() <= PINNED_PART;
    }
    return copy.bytes() <= Staging.SMALL
        && Boxes.isWhole(deviceSide(copy))
        && !hostSide(copy).store().blocks();
  }

  /**
   * Whether a copy within the device is one that OpenCL refuses: overlapping, or between boxes of
   * one block.
   */
  static boolean needsScratch(Work.Copy copy) {
    Layout from = copy.from().layout();
    Layout to = copy.to().layout();
    return copy.from().allocation() == copy.to().allocation()
        && (!copy.from().isLinear() || !copy.to().isLinear() || from.overlaps(to));
  }

  /** Whether a transfer needs no staging, because the device can reach the host's side. */
  static boolean isDirect(Work.Copy transfer) {
    return hostSide(transfer).isPinned()
        && hostSide(transfer).isLinear()
        && Boxes.isWhole(deviceSide(transfer));
  }

  static Side deviceSide(Work.Copy transfer) {
    return transfer.to().isOnDevice() ? transfer.to() : transfer.from();
  }

  static Side hostSide(Work.Copy transfer) {
    return transfer.to().isOnDevice() ? transfer.from() : transfer.to();
  }

  /** The launch that a task with a kernel runs. */
  static Work.Launch launchOf(Task task) {
    return (Work.Launch) task.order.work();
  }

  /** Whether a step travels through a small piece of staging memory. */
  static boolean isStaged(Task task) {
    return task.step == null
        && task.order.work() instanceof Work.Copy copy
        && copy.from().isOnDevice() != copy.to().isOnDevice()
        && !isDirect(copy);
  }

  /** Finds a launch's kernel on this device, and says whether it is there yet. */
  boolean findKernel(Task task) {
    if (task.kernel == null && task.order.work() instanceof Work.Launch launch) {
      task.kernel = connection.programs.find(launch.kernel());
      return task.kernel != null;
    }
    return true;
  }

  long estimate(Task task) {
    if (task.kernel != null) {
      long nanos = task.kernel.estimate(launchOf(task).items());
      return isBrief(task) ? Math.max(1, nanos) : Math.max(LEAST_DOUBTFUL_NANOS, nanos);
    }
    return OVERHEAD_NANOS
        + (task.step != null ? task.step.bytes() : task.order.work().bytes()) / bytesPerNano;
  }

  /** Whether a step is sure to end so soon that it may share an event with others. */
  boolean isBrief(Task task) {
    if (task.order.work() instanceof Work.Launch launch) {
      TimedKernel kernel =
          task.kernel != null ? task.kernel : connection.programs.own(launch.kernel());
      return kernel != null && kernel.isBrief(launch.items(), launch.shape());
    }
    return estimate(task) < TimedKernel.BRIEF_NANOS;
  }

  /** Whether the kernel gets a sub-buffer for an argument, if it gets the bytes in place. */
  private static boolean takesSubBuffer(Task task, int index, View view) {
    return view instanceof BufferView
        && (Work.Launch.needsSubBuffer(view, launchOf(task).kernel().parameters().get(index))
            || (task.slicesAtZero && view.byteSize() < view.allocation().bytes()));
  }

  /** Whether an argument needs a sub-buffer of a block that has too many. */
  static boolean lacksSubBuffer(Task task, int index, View view) {
    return takesSubBuffer(task, index, view)
        && !Objects.requireNonNull(view.allocation().block)
            .hasRoomFor(view.offset(), view.byteSize());
  }

  /** The block that stands for an argument in place. */
  static Driver.Block blockOf(Task task, int index, View view) {
    DeviceBlock block = Objects.requireNonNull(view.allocation().block);
    return takesSubBuffer(task, index, view)
        ? block.subBuffer(view.offset(), view.byteSize())
        : block.block;
  }

  /** A step's operation. For a staged write, this copies the bytes. */
  Operation operationOf(Task task) {
    Work work = task.order.work();
    if (task.step != null) {
      return task.step.operation();
    } else if (work instanceof Work.Launch launch) {
      @Nullable Object[] args = launch.args().clone();
      for (int i = 0; i < args.length; i++) {
        if (args[i] instanceof View view) {
          args[i] = blockOf(task, i, view);
        }
      }
      return new Operation.Launch(
          Objects.requireNonNull(task.kernel).entry, launch.range(), args, launch.written());
    } else if (work instanceof Work.Fill fill) {
      return new Operation.Fill(
          fill.to().allocation().bound(), fill.to().offset(), fill.bytes(), fill.pattern());
    } else if (work instanceof Work.Zero zero) {
      Driver.Block block = zero.allocation().bound();
      return zero.allocation().shape() != null
          ? new Operation.ClearImage(block)
          : new Operation.Fill(
              block,
              0,
              zero.bytes(),
              zero.bytes() % ZERO_WORDS.length == 0 ? ZERO_WORDS : ZERO_BYTE);
    }
    Work.Copy copy = (Work.Copy) work;
    if (copy.from().isOnDevice() && copy.to().isOnDevice()) {
      return Boxes.copy(Boxes.Place.of(copy.from()), Boxes.Place.of(copy.to())).get(0);
    }
    Boxes.Place place = Boxes.Place.of(deviceSide(copy));
    Layout all = place.part(0, Long.MAX_VALUE);
    boolean toDevice = copy.to().isOnDevice();
    if (isDirect(copy)) {
      return Boxes.transfer(
          place,
          all,
          toDevice,
          hostSide(copy).allocation().pinned(),
          (int) hostSide(copy).layout().offset());
    }
    Staging.Piece piece = task.piece != null ? task.piece : connection.staging.take(true);
    task.piece = piece;
    if (toDevice) {
      copyPiece(copy, piece, false);
    }
    return Boxes.transfer(place, all, toDevice, piece.slab(), piece.offset());
  }

  /**
   * Ends a step's use of staging memory, and hands over what a read that {@code succeeded} brought.
   */
  void unstage(Task task, boolean succeeded) {
    Staging.Piece piece = task.piece;
    if (piece != null) {
      Work.Copy copy = (Work.Copy) task.order.work();
      if (succeeded && copy.from().isOnDevice() && !task.hasEnded()) {
        copyPiece(copy, piece, true);
      }
      task.piece = null;
      connection.staging.give(piece);
    }
  }

  private static void copyPiece(Work.Copy copy, Staging.Piece piece, boolean toHost) {
    Side host = hostSide(copy);
    try {
      host.store()
          .transfer(
              host.layout(), 0, piece.slab().bytes(), piece.offset(), (int) copy.bytes(), toHost);
    } catch (IOException e) {
      throw new AssertionError("only files do I/O, and they are never steps", e);
    }
  }
}
