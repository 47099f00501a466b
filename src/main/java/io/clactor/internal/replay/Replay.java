package io.clactor.internal.replay;

import io.clactor.command.Priority;
import io.clactor.error.ClactorException;
import io.clactor.internal.action.Action;
import io.clactor.internal.command.CommandRecord;
import io.clactor.internal.command.GraphWork;
import io.clactor.internal.command.Schedule;
import io.clactor.internal.command.Work;
import io.clactor.internal.dispatch.PendingOperation;
import io.clactor.internal.driver.Operation;
import io.clactor.internal.fair.FairQueue;
import io.clactor.internal.fair.Share;
import io.clactor.internal.job.Plan;
import io.clactor.internal.memory.View;
import io.clactor.internal.operation.Arguments;
import io.clactor.internal.operation.Copies;
import io.clactor.internal.program.Programs;
import io.clactor.internal.program.TimedKernel;
import io.clactor.internal.task.EventRecord;
import io.clactor.internal.task.Failures;
import io.clactor.internal.task.Task;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Runs the steps of one graph call. Each goes to the dispatcher as soon as those that it waits for
 * have, so a call is pipelined as separate commands are, and other work can pass between its steps.
 */
public final class Replay {
  /** The task that the call is. */
  public interface Owner {
    Task task();

    Share share();

    long sequence();

    Priority priority();

    /** Whether the task still waits for this replay, which it may drop until it has started. */
    boolean isReplaying(Replay replay);

    /** Binds the memory that outlives the call. If this returns false, the replay is dropped. */
    boolean prepareCall();

    /** Starts the task. If this returns false, the task has failed instead. */
    boolean startCall();

    void callSucceeded(int lane, long now, long deviceNanos);

    void callFailed(ClactorException failure);
  }

  private final Replays replays;
  private final Owner owner;
  private final GraphWork call;
  private final ReplayMemory memory;
  private final Work[] works;

  /** The steps by their place in the schedule. A repeated step has one for each turn. */
  private @Nullable Step[] steps;

  private final BitSet skipped = new BitSet();
  private Schedule schedule;

  /** The steps that have not succeeded, and those of them that have started. */
  private int remaining;

  private int running;
  private boolean started;

  /** Whether a kernel, or a write to memory that outlives the call, has started. */
  private boolean touched;

  private @Nullable Step failedStep;
  private @Nullable Throwable failure;
  private long deviceNanos;

  public Replay(Replays replays, Owner owner, GraphWork call) {
    this.replays = replays;
    this.owner = owner;
    this.call = call;
    this.memory = replays.memoryOf(call);
    this.works =
        call.mayFuse() && !call.shape().fusesWithNext().isEmpty()
            ? call.steps().clone()
            : call.steps();
    this.steps = new Step[call.order() == null ? works.length : 0];
    this.schedule = call.shape().schedule();
  }

  /**
   * Queues the first steps. If a kernel must be built first, it queues none and returns that build.
   *
   * @throws ClactorException if a kernel is another on this device
   */
  public @Nullable CompletableFuture<?> begin() {
    CompletableFuture<?> build =
        works == call.steps() ? null : memory.fuser.fuse(call, works, skipped);
    for (int i = 0; i < works.length; i++) {
      if (works[i].form() == Work.Form.NOTHING || isEmptyZeroing(works[i])) {
        skipped.set(i);
      }
    }
    int[] order = call.order();
    if (order != null) {
      order = Arrays.stream(order).filter(i -> !skipped.get(i)).toArray();
      steps = new Step[order.length];
    }
    Programs programs = replays.actions.connection().programs;
    boolean brief = true;
    for (int place = 0; place < steps.length && build == null; place++) {
      int index = order == null ? place : order[place];
      if (!skipped.get(index)) {
        Work.Launch launch = works[index].launch();
        Step step = new Step(place, index, launch == null ? null : programs.find(launch.kernel()));
        build = launch != null && step.kernel == null ? programs.adopt(launch.kernel()) : null;
        brief &=
            step.pipelined
                && replays.actions.dispatcher().isBrief(launch, step.kernel, step.bytes());
        steps[place] = step;
        remaining++;
      }
    }
    if (build != null) {
      return build;
    }
    // Overlap gains nothing among brief steps, and a wait between two lanes costs as much as one.
    // Another process's scheduler finds the overlap by itself.
    boolean remote = replays.actions.connection().driver.hasScheduler();
    schedule =
        order != null
            ? Schedule.inOrder(order.length)
            : memory.schedule(call, call.inOrder() || brief || remote, skipped);
    if (remaining == 0 && owner.prepareCall() && owner.startCall()) {
      owner.callSucceeded(-1, System.nanoTime(), 0);
    }
    for (Step step : steps) {
      if (step != null) {
        step.unmet = step.unfinished = schedule.before(step.place).length;
        step.release();
      }
    }
    return null;
  }

  /** Moves the steps that wait to the call's priority, which has risen since it started. */
  public void hurry() {
    for (Step step : steps) {
      if (step != null && step.released) {
        step.hurry();
      }
    }
  }

  private boolean isEmptyZeroing(Work work) {
    return work instanceof Work.ZeroSlot zero && call.bytesOf(zero.slot()) == 0;
  }

  private Step step(int place) {
    return Objects.requireNonNull(steps[place]);
  }

  private void bindBlocks() {
    for (View block : call.blocks()) {
      if (block != null && block.byteSize() > 0 && block.allocation().block == null) {
        replays.actions.connection().blocks.bind(block.allocation());
      }
    }
  }

