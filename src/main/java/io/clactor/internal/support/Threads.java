package io.clactor.internal.support;

import java.lang.ref.Cleaner;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The bounded pools that all devices of one Clactor share. Their threads are daemons, and end when
 * idle.
 */
public final class Threads {
  /** Frees what the garbage collector finds unreachable. One thread for the JVM. */
  public static final Cleaner CLEANER = Cleaner.create(named("cleaner"));

  private static final long KEEP_ALIVE_SECONDS = 30;

  public final ExecutorService copy;
  public final ExecutorService hostTasks;
  public final ExecutorService build;

  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, named("timer"));
  private final ForkJoinPool ownCompletion;
  private final Executor completion;

  public Threads(Settings settings, @Nullable Executor userCompletion) {
    copy = pool("copy", settings.copyThreads);
    hostTasks = pool("host-task", settings.hostTaskThreads);
    build = pool("build", settings.buildThreads);
    int size = settings.completionThreads;
    ownCompletion =
        new ForkJoinPool(
            size,
            Threads::completionThread,
            null,
            true,
            0,
            size,
            1,
            unused -> true,
            KEEP_ALIVE_SECONDS,
            TimeUnit.SECONDS);
    completion = userCompletion == null ? ownCompletion : task -> offer(userCompletion, task);
    timer.setRemoveOnCancelPolicy(true);
    timer.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  /**
   * Gives a task to the user's executor. A pool that cannot start a thread may queue the task and
   * still throw, so the task is taken back unless it has begun.
   */
  private static void offer(Executor executor, Runnable task) {
    AtomicBoolean taken = new AtomicBoolean();
    try {
      executor.execute(
          () -> {
            if (!taken.getAndSet(true)) {
              task.run();
            }
          });
    } catch (Throwable thrown) {
      if (!taken.getAndSet(true)) {
        throw new RejectedExecutionException(thrown);
      }
    }
  }

  private static ForkJoinWorkerThread completionThread(ForkJoinPool pool) {
    ForkJoinWorkerThread thread = new ForkJoinWorkerThread(pool) {};
    thread.setName("clactor-completion-" + thread.getId());
    return thread;
  }

  /** A pool of at most {@code size} threads. */
  public static ExecutorService pool(String name, int size) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            size,
            size,
            KEEP_ALIVE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            named(name));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  /**
   * Runs a rare step that may block for ever, such as waiting for a broken driver, on a thread of
   * its own.
   */
  public static void detach(String name, Runnable step) {
    named(name).newThread(step).start();
  }

  private static ThreadFactory named(String name) {
    AtomicInteger count = new AtomicInteger();
    return task -> {
      Thread thread = new Thread(task, "clactor-" + name + "-" + count.incrementAndGet());
      thread.setDaemon(true);
      return thread;
    };
  }

  /**
   * Runs users' code. An executor that is full or shut down must not lose an outcome, so others
   * stand in.
   */
  public void complete(Runnable task) {
    try {
      completion.execute(task);
    } catch (RejectedExecutionException refused) {
      try {
        ownCompletion.execute(task);
      } catch (RejectedExecutionException closed) {
        ForkJoinPool.commonPool().execute(task);
      }
    }
  }

  /** Runs a short step of our own on another thread, also after the shutdown. */
  public void soon(Runnable step) {
    try {
      timer.execute(step);
    } catch (RejectedExecutionException closed) {
      ForkJoinPool.commonPool().execute(step);
    }
  }

  /** Runs a short step of our own after a delay, unless the shutdown comes first. */
  public Future<?> after(long nanos, Runnable step) {
    try {
      return timer.schedule(step, nanos, TimeUnit.NANOSECONDS);
    } catch (RejectedExecutionException closed) {
      return new CompletableFuture<Void>();
    }
  }

  /** Lets the threads end once their queues are empty. */
  public void shutdown() {
    List.of(copy, hostTasks, build, timer, ownCompletion).forEach(ExecutorService::shutdown);
  }
}
