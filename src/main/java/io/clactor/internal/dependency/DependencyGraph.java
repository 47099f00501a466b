package io.clactor.internal.dependency;

import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.command.Priority;
import io.clactor.error.ClactorException;
import io.clactor.error.SpoiledException;
import io.clactor.internal.command.Access;
import io.clactor.internal.command.CommandRecord;
import io.clactor.internal.command.Work;
import io.clactor.internal.future.TaskFuture;
import io.clactor.internal.memory.Allocation;
import io.clactor.internal.memory.Heap;
import io.clactor.internal.memory.View;
import io.clactor.internal.spoil.SpoilLog;
import io.clactor.internal.task.Failures;
import io.clactor.internal.task.Task;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The tasks that have no outcome yet, and what each waits for.
 *
 * <p>A task that is one operation is released when its predecessors have been issued, because the
 * driver keeps their order from there on. Any other task is released when they have ended.
 *
 * <p>A task that fails before it starts has its outcome at once, but its node stays as a tombstone
 * until its predecessors have ended, since later tasks depend on those only through it. Its failure
 * spreads to the tasks that would read its bytes, and stays in the histories for those to come.
 */
public final class DependencyGraph {
  /** A task that had started when the graph was cleared, with the failure that awaits it. */
  public record Orphan(Task task, ClactorException failure) {}

  private final boolean outOfOrder;
  private final Hazards hazards;
  private final Consumer<Node> onChange;
  private final Deque<Node> released = new ArrayDeque<>();
  private final Deque<Node> hurried = new ArrayDeque<>();

  /** The nodes to look at again. They are listed since a chain can be too long to recurse. */
  private final Deque<Node> affected = new ArrayDeque<>();

  private @Nullable Node oldest;
  private @Nullable Node newest;
  private @Nullable Node barrier;
  private long sequence;

  /** The lowest priority since the graph was last empty. A task of that one has nothing to lend. */
  private Priority lowest = Priority.HIGH;

  /**
   * An empty graph for the buffers of {@code heap}.
   *
   * @param onChange gets, on any thread, each node that the graph's owner must {@link #check}
   */
  public DependencyGraph(Heap heap, Consumer<Node> onChange) {
    this.outOfOrder = heap.settings().outOfOrder;
    this.hazards = new Hazards(heap);
    this.onChange = onChange;
  }

  void changed(Node node) {
    onChange.accept(node);
  }

  public boolean isEmpty() {
    return newest == null;
  }

  /**
   * Adds the next task in the order of submission. If this throws, the task is either in the graph
   * or untouched, and adding it again does no harm.
   */
  public void add(Task task) {
    if (task.watcher() != null) {
      return;
    }
    ClactorException obstacle = task.abortCause() == null ? obstacle(task) : null;
    if (obstacle != null) {
      task.abort(obstacle);
    }
    ClactorException failure = task.abortCause();
    if (failure != null) {
      hazards.spoilAll(task.work(), failure);
      task.release();
      task.retire();
      return;
    }
    Node previous = newest;
    if (previous == null) {
      lowest = Priority.HIGH;
    }
    Node node = append(new Node(this, task, ++sequence, task.priority()));
    task.watch(node);
    node.pipelined = task.work().form() == Work.Form.OPERATION;
    hazards.enter(node);
    followQueue(node, previous);
    lendPriority(node);
    check(node);
  }

  private @Nullable ClactorException obstacle(Task task) {
    for (Access access : task.work().accesses()) {
      if (access.source() instanceof View view && view.allocation().loss() != null) {
        return Objects.requireNonNull(view.allocation().loss())
            .refuse(task.command().toString(), view);
      }
    }
    ClactorException first = hazards.spoiler(task.work());
    return first == null ? null : new SpoiledException(task.command().toString(), first);
  }

  /** Adds the edges that markers, barriers and an in-order queue ask for. */
  private void followQueue(Node node, @Nullable Node previous) {
    Work work = node.task().work();
    if (work.waitsForAll()) {
      for (Node earlier = previous; earlier != null; earlier = earlier.older) {
        node.after(earlier, false, true);
        if (earlier.task != null && earlier.task.work().waitsForAll()) {
          break;
        }
      }
      barrier = work.type() == CommandType.BARRIER ? node : barrier;
    } else if (!outOfOrder) {
      // Joins and zeroing fills stand in the list too, but do not wait for the node before them.
      for (Node earlier = previous; earlier != null; earlier = earlier.older) {
        node.after(earlier, false, false);
        if (earlier.task != null && earlier.task.owner() != null) {
          break;
        }
      }
    } else if (barrier != null) {
      node.after(barrier, false, true);
    }
  }