  /** A call that has failed has its outcome once none of its steps is running any more. */
  private void endIfOver(int lane, long now) {
    if (failure != null && failedStep != null && running == 0) {
      owner.callFailed(Failures.of(failedStep.command(), failure, touched));
    } else if (remaining == 0) {
      owner.callSucceeded(lane, now, deviceNanos);
    }
  }

  private final class Step extends Action {
    /** Its place in the schedule, and its index in the plan. */
    final int place;

    final int index;
    final @Nullable TimedKernel kernel;

    /** Its predecessors that the driver does not have yet, and those that have not ended. */
    int unmet;

    int unfinished;
    boolean pipelined;
    boolean released;
    boolean isRunning;
    long startedAt;

    Step(int place, int index, @Nullable TimedKernel kernel) {
      super(replays.actions, owner.share(), owner.sequence());
      this.place = place;
      this.index = index;
      this.kernel = kernel;
      this.pipelined = work().form() == Work.Form.OPERATION;
    }

    void release() {
      if (!released && (pipelined ? unmet : unfinished) == 0 && failure == null) {
        released = true;
        enqueue();
      }
    }

    @Override
    protected void enqueue() {
      if (pipelined) {
        actions.dispatcher().add(this);
      } else {
        enqueueJob(call.withViews(work()), false);
      }
    }

    @Override
    protected Work work() {
      return works[index];
    }

    @Override
    protected CommandRecord command() {
      return new CommandRecord(work());
    }

    @Override
    protected Task task() {
      return owner.task();
    }

    @Override
    protected long startedAt() {
      return startedAt;
    }

    @Override
    public Priority priority() {
      return owner.priority();
    }

    @Override
    protected boolean isStep() {
      return true;
    }

    @Override
    protected boolean isWithdrawn() {
      return failure != null || !owner.isReplaying(Replay.this);
    }

    @Override
    protected @Nullable TimedKernel kernel() {
      return kernel;
    }

    @Override
    protected long bytes() {
      return work() instanceof Work.ZeroSlot zero ? call.bytesOf(zero.slot()) : work().bytes();
    }

    @Override
    protected boolean hasKernelAndMemory() {
      try {
        if (!started) {
          if (!owner.prepareCall()) {
            return false;
          }
          bindBlocks();
        }
      } catch (ClactorException e) {
        refused(e);
        return false;
      }
      Work.Launch launch = launch();
      if (pipelined && launch != null && Arguments.PLAIN.needsAnyCopy(launch)) {
        FairQueue.leave(this);
        pipelined = released = false;
        release();
        return false;
      }
      return true;
    }

    @Override
    protected boolean start() {
      if (!started && !owner.startCall()) {
        return false;
      }
      started = true;
      startedAt = replays.listeners.isEmpty() ? 0 : System.nanoTime();
      return true;
    }

    @Override
    protected boolean startsJob(Plan job) {
      if (start()) {
        markRunning();
      }
      return isRunning;
    }

    private void markRunning() {
      isRunning = true;
      running++;
    }

    @Override
    protected void collectPredecessors(List<PendingOperation> into) {
      for (int earlier : schedule.before(place)) {
        if (step(earlier).isIssued()) {
          into.add(step(earlier));
        }
      }
    }

    @Override
    protected boolean hasFollower(boolean brief) {
      for (int later : schedule.after(place)) {
        if (step(later).pipelined && step(later).unmet == 1) {
          return true;
        }
      }
      return false;
    }

    @Override
    protected @Nullable PendingOperation follower() {
      for (int later : schedule.after(place)) {
        if (step(later).pipelined && step(later).isQueued()) {
          return step(later);
        }
      }
      return null;
    }

    @Override
    public Operation launch(Work.Launch launch) {
      return memory.launch(index, launch, Objects.requireNonNull(kernel), call);
    }

    @Override
    public Operation zeroSlot(Work.ZeroSlot zero) {
      return memory.zero(index, zero.slot(), call);
    }

    @Override
    public Operation zero(Work.Zero zero) {
      return Copies.zero(zero.allocation());
    }

    @Override
    protected void issued() {
      markRunning();
      touched |= isVisible();
      for (int later : schedule.after(place)) {
        step(later).unmet--;
        step(later).release();
      }
    }

    /** Whether it does more than prepare the call's own memory. */
    private boolean isVisible() {
      return work().bytesToDevice() == 0 && !(work() instanceof Work.ZeroSlot);
    }

    @Override
    protected void succeeded(int lane, long now, long nanos, EventRecord.@Nullable Times times) {
      running--;
      remaining--;
      touched |= isVisible();
      deviceNanos += nanos;
      if (!replays.listeners.isEmpty() && !(work() instanceof Work.ZeroSlot)) {
        startedAt = startedAt == 0 ? task().submittedAt() : startedAt;
        replays.listeners.completed(event(lane, now, nanos, times));
      }
      for (int later : schedule.after(place)) {
        step(later).unmet -= pipelined ? 0 : 1;
        step(later).unfinished--;
        step(later).release();
      }
      endIfOver(lane, now);
    }

    @Override
    protected void failed(Throwable error, boolean mayHaveRun) {
      running -= isRunning ? 1 : 0;
      touched |= mayHaveRun && isVisible();
      if (failure == null) {
        failure = error;
        failedStep = this;
      }
      endIfOver(-1, 0);
    }
  }
}
