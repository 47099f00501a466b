package io.clactor.internal.submit;

import static io.clactor.testing.Checks.afterCollection;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.command.Command;
import io.clactor.command.Priority;
import io.clactor.internal.command.CommandRecord;
import io.clactor.internal.task.Task;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The queue between submitters and the actor, with no device. */
class SubmissionQueueTest {
  private static final CommandRecord COMMAND = CommandRecord.of(Command.marker());

  private final SubmissionQueue queue = new SubmissionQueue(1);

  private List<Task> submit(int count) {
    Task[] tasks =
        Stream.generate(() -> new Task(COMMAND, null, Priority.NORMAL, null, null))
            .limit(count)
            .toArray(Task[]::new);
    queue.add(SubmissionQueue.Entry.chainOf(tasks));
    return List.of(tasks);
  }

  private SubmissionQueue.Entry take() {
    SubmissionQueue.Entry oldest = queue.peek();
    queue.remove(oldest);
    return oldest;
  }

  /** The kept entry stands for one in the old generation, which a young collection trusts. */
  @Test
  void anEntryThatWasTakenKeepsNoLaterOneAlive() {
    submit(3);
    SubmissionQueue.Entry kept = take();
    WeakReference<Object> later = new WeakReference<>(take());
    take();
    try {
      afterCollection(() -> assertThat(later.get()).isNull());
    } finally {
      Reference.reachabilityFence(kept);
    }
  }

  @Test
  void anotherThreadListsEveryTaskThatTheActorLeaves() {
    for (int round = 0; round < 200; round++) {
      List<Task> tasks = submit(2_000);
      CompletableFuture<Void> actor =
          CompletableFuture.runAsync(() -> tasks.subList(2, tasks.size()).forEach(task -> take()));
      List<Task> left = tasks.subList(tasks.size() - 2, tasks.size());
      do {
        List<Task> listed = queue.tasks();
        assertThat(listed.subList(Math.max(0, listed.size() - 2), listed.size())).isEqualTo(left);
      } while (!actor.isDone());
      actor.join();
      assertThat(queue.tasks()).isEqualTo(left);
      left.forEach(task -> take());
    }
  }
}