  /** Raises all that a node waits for to its priority, and releases again what was released. */
  private void lendPriority(Node node) {
    if (node.priority.compareTo(lowest) <= 0) {
      lowest = node.priority;
      return;
    }
    Deque<Node> raised = new ArrayDeque<>(4);
    for (Node next = node; next != null; next = raised.poll()) {
      for (Node.Edge edge = next.in; edge != null; edge = edge.nextIn) {
        raise(edge.from, node.priority, raised);
      }
      if (next.task != null) {
        for (CommandRecord.Gate gate : next.task.command().gates()) {
          Node awaited = gate.stage() instanceof TaskFuture<?> other ? Node.of(other.task()) : null;
          if (awaited != null && awaited.graph == this) {
            raise(awaited, node.priority, raised);
          }
        }
      }
    }
  }

  private void raise(Node node, Priority priority, Deque<Node> raised) {
    if (node.priority.compareTo(priority) < 0 && !node.isDone()) {
      node.priority = priority;
      raised.add(node);
      if (node.isReleased()) {
        released.add(node);
      } else if (node.isRunning()) {
        hurried.add(node);
      }
    }
  }

  private Node append(Node node) {
    node.older = newest;
    if (newest == null) {
      oldest = node;
    } else {
      newest.newer = node;
    }
    newest = node;
    return node;
  }

  /** A new join, on behalf of the node that is being linked. The caller gives it its edges. */
  Node join(Node owner) {
    // Its priority is the lowest, so that a dependant's passes through it.
    Node join = append(new Node(this, null, owner.sequence, Priority.LOW));
    affected.add(join);
    return join;
  }

  /** Applies what was spoiled and mended just before the next task. */
  public void apply(SpoilLog log) {
    // A failure must leave its mark before that can be mended, even if its news is still to come.
    log.forEach(
        (memory, changes) ->
            changes.forEachMended(
                (start, end) ->
                    hazards.historyOf(memory).forEachWriter(start, end, affected::add)));
    settle();
    log.forEach(
        (memory, changes) -> {
          AccessHistory history = hazards.historyOf(memory);
          changes.applyTo(history.spoiled);
          history.limitSpoiled();
        });
  }

  /** The next node that waits for nothing. One whose priority has risen is given again. */
  public @Nullable Node nextReleased() {
    settle();
    Node node;
    do {
      node = released.poll();
    } while (node != null && !node.isReleased());
    return node;
  }

  /** The next node whose priority rose after it had started, and which may have ended since. */
  public @Nullable Node nextHurried() {
    return hurried.poll();
  }

  /** Works through the nodes that others' ends have affected. */
  public void settle() {
    for (Node node = affected.poll(); node != null; node = affected.poll()) {
      check(node);
    }
  }

  /** Looks again at a node, whose task may have been aborted or whose gates may have opened. */
  public void check(Node node) {
    if (node.state == Node.State.PLACEHOLDER && node.unfinished == 0) {
      end(node);
    } else if (node.state == Node.State.WAITING || node.state == Node.State.RELEASED) {
      ClactorException failure = node.task().abortCause();
      if (failure != null) {
        bury(node, failure);
      } else if (node.state == Node.State.WAITING
          && (node.pipelined ? node.unmet : node.unfinished) == 0
          && !node.task().isGated()) {
        node.state = Node.State.RELEASED;
        released.add(node);
      }
    }
  }

  /** Takes back a released node, which may have a new gate or a new predecessor. */
  public void takeBack(Node node) {
    node.state = Node.State.WAITING;
    check(node);
  }

  /** Takes back a released operation that has turned out to be a job. */
  public void takeBackAsJob(Node node) {
    node.pipelined = false;
    takeBack(node);
  }

  /**
   * Makes sure that a released node sees no other request's data in a buffer, and says whether it
   * must wait for a fill that zeroes it.
   *
   * @param mayReplace whether the node needs no fill if it overwrites the whole buffer
   */
  public boolean zeroBefore(Node node, Access access, Allocation allocation, boolean mayReplace) {
    AccessHistory history = hazards.historyOf(allocation);
    if (allocation.dirty && mayReplace && node.task().work().overwrites(access)) {
      node.zeroes = true;
      allocation.dirty = false;
      return false;
    } else if (allocation.dirty) {
      Task task = node.task();
      CommandRecord command = new CommandRecord(Work.Zero.of(allocation));
      Task zero = new Task(command, task.tenant(), node.priority, null, null);
      Node fill = append(new Node(this, zero, node.sequence, node.priority));
      zero.watch(fill);
      zero.retainFor(allocation);
      fill.pipelined = fill.zeroes = true;
      allocation.dirty = false;
      history.addUser();
      history.zeroing = fill;
      check(fill);
    }
    if (history.zeroing == null || history.zeroing.isDone()) {
      return false;
    }
    node.after(history.zeroing, true, false);
    return true;
  }

