package io.clactor.internal.schedule;

import io.clactor.command.Priority;
import io.clactor.internal.command.Work;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The jobs of one open device: it lets a bounded number of each sort start, so that the rest can
 * still be cancelled. Only the actor calls it.
 */
final class Jobs {
  /** Jobs that compete for the same thing. */
  private static final class Sort {
    final ReadyQueue waiting = new ReadyQueue(Task.Kind.JOB);
    final int most;
    int running;
    boolean worthAsking;

    Sort(int most) {
      this.most = most;
    }
  }

  /** How many more jobs of a sort may run if they have high priority. */
  private static final int EXPRESS = 2;

  final TaskGraph graph;
  final Connection connection;
  final ReadyQueue steps;
  final ChunkQueue chunks;
  final Guard guard = new Guard();
  final Set<Job> running = new HashSet<>();

  private final Sort transfers;
  private final Sort hostTasks;
  private final Sort onDevice = new Sort(8);
  private final Sort mappings = new Sort(Integer.MAX_VALUE - EXPRESS);
  private final List<Sort> sorts;

  Jobs(Station station, TaskGraph graph, Connection connection, ReadyQueue steps) {

    this.graph = graph;
    this.connection = connection;
    this.steps = steps;
    this.chunks = new ChunkQueue(station, connection, guard);
    this.transfers = new Sort(4 * station.settings.copyThreads);
    this.hostTasks = new Sort(station.settings.hostTaskThreads);
    this.sorts = List.of(transfers, hostTasks, onDevice, mappings);
  }

  private Sort sortOf(Work work) {
    if (work instanceof Work.Copy copy) {
      return copy.from().isOnDevice() != copy.to().isOnDevice()
          ? transfers
          : copy.from().isOnDevice() ? onDevice : hostTasks;
    }
    return work instanceof Work.Launch || work instanceof Work.Migrate
        ? onDevice
        : work instanceof Work.Mapped ? mappings : hostTasks;
  }

  void add(Task task) {
    Sort sort = sortOf(task.order.work());
    sort.waiting.add(task);
    sort.worthAsking = true;
  }

  /** Hands out staging memory, then gives the next job that may start. */
  @Nullable Task next() {
    chunks.serve();
    for (int i = 0; i < sorts.size(); i++) {
      Sort sort = sorts.get(i);
      Task task = sort.worthAsking ? sort.waiting.peek() : null;
      if (task != null
          && sort.running < sort.most + (task.priority == Priority.HIGH ? EXPRESS : 0)) {
        return task;
      }
      sort.worthAsking = false;
    }
    return null;
  }

  void start(Task task) {
    task.phase = Task.Phase.ACTIVE;
    Job job = new Job(task, this);
    sortOf(task.order.work()).running++;
    running.add(job);
    job.proceed(() -> Plans.begin(job));
  }

  void ended(Job job) {
    Sort sort = sortOf(job.order.work());
    sort.running--;
    sort.worthAsking = true;
    running.remove(job);
  }
}
