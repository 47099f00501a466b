package io.clactor.internal.execute;

import io.clactor.command.Priority;
import io.clactor.error.CancelledException;
import io.clactor.error.ClactorException;
import io.clactor.internal.action.Action;
import io.clactor.internal.command.Access;
import io.clactor.internal.command.CommandRecord;
import io.clactor.internal.command.GraphWork;
import io.clactor.internal.command.Work;
import io.clactor.internal.dependency.Node;
import io.clactor.internal.dispatch.PendingOperation;
import io.clactor.internal.driver.Operation;
import io.clactor.internal.fair.FairQueue;
import io.clactor.internal.fair.Share;
import io.clactor.internal.job.Plan;
import io.clactor.internal.memory.Allocation;
import io.clactor.internal.operation.Arguments;
import io.clactor.internal.operation.Copies;
import io.clactor.internal.program.TimedKernel;
import io.clactor.internal.replay.Replay;
import io.clactor.internal.task.Borrowers;
import io.clactor.internal.task.EventRecord;
import io.clactor.internal.task.Failures;
import io.clactor.internal.task.Task;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What this stage knows of a released task. It is the task's one action, or it owns its replay. */
final class Execution extends Action implements Replay.Owner {
  private final TaskRunner runner;
  private final Node node;
  private @Nullable TimedKernel kernel;
  private @Nullable Replay replay;
  private long startedAt;

  /** The dependant that is to share its event. */
  private @Nullable Node follower;

  /** Whether its memory is bound, and any zeroing is ahead of it. */
  private boolean prepared;

  /** Whether it has asked the account for its copies on the host. */
  private boolean askedForCopies;

  Execution(TaskRunner runner, Node node, Share share) {
    super(runner.actions, share, node.sequence());
    this.runner = runner;
    this.node = node;
  }

  @Override
  protected Work work() {
    return node.task().work();
  }

  @Override
  protected CommandRecord command() {
    return node.task().command();
  }

  @Override
  public Task task() {
    return node.task();
  }

  @Override
  protected long startedAt() {
    return startedAt;
  }

  @Override
  protected void enqueue() {
    switch (node.isPipelined() ? Work.Form.OPERATION : work().form()) {
      case NOTHING -> {
        if (start()) {
          succeeded(-1, startedAt, 0, null);
        }
      }
      case CALL -> beginReplay();
      case OPERATION, JOB -> {
        if (node.isPipelined()) {
          actions.dispatcher().add(this);
        } else {
          enqueueJob(work(), node.slicesAtZero());
        }
      }
    }
  }

  @Override
  public void hurry() {
    if (replay != null) {
      replay.hurry();
    } else {
      super.hurry();
    }
  }

  private void beginReplay() {
    try {
      replay = new Replay(runner.replays, this, (GraphWork) work());
      CompletableFuture<?> build = replay.begin();
      if (build != null) {
        await(build);
      }
    } catch (ClactorException e) {
      failed(e, false);
    }
  }

  @Override
  protected boolean startsJob(Plan job) {
    if (job.hostBytes() > 0 && !askedForCopies) {
      askedForCopies = true;
      boolean heldByUser = job.kind() == Plan.Kind.MAPPING;
      runner.account.copyToHost(
          task().tenant(), priority(), job.hostBytes(), heldByUser, new Borrowers(task()));
      if (task().isGated()) {
        takeBack();
        return false;
      }
    }
    return startCall();
  }

  @Override
  protected boolean hasKernelAndMemory() {
    try {
      return prepareCall();
    } catch (ClactorException e) {
      refused(e);
      return false;
    }
  }

  @Override
  public boolean prepareCall() {
    if (task().abortCause() != null) {
      takeBack();
      return false;
    }
    return prepared || (findKernel() && bindMemory());
  }

  private boolean findKernel() {
    Work.Launch launch = launch();
    if (launch == null) {
      return true;
    }
    kernel = actions.connection().programs.find(launch.kernel());
    if (kernel == null) {
      await(actions.connection().programs.adopt(launch.kernel()));
    }
    return kernel != null;
  }

  /** Goes back to the graph until a kernel has been built. */
  private void await(CompletableFuture<?> build) {
    Task task = task();
    CommandRecord command = task.command();
    task.addGate();
    takeBack();
    build.whenComplete(
        (program, error) -> {
          if (error == null) {
            task.openGate();
          } else {
            task.abort(Failures.of(command, error, false));
          }
        });
  }

