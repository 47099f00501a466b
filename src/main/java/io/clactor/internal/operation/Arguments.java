package io.clactor.internal.operation;

import io.clactor.internal.command.Work;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.Operation;
import io.clactor.internal.memory.BufferView;
import io.clactor.internal.memory.DeviceBlock;
import io.clactor.internal.memory.View;
import io.clactor.internal.program.TimedKernel;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The native blocks that a kernel gets for its buffers. The two ways are constants, so that a
 * launch allocates nothing for the choice.
 */
public enum Arguments {
  /** A slice at offset 0 is passed as its whole buffer, where the kernel cannot tell. */
  PLAIN,

  /** Even a slice at offset 0 becomes a sub-buffer. */
  SLICES_AT_ZERO;

  public static Arguments of(boolean slicesAtZero) {
    return slicesAtZero ? SLICES_AT_ZERO : PLAIN;
  }

  /** Whether the kernel gets a sub-buffer for an argument, if it gets the bytes in place. */
  private boolean takesSubBuffer(Work.Launch launch, int index, View view) {
    return view instanceof BufferView
        && (Work.Launch.needsSubBuffer(view, launch.kernel().parameters().get(index))
            || (this == SLICES_AT_ZERO && view.byteSize() < view.allocation().bytes()));
  }

  /** Whether no sub-buffer can stand for an argument, so that the kernel must get a copy. */
  public boolean needsCopy(Work.Launch launch, int index, View view) {
    boolean[] bounced = launch.bounced();
    return (bounced != null && bounced[index])
        || (takesSubBuffer(launch, index, view)
            && !Objects.requireNonNull(view.allocation().block)
                .hasRoomFor(view.offset(), view.byteSize()));
  }

  public boolean needsAnyCopy(Work.Launch launch) {
    @Nullable Object[] args = launch.args();
    for (int i = 0; i < args.length; i++) {
      if (args[i] instanceof View view && needsCopy(launch, i, view)) {
        return true;
      }
    }
    return false;
  }

  /** The block that stands for an argument in place. */
  public Driver.Block blockOf(Work.Launch launch, int index, View view) {
    DeviceBlock block = Objects.requireNonNull(view.allocation().block);
    return takesSubBuffer(launch, index, view)
        ? block.subBuffer(view.offset(), view.byteSize())
        : block.block;
  }

  /** The launch, with every argument in place. */
  public Operation inPlace(Work.Launch launch, TimedKernel kernel) {
    @Nullable Object[] args = launch.args().clone();
    for (int i = 0; i < args.length; i++) {
      if (args[i] instanceof View view) {
        args[i] = blockOf(launch, i, view);
      }
    }
    return new Operation.Launch(kernel.entry, launch.range(), args, launch.written());
  }
}