  /** A job has started. */
  public void running(Node node) {
    node.state = Node.State.RUNNING;
  }

  /** An operation is with the driver. */
  public void issued(Node node) {
    node.state = Node.State.ISSUED;
    for (Node.Edge edge = node.out; edge != null; edge = edge.nextOut) {
      if (!edge.needsEnd && !edge.met) {
        edge.met = true;
        edge.to.unmet--;
        check(edge.to);
      }
    }
  }

  /** Gives a started task its outcome. */
  public void succeeded(Node node, Event event) {
    node.task().release();
    node.task().succeed(event);
    end(node);
  }

  /** Fails a task, whether it has started or not. Nothing of it may still be running. */
  public void failed(Node node, ClactorException failure) {
    if (node.task().hasStarted()) {
      // Later writes may have followed one that was issued, and a new zeroing would undo them.
      node.zeroes &= node.state != Node.State.ISSUED;
      bury(node, failure);
      node.task().fail(failure);
    } else {
      node.task().abort(failure);
      check(node);
    }
  }

  /** Spreads a node's failure, and leaves its tombstone. */
  private void bury(Node node, ClactorException failure) {
    boolean zeroing = node.task().owner() == null;
    Consumer<Node> spoilReader =
        reader -> {
          if (!reader.task().hasEnded()) {
            String name = reader.task().command().toString();
            reader
                .task()
                .abort(zeroing ? failure : new SpoiledException(name, Failures.firstOf(failure)));
            affected.add(reader);
          }
        };
    spoil(node, failure, spoilReader);
    for (Node.Edge edge = node.out; edge != null; edge = edge.nextOut) {
      if (edge.carriesData && !edge.to.isDone()) {
        spoilReader.accept(edge.to);
      }
    }
    node.task().release();
    node.state = Node.State.PLACEHOLDER;
    affected.add(node);
  }

  private void spoil(Node node, ClactorException failure, Consumer<Node> wideReader) {
    if (node.zeroes) {
      for (Access access : node.task().work().accesses()) {
        if (access.has(Access.WRITES) && access.resource() instanceof Allocation allocation) {
          allocation.dirty = true;
        }
      }
    }
    hazards.spoil(node, failure, wideReader);
  }

  private void end(Node node) {
    for (Node.Edge edge = node.out; edge != null; edge = edge.nextOut) {
      edge.to.unfinished--;
      edge.to.unmet -= edge.met ? 0 : 1;
      edge.met = true;
      affected.add(edge.to);
    }
    if (node.task != null) {
      hazards.leave(node, node.task.work());
      node.task.retire();
    }
    unlink(node);
  }

  private void unlink(Node node) {
    if (node.older == null) {
      oldest = node.newer;
    } else {
      node.older.newer = node.newer;
    }
    if (node.newer == null) {
      newest = node.older;
    } else {
      node.newer.older = node.older;
    }
    barrier = barrier == node ? null : barrier;
    node.clear();
  }

  /**
   * Fails every task that has not started, and spoils the output of all. It trusts nothing but the
   * list of nodes, and can be repeated. {@link #clear} follows, once the orphans are in safe hands.
   *
   * @return the tasks that have started, which may fail only when nothing of them can still run
   */
  public List<Orphan> failAll(Function<Task, ClactorException> failures) {
    List<Orphan> orphans = new ArrayList<>();
    for (Node node = oldest; node != null; node = node.newer) {
      Task task = node.task;
      if (task != null && !task.hasSucceeded()) {
        ClactorException failure =
            Objects.requireNonNullElseGet(task.abortCause(), () -> failures.apply(task));
        if (node.state != Node.State.PLACEHOLDER) {
          // A node that was being linked is not yet the writer of all its bytes.
          if (node.sequence == sequence && task.owner() != null) {
            hazards.spoilAll(task.work(), failure);
          }
          spoil(node, failure, reader -> {});
        }
        if (task.hasStarted()) {
          orphans.add(new Orphan(task, failure));
        } else {
          task.release();
          task.abort(failure);
        }
      }
    }
    return orphans;
  }

  /** Drops every node, after {@link #failAll}. It allocates nothing. */
  public void clear() {
    for (Node node = oldest; node != null; node = oldest) {
      if (node.task != null) {
        hazards.forgetUsers(node.task.work());
        if (!node.task.hasStarted() || node.task.hasSucceeded()) {
          node.task.retire();
        }
      }
      unlink(node);
    }
    released.clear();
    hurried.clear();
    affected.clear();
  }

  /** The tasks, oldest first. Another thread may ask while the graph's owner is stuck elsewhere. */
  public List<Task> tasks() {
    List<Task> tasks = new ArrayList<>();
    for (Node node = oldest; node != null; node = node.newer) {
      if (node.task != null) {
        tasks.add(node.task);
      }
    }
    return tasks;
  }
}
