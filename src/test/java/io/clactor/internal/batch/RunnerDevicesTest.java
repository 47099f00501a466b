package io.clactor.internal.batch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class RunnerDevicesTest {
  /** A queue cancels its alarm under its lock, where the alarm's step must not come between. */
  @Test
  void cancellingATimerAsItFiresDoesNotRunItsStepOnThatThread() throws InterruptedException {
    Semaphore paused = new Semaphore(0);
    Semaphore resume = new Semaphore(0);
    Runnable pause =
        () -> {
          paused.release();
          resume.acquireUninterruptibly();
        };
    CompletableFuture<Thread> ranOn = new CompletableFuture<>();
    try {
      RunnerDevices.onTimer(0, pause);
      paused.acquire();
      CompletableFuture<?> timer =
          (CompletableFuture<?>)
              RunnerDevices.onTimer(0, () -> ranOn.complete(Thread.currentThread()));
      // The newest continuation runs first, so this stops the timer's thread just short of the
      // step.
      timer.thenRun(pause);
      resume.release();
      paused.acquire();
      timer.cancel(false);
    } finally {
      resume.release(2);
    }
    assertThat(ranOn.join()).isNotSameAs(Thread.currentThread());
  }
}
