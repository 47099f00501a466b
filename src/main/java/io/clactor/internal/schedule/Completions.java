package io.clactor.internal.schedule;

import io.clactor.error.ClactorException;
import io.clactor.error.DriverException;
import io.clactor.internal.command.Work;
import io.clactor.internal.driver.Driver;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Learns which runs have ended, by polling or from callbacks, and confirms each before anything
 * depends on it. Only the actor calls it.
 */
final class Completions {
  /** Hears of a step that has succeeded. */
  interface Sink {
    void confirmed(
        Task task, int lane, long now, long deviceNanos, EventRecord.@Nullable Times times);

    /** Takes back a task that was parked on a run. */
    void unpark(Task task);
  }

  private final Station station;
  private final Driver driver;
  private final Lanes lanes;
  private final Sink sink;
  private final TimeShares shares;
  private final List<Run> ended = new ArrayList<>();

  /**
   * The oldest run, and since when it has been that. It waits for no other, so its time is its own.
   */
  private @Nullable Run oldest;

  private long oldestSince;

  Completions(Station station, Connection connection, Lanes lanes, Sink sink) {
    this.station = station;
    this.driver = connection.driver;
    this.shares = new TimeShares(connection, lanes);
    this.lanes = lanes;
    this.sink = sink;
  }

  /**
   * Asks the driver about all busy lanes, or only until one has nothing new, and says whether any
   * run ended.
   */
  boolean poll(boolean all) {
    for (int i = 0; i < lanes.busy.size(); i++) {
      if (!collect(lanes.busy.get(i)) && !all) {
        break;
      }
    }
    return finish();
  }

  private boolean collect(Lanes.Lane lane) {
    Run last = null;
    for (Run run : lane.runs) {
      if (!run.retired) {
        int status = driver.status(Objects.requireNonNull(run.end));
        if (status < 0) {
          confirm(run);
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

  /**
   * Collects a run that has ended, after all that it waited for, so that outcomes come in
   * dependency order.
   */
  private void collectThrough(Run last) {
    for (Iterator<Run> runs = last.lane.runs.iterator(); !last.retired; ) {
      Run run = runs.next();
      if (!run.retired) {
        for (Run other : run.after) {
          collectThrough(other);
        }
        run.retired = true;
        ended.add(run);
      }
    }
  }

  private void confirm(Run run) {
    try {
      driver.confirm(run.signals);
    } catch (ClactorException e) {
      throw new DeviceFault("a command did not really succeed", e);
    }
  }

  private boolean finish() {
    if (ended.isEmpty()) {
      return false;
    }
    ended.forEach(this::confirm);
    long now = System.nanoTime();
    shares.divide(ended, now);
    for (Run run : ended) {
      finish(run, now);
    }
    ended.clear();
    return true;
  }

  private void finish(Run run, long now) {
    double scale = (double) run.share / (double) Math.max(1, run.estimate);
    for (Task task : run.tasks) {
      EventRecord.Times times = null;
      long share = (long) (scale * (double) task.estimate);
      if (station.settings.profiling) {
        long[] read = driver.profile(Objects.requireNonNull(task.signal));
        times = new EventRecord.Times(read[0], read[1], read[2], read[3]);
      }
      if (task.kernel != null) {
        Work.Launch launch = Steps.launchOf(task);
        task.kernel.record(launch.items(), launch.shape(), Math.max(1, share), run.elapsedPerStep);
      }
      task.tenant.charge(share - task.estimate);
      task.run = null;
      task.signal = null;
      sink.confirmed(
          task,
          run.lane.index,
          now,
          times == null ? share : times.endNanos() - times.startNanos(),
          times);
    }
    lanes.remove(run);
    run.waiters.forEach(sink::unpark);
    run.after = List.of();
    run.waiters = List.of();
    run.tasks.clear();
    station.counters.liveEvents.addAndGet(-run.signals.size());
    run.signals.forEach(driver::release);
  }

  /** Asks for a callback at the end of each lane's oldest run. {@code then} runs on the actor. */
  void arm(Runnable then) {
    for (Lanes.Lane lane : lanes.busy) {
      Run run = lane.runs.element();
      if (!run.armed) {
        run.armed = true;
        try {
          driver.onEnd(Objects.requireNonNull(run.end), () -> station.inbox.post(then));
        } catch (DriverException refused) {
          // The watchdog will find it, as it does a callback that never fires.
        }
      }
    }
  }

  /** Throws if the oldest run has passed the time limit. */
  void checkProgress(long now) {
    if (oldest == null || oldest.retired) {
      oldest = null;
      for (Lanes.Lane lane : lanes.busy) {
        Run run = lane.runs.element();
        oldest = oldest == null || run.openedAt - oldest.openedAt < 0 ? run : oldest;
      }
      oldestSince = now;
    } else if (now - oldestSince > station.settings.timeLimit) {
      throw new DeviceFault(
          "a command ran for more than clactor.queue.time-limit, "
              + Duration.ofNanos(station.settings.timeLimit),
          null);
    }
  }
}