  private boolean bindMemory() {
    boolean zeroing = false;
    for (Access access : work().accesses()) {
      if (access.resource() instanceof Allocation allocation
          && !allocation.isPinned()
          && !access.isEmpty()) {
        if (allocation.block == null) {
          actions.connection().blocks.bind(allocation);
        }
        zeroing |= runner.graph.zeroBefore(node, access, allocation, mayReplaceZeroing());
      }
    }
    prepared = true;
    Work.Launch launch = launch();
    if (node.isPipelined()
        && launch != null
        && Arguments.of(node.slicesAtZero()).needsAnyCopy(launch)) {
      FairQueue.leave(this);
      runner.graph.takeBackAsJob(node);
      return false;
    } else if (zeroing) {
      takeBack();
    }
    return !zeroing;
  }

  /**
   * Whether overwriting a new buffer may stand in for zeroing it. A launch or copy that another
   * process may yet refuse must not, because others follow it before that is known.
   */
  private boolean mayReplaceZeroing() {
    return !actions.connection().driver.hasScheduler()
        || !node.isPipelined()
        || work().isStaged()
        || work() instanceof Work.Fill;
  }

  private void takeBack() {
    FairQueue.leave(this);
    replay = null;
    runner.graph.takeBack(node);
  }

  @Override
  protected boolean start() {
    Task task = task();
    if (task.hasStarted() && !task.hasEnded()) {
      return true; // This is its second try.
    }
    startedAt = System.nanoTime();
    long deadline = task.command().deadline();
    if (deadline >= 0 && startedAt - task.submittedAt() >= deadline) {
      runner.graph.failed(node, Failures.expired(task.command()));
      return false;
    } else if (!task.start()) {
      // Either it is aborted, or its list has been cancelled and is about to abort it.
      runner.graph.failed(node, new CancelledException("the command was cancelled"));
      return false;
    }
    return true;
  }

  @Override
  public boolean startCall() {
    boolean started = start();
    if (started) {
      runner.graph.running(node);
    }
    return started;
  }

  @Override
  public Priority priority() {
    return node.priority();
  }

  @Override
  protected boolean isWithdrawn() {
    return !node.isReleased();
  }

  @Override
  public boolean isReplaying(Replay asking) {
    return replay == asking && (node.isReleased() || node.isRunning());
  }

  @Override
  protected @Nullable TimedKernel kernel() {
    return kernel != null ? kernel : ownKernel(launch());
  }

  private @Nullable TimedKernel ownKernel(Work.@Nullable Launch launch) {
    return launch == null ? null : actions.connection().programs.own(launch.kernel());
  }

  @Override
  protected void collectPredecessors(List<PendingOperation> into) {
    for (Node.Edge edge = node.predecessors(); edge != null; edge = edge.next()) {
      if (edge.from().attachment() instanceof Execution earlier && earlier.isIssued()) {
        into.add(earlier);
      }
    }
  }

  @Override
  protected boolean hasFollower(boolean brief) {
    follower = node.follower(this, brief ? Execution::isBriefOrSibling : Execution::isSibling);
    return follower != null;
  }

  private boolean isSibling(Node other) {
    return task().sharesResultWith(other.task());
  }

  private boolean isBriefOrSibling(Node other) {
    Work next = other.task().work();
    return isSibling(other)
        || actions.dispatcher().isBrief(next.launch(), ownKernel(next.launch()), next.bytes());
  }

  @Override
  protected @Nullable PendingOperation follower() {
    return follower != null
            && follower.isPipelined()
            && follower.attachment() instanceof Execution next
        ? next
        : null;
  }

  @Override
  protected boolean isIndependentLaunch() {
    return launch() != null && !node.hasPredecessors();
  }

  @Override
  public Operation launch(Work.Launch launch) {
    return Arguments.of(node.slicesAtZero()).inPlace(launch, Objects.requireNonNull(kernel));
  }

  @Override
  public Operation zero(Work.Zero zero) {
    return Copies.zero(zero.allocation());
  }

  @Override
  protected void issued() {
    runner.graph.issued(node);
  }

  @Override
  protected void succeeded(int lane, long now, long nanos, EventRecord.@Nullable Times times) {
    runner.graph.succeeded(node, event(lane, now, nanos, times));
  }

  @Override
  protected void failed(Throwable error, boolean mayHaveRun) {
    runner.graph.failed(node, Failures.of(command(), error, mayHaveRun));
  }

  @Override
  public void callSucceeded(int lane, long now, long deviceNanos) {
    succeeded(lane, now, deviceNanos, null);
  }

  @Override
  public void callFailed(ClactorException failure) {
    runner.graph.failed(node, failure);
  }
}
