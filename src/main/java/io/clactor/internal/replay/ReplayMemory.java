package io.clactor.internal.replay;

import io.clactor.internal.command.GraphWork;
import io.clactor.internal.command.Schedule;
import io.clactor.internal.command.Slot;
import io.clactor.internal.command.Work;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.Operation;
import io.clactor.internal.memory.View;
import io.clactor.internal.operation.Arguments;
import io.clactor.internal.operation.Copies;
import io.clactor.internal.program.Programs;
import io.clactor.internal.program.TimedKernel;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the last call of one graph on one device worked out, for the next to use again. */
final class ReplayMemory {
  /** Past this many, the steps that run one kernel share their native copies of it. */
  private static final int MOST_INSTANCES = 256;

  final Fuser fuser;

  /** For each step that launches, which native copy of the kernel keeps its arguments. */
  private final int[] instances;

  /** For each step, its last work and the operation that was made of it. */
  private final @Nullable Work[] works;

  private final @Nullable Operation[] operations;

  /** The last schedule that was cut down, in order and not, with the steps that each lacks. */
  private final @Nullable Schedule[] schedules = new Schedule[2];

  private final BitSet[] skipped = {new BitSet(), new BitSet()};

  ReplayMemory(GraphWork first, Programs programs) {
    Work[] steps = first.steps();
    this.fuser = new Fuser(steps.length, programs);
    this.instances = new int[steps.length];
    this.works = new Work[steps.length];
    this.operations = new Operation[steps.length];
    Map<String, Integer> seen = new HashMap<>();
    for (int i = 0; i < steps.length; i++) {
      Work.Launch launch = steps[i].launch();
      if (launch != null) {
        instances[i] = (seen.merge(launch.kernel().name(), 1, Integer::sum) - 1) % MOST_INSTANCES;
      }
    }
  }

  /** The order of the steps that are not in {@code without}. */
  Schedule schedule(GraphWork call, boolean inOrder, BitSet without) {
    if (!inOrder && without.isEmpty()) {
      return call.shape().schedule();
    }
    int kind = inOrder ? 1 : 0;
    Schedule known = schedules[kind];
    if (known == null || !skipped[kind].equals(without)) {
      known = (inOrder ? Schedule.inOrder(works.length) : call.shape().schedule()).without(without);
      schedules[kind] = known;
      skipped[kind] = without;
    }
    return known;
  }

  /** A step's launch on this call's blocks. It is the last call's, if that had the same ones. */
  Operation launch(int step, Work.Launch launch, TimedKernel kernel, GraphWork call) {
    Operation.Launch last =
        works[step] == launch && operations[step] instanceof Operation.Launch known ? known : null;
    @Nullable Object[] given = launch.args();
    @Nullable Object[] args = last == null ? given.clone() : last.args();
    for (int i = 0; i < given.length; i++) {
      Object block = given[i];
      if (block instanceof Slot slot) {
        block = call.blockOf(slot);
      } else if (block instanceof View view) {
        block = Arguments.PLAIN.blockOf(launch, i, view);
      }
      if (args[i] != block) {
        args = last == null ? args : args.clone();
        args[i] = block;
        last = null;
      }
    }
    if (last == null) {
      last =
          new Operation.Launch(
              kernel.entry, launch.range(), args, launch.written(), instances[step]);
      works[step] = launch;
      operations[step] = last;
    }
    return last;
  }

  /** The same for the zeroing of a buffer. */
  Operation zero(int step, Slot slot, GraphWork call) {
    Driver.Block block = Objects.requireNonNull(call.blockOf(slot));
    long bytes = call.bytesOf(slot);
    if (operations[step] instanceof Operation.Fill last
        && last.to() == block
        && last.bytes() == bytes) {
      return last;
    }
    Operation fill = Copies.zero(block, bytes);
    operations[step] = fill;
    return fill;
  }
}
