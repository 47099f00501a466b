package io.clactor.command;

import io.clactor.internal.command.Commands;
import io.clactor.kernel.Arg;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.DeviceImage;
import io.clactor.memory.HostData;
import io.clactor.memory.Memory;
import io.clactor.memory.Rect;
import java.time.Duration;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * A unit of work for a device. It is immutable, can be submitted many times, and is not for users
 * to implement. A factory throws {@link IllegalArgumentException} for a malformed command; whatever
 * fails later fails the future.
 */
public interface Command {
  /** Copies a whole array into a buffer of the same size. */
  static <A> Command write(DeviceBuffer<A> buffer, A array) {
    return copy(HostData.of(array), buffer);
  }

  /** Copies a buffer into a whole array of the same size. */
  static <A> Command read(DeviceBuffer<A> buffer, A array) {
    return copy(buffer, HostData.of(array));
  }

  /**
   * Copies between any two memories of the same size: buffers, images, pinned buffers, arrays, byte
   * buffers and files. They may overlap, as in {@link System#arraycopy}, and may lie on two
   * devices, where the copy is ordered on both. If both have elements, their Java array types must
   * agree.
   */
  static Command copy(Memory from, Memory to) {
    return Commands.copy(from, to);
  }

  /** Copies a box of bytes to a box of the same shape. For an image, copy its region. */
  static Command copy(Memory from, Rect fromRect, Memory to, Rect toRect) {
    return Commands.copy(from, fromRect, to, toRect);
  }

  /**
   * Sets every element to {@code value}: a boxed number, or an array that holds one vector or
   * struct.
   */
  static Command fill(DeviceBuffer<?> buffer, Object value) {
    return Commands.fill(buffer, value);
  }

  /**
   * Sets every pixel to {@code pixel}: a primitive array with one pixel's bytes, as the image
   * stores them.
   */
  static Command fill(DeviceImage image, Object pixel) {
    return Commands.fill(image, pixel);
  }

  /**
   * Runs a kernel. The arguments are checked against its signature, and a number is converted only
   * if it keeps its value. See {@link Arg} for what they can be.
   */
  static Command launch(Kernel kernel, NDRange range, @Nullable Object... args) {
    return Commands.launch(kernel, range, args);
  }

  /**
   * Runs Java code in dependency order.
   *
   * @param uses each a {@link Memory} that the code reads and writes, or an {@link Arg#in} or
   *     {@link Arg#out}
   */
  static Command host(HostTask task, Object... uses) {
    return Commands.host(task, uses);
  }

  /**
   * Lends native handles to another OpenCL library, in dependency order. Local devices only.
   *
   * @param uses each a buffer that the work reads and writes, or an {@link Arg#in} or {@link
   *     Arg#out}
   */
  static Command lend(NativeTask task, Object... uses) {
    return Commands.lend(task, uses);
  }

  /** Succeeds when every earlier command has its outcome, good or bad: "all done so far". */
  static Command marker() {
    return Commands.marker(false);
  }

  /**
   * Succeeds when {@code stage} does, as with {@link #after}: OpenCL's user event, which later
   * markers wait for.
   */
  static Command user(CompletionStage<?> stage) {
    return Commands.user().after(stage);
  }

  /**
   * Gives a buffer or image its device memory now, so that its first real use does not pay for
   * that.
   */
  static Command migrate(Memory memory) {
    return Commands.migrate(memory);
  }

  /** A marker that every later command waits for. */
  static Command barrier() {
    return Commands.marker(true);
  }

  /** Lets later commands read these bytes as they are, although a failed command spoiled them. */
  static Command clearMark(Memory memory) {
    return Commands.clearMark(memory);
  }

  /**
   * This command, held until {@code stage} completes. It fails if the stage does, or if the stage
   * is not a command's future and takes longer than {@code clactor.queue.after-timeout}. A
   * command's future stands for that command's outcome, even if you have completed it yourself.
   */
  Command after(CompletionStage<?> stage);

  /**
   * This command, held until {@code stage} completes, for at most {@code timeout} from submission.
   */
  Command after(CompletionStage<?> stage, Duration timeout);

  /** This command, failing unless it starts within this time of its submission. */
  Command withDeadline(Duration startWithin);

  /** This command at another priority than its scope's. */
  Command withPriority(Priority priority);

  /**
   * This command on the account of a tenant, whose weight and quotas are under {@code
   * clactor.tenants}.
   */
  Command withTenant(String tenant);

  /** This command under a name of your own, for errors and traces. */
  Command withLabel(String label);

  /** What the command does. */
  CommandType type();
}
