package io.clactor.internal.command;

import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.command.HostTask;
import io.clactor.command.NativeTask;
import io.clactor.internal.driver.Operation;
import io.clactor.internal.memory.Allocation;
import io.clactor.internal.memory.View;
import io.clactor.internal.program.KernelRef;
import io.clactor.kernel.NDRange;
import io.clactor.kernel.Parameter;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** What a command does, apart from its terms. */
@SuppressWarnings("ArrayRecordComponent") // Work is never compared, and nothing changes its arrays.
public sealed interface Work {
  CommandType type();

  /** The bytes that it uses. An array, since the actor goes through it often. */
  Access[] accesses();

  /** The bytes that it copies or fills. */
  default long bytes() {
    return 0;
  }

  /**
   * Memory that Java code or another library uses, with {@link Access#READS} and {@link
   * Access#WRITES}.
   */
  record Use(Side side, int mode) {}

  /**
   * A launch.
   *
   * @param args as {@link Operation.Launch} has them, but with a {@link View} for each block
   * @param bounced for each argument, whether the kernel gets a copy because no sub-buffer can
   *     stand for it; or null if none does
   * @param shape a hash of what is likely to change its duration
   */
  record Launch(
      KernelRef kernel,
      NDRange range,
      long items,
      @Nullable Object[] args,
      boolean[] written,
      boolean @Nullable [] bounced,
      int shape,
      Access[] accesses)
      implements Work {
    @Override
    public CommandType type() {
      return items == 1 ? CommandType.TASK : CommandType.NDRANGE_KERNEL;
    }

    /** Whether the kernel cannot be given the whole block of this view. */
    public static boolean needsSubBuffer(View view, Parameter parameter) {
      return view.offset() != 0
          || (parameter.kind() == Parameter.Kind.CONSTANT
              && view.byteSize() != view.allocation().bytes());
    }
  }

  record Copy(CommandType type, Side from, Side to, Access[] accesses) implements Work {
    @Override
    public long bytes() {
      return to.layout().bytes();
    }

    /** Whether its sides belong to two devices. */
    public boolean crossesDevices() {
      return from.heap() != null && to.heap() != null && from.heap() != to.heap();
    }
  }

  record Fill(View to, byte[] pattern, Access[] accesses) implements Work {
    @Override
    public CommandType type() {
      return CommandType.FILL_BUFFER;
    }

    @Override
    public long bytes() {
      return to.byteSize();
    }
  }

  record Host(HostTask task, List<Use> uses, Access[] accesses) implements Work {
    @Override
    public CommandType type() {
      return CommandType.NATIVE_KERNEL;
    }
  }

  record Lend(NativeTask task, Access[] accesses) implements Work {
    @Override
    public CommandType type() {
      return CommandType.NATIVE_KERNEL;
    }
  }

  /**
   * A mapping. {@code borrower} gets the bytes and their event on the actor, and returns the stage
   * that ends the loan.
   */
  record Mapped(
      Use use, BiFunction<ByteBuffer, Event, CompletionStage<?>> borrower, Access[] accesses)
      implements Work {
    @Override
    public CommandType type() {
      return use.side.isImage() ? CommandType.MAP_IMAGE : CommandType.MAP_BUFFER;
    }
  }

  /** Waits for all earlier commands. */
  record Marker(CommandType type) implements Work {
    @Override
    public Access[] accesses() {
      return new Access[0];
    }
  }

  /** Counts as overwriting its bytes, and leaves them as they are. */
  record Nothing(CommandType type, Access[] accesses) implements Work {}

  /** The scheduler's own fill of a new buffer. */
  record Zero(Allocation allocation) implements Work {
    @Override
    public CommandType type() {
      return CommandType.FILL_BUFFER;
    }

    @Override
    public Access[] accesses() {
      return new Access[] {new Access(allocation, allocation::bytes, 0, bytes(), Access.WRITES)};
    }

    @Override
    public long bytes() {
      return allocation.bytes();
    }
  }

  /** Binds and zeroes memory, as the first use by any command does, and no more. */
  record Migrate(Access[] accesses) implements Work {
    @Override
    public CommandType type() {
      return CommandType.MIGRATE_MEM_OBJECTS;
    }
  }
}
