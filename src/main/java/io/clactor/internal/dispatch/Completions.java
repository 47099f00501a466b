package io.clactor.internal.dispatch;

import io.clactor.error.ClactorException;
import io.clactor.error.DriverException;
import io.clactor.internal.command.Work;
import io.clactor.internal.connection.Connection;
import io.clactor.internal.connection.DeviceFault;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.support.Doorbell;
import io.clactor.internal.support.Settings;
import io.clactor.internal.support.Stopwatch;
import io.clactor.internal.task.EventRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Learns which runs have ended, by polling or from callbacks, and confirms each before anything
 * depends on it.
 */
public final class Completions {
  /** Hears of a run that has succeeded, and must {@link #report} each of its operations. */
  interface Listener {
    void confirmed(Run run, long now);
  }

  private final Driver driver;
  private final Settings settings;
  private final Lanes lanes;
  private final Listener listener;
  private final TimeShares shares;
  private final List<Run> ended = new ArrayList<>();

  /** It is kept between polls only to spare the allocation. */
  private final List<Driver.Signal> signals = new ArrayList<>();

  /** A driver's thread sets it, so it is atomic. */
  private final AtomicBoolean calledBack = new AtomicBoolean();

  private final Runnable callback;

  /** The oldest run waits for no other, so the time since it became that is its own. */
  private @Nullable Run oldest;

  private final Stopwatch oldestTime;

  Completions(
      Connection connection, Settings settings, Lanes lanes, Doorbell doorbell, Listener listener) {
    this.driver = connection.driver;
    this.settings = settings;
    this.shares = new TimeShares(connection, lanes);
    this.lanes = lanes;
    this.listener = listener;
    // One pause of the process can then use up only a small part of the time limit.
    this.oldestTime = new Stopwatch(Math.max(settings.watchdogInterval, settings.timeLimit / 16));
    this.callback =
        () -> {
          calledBack.set(true);
          doorbell.ring();
        };
  }

  /** Whether a callback has come since this was last asked. */
  public boolean takeCallback() {
    return calledBack.get() && calledBack.getAndSet(false);
  }

  /**
   * Asks the driver about all busy lanes, or only until one has nothing new, and says whether any
   * run ended.
   */
  public boolean poll(boolean all) {
    for (int i = 0; i < lanes.busy.size(); i++) {
      if (!collect(lanes.busy.get(i)) && !all) {
        break;
      }
    }
    if (ended.isEmpty()) {
      return false;
    }
    confirmEnded();
    long now = System.nanoTime();
    shares.divide(ended, now);
    for (int i = 0; i < ended.size(); i++) {
      listener.confirmed(ended.get(i), now);
      lanes.remove(ended.get(i));
    }
    ended.clear();
    return true;
  }

  private boolean collect(Lanes.Lane lane) {
    Run last = null;
    for (Run run : lane.runs) {
      if (!run.ended) {
        int status = driver.status(Objects.requireNonNull(run.end));
        if (status < 0) {
          confirm(run.signals);
          throw new DeviceFault("a command ended with OpenCL status " + status, null);
        } else if (status != Driver.COMPLETE) {
          break;
        }
      }
      last = run;
    }
    if (last != null) {
      collectThrough(last);
    }
    return last != null;
  }

  /** Lists a run after all that it waited for, so that outcomes come in the order of dependency. */
  private void collectThrough(Run last) {
    for (Iterator<Run> runs = last.lane.runs.iterator(); !last.ended; ) {
      Run run = runs.next();
      if (!run.ended) {
        for (int i = 0; i < run.after.size(); i++) {
          collectThrough(run.after.get(i));
        }
        run.ended = true;
        ended.add(run);
      }
    }
  }

  /** One call to the driver confirms them all, since a fault in any loses the device. */
  private void confirmEnded() {
    for (int i = 0; i < ended.size(); i++) {
      List<Driver.Signal> own = ended.get(i).signals;
      for (int j = 0; j < own.size(); j++) {
        signals.add(own.get(j));
      }
    }
    confirm(signals);
    signals.clear();
  }

  private void confirm(List<Driver.Signal> events) {
    try {
      driver.confirm(events);
    } catch (ClactorException e) {
      throw new DeviceFault("a command did not really succeed", e);
    }
  }

  /** Gives an operation its part of the run's time, and tells it of its end. */
  void report(PendingOperation operation, Run run, long now) {
    ClactorException refusal = operation.refusal;
    if (refusal != null) {
      operation.share().charge(-operation.estimate);
      operation.run = null;
      operation.signal = null;
      operation.refusedLate(refusal, operation.partlyRan);
      return;
    }
    long nanos =
        (long) ((double) run.deviceNanos * operation.estimate / (double) Math.max(1, run.estimate));
    Work.Launch launch = operation.launch();
    if (launch != null) {
      Objects.requireNonNull(operation.kernel())
          .record(launch.items(), launch.shape(), Math.max(1, nanos), run.elapsedEach);
    }
    operation.share().charge(nanos - operation.estimate);
    EventRecord.Times times = null;
    if (settings.profiling) {
      long[] read = driver.profile(Objects.requireNonNull(operation.signal));
      times = new EventRecord.Times(read[0], read[1], read[2], read[3]);
      nanos = times.endNanos() - times.startNanos();
    }
    operation.run = null;
    operation.signal = null;
    operation.confirmed(run.lane.index, now, nanos, times);
  }

  /** Asks for a callback at the end of each lane's oldest run. */
  public void requestCallbacks() {
    for (int i = 0; i < lanes.busy.size(); i++) {
      Run run = lanes.busy.get(i).runs.element();
      if (!run.hasCallback) {
        run.hasCallback = true;
        try {
          driver.onEnd(Objects.requireNonNull(run.end), callback);
        } catch (DriverException refused) {
          // The watchdog's poll will find it, as it does a callback that never fires.
        }
      }
    }
  }

  /**
   * Throws if the oldest run has passed the time limit, and says whether its last poll ended any.
   */
  public boolean checkProgress(long now) {
    if (oldest == null || oldest.ended) {
      oldest = null;
      for (int i = 0; i < lanes.busy.size(); i++) {
        Run run = lanes.busy.get(i).runs.element();
        oldest = oldest == null || run.openedAt - oldest.openedAt < 0 ? run : oldest;
      }
      oldestTime.restart(now);
    } else if (oldestTime.read(now) > settings.timeLimit) {
      Run overdue = oldest;
      if (!poll(true) || !overdue.ended) {
        throw new DeviceFault(
            "a command ran for more than clactor.queue.time-limit, "
                + Duration.ofNanos(settings.timeLimit),
            null);
      }
      return true;
    }
    return false;
  }

  /**
   * The time until the earliest end that can be foreseen, or {@link Long#MAX_VALUE} if none can.
   */
  public long nanosToNextEnd(long now) {
    long least = Long.MAX_VALUE;
    for (int i = 0; i < lanes.busy.size(); i++) {
      Lanes.Lane lane = lanes.busy.get(i);
      Run run = lane.runs.element();
      if (run.expectedNanos > 0) {
        long running = Math.min(now - run.openedAt, now - lane.lastEnd);
        least = Math.min(least, run.expectedNanos - running);
      }
    }
    return least;
  }

  /** Whether some lane's next end cannot be foreseen. */
  public boolean isBlind() {
    for (int i = 0; i < lanes.busy.size(); i++) {
      if (lanes.busy.get(i).runs.element().expectedNanos == 0) {
        return true;
      }
    }
    return false;
  }
}
