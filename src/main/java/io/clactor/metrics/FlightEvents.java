package io.clactor.metrics;

import io.clactor.Device;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import jdk.jfr.FlightRecorder;
import jdk.jfr.FlightRecorderListener;
import jdk.jfr.Recording;
import jdk.jfr.RecordingState;

/**
 * Sends what happens on devices to JDK Flight Recorder, as events named {@code io.clactor.*}. It
 * listens to the devices only while a recording runs, so it can stay installed. Safe on any thread.
 */
public final class FlightEvents implements AutoCloseable {
  private final List<FlightListener> listeners;
  private final Set<Long> running = new HashSet<>();
  private final Runnable sample;
  private final FlightRecorderListener watcher =
      new FlightRecorderListener() {
        @Override
        public void recordingStateChanged(Recording recording) {
          follow(recording);
        }
      };
  private boolean closed;

  private FlightEvents(List<Device> devices) {
    List<FlightListener> all =
        IntStream.range(0, devices.size())
            .mapToObj(index -> new FlightListener(devices.get(index), index))
            .toList();
    listeners = all;
    sample = () -> all.forEach(FlightListener::sample);
  }

  /** Offers the events of these devices to all recordings, running or future. */
  public static FlightEvents install(Device... devices) {
    return install(List.of(devices));
  }

  /** Offers the events of these devices to all recordings, running or future. */
  public static FlightEvents install(Collection<? extends Device> devices) {
    FlightEvents events = new FlightEvents(List.copyOf(devices));
    FlightListener.registerEventTypes();
    FlightRecorder.addPeriodicEvent(FlightListener.Statistics.class, events.sample);
    FlightRecorder.addListener(events.watcher);
    if (FlightRecorder.isInitialized()) {
      FlightRecorder.getFlightRecorder().getRecordings().forEach(events::follow);
    }
    return events;
  }

  private void follow(Recording recording) {
    // Asked outside our lock, because the recorder may call us while it holds its own. So the
    // answer can be stale by the time that it is used, and is checked again.
    RecordingState state;
    do {
      state = recording.getState();
      follow(recording.getId(), state == RecordingState.RUNNING);
    } while (state != recording.getState());
  }

  private synchronized void follow(long id, boolean runs) {
    if (runs && !closed) {
      if (running.add(id) && running.size() == 1) {
        listeners.forEach(FlightListener::attach);
      }
    } else if (running.remove(id) && running.isEmpty()) {
      listeners.forEach(FlightListener::detach);
    }
  }

  /** Stops sending events. */
  @Override
  public void close() {
    FlightRecorder.removeListener(watcher);
    FlightRecorder.removePeriodicEvent(sample);
    synchronized (this) {
      closed = true;
      running.clear();
      listeners.forEach(FlightListener::detach);
    }
  }
}
