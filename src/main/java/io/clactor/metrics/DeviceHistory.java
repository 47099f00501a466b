package io.clactor.metrics;

import io.clactor.Device;
import io.clactor.DeviceListener;
import io.clactor.DeviceState;
import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.error.ClactorException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The latest things that happened on one device. Safe on any thread. */
final class DeviceHistory implements DeviceListener {
  private static final int MAX_TEXT = 256;
  private static final long CATCH_UP_NANOS = TimeUnit.SECONDS.toNanos(2);

  /** Something that happened. */
  sealed interface Entry {}

  /** A command that succeeded. Unlike its event, it holds no text of unbounded size. */
  record Work(
      String name,
      CommandType type,
      @Nullable String kernel,
      long bytes,
      int lane,
      long dispatched,
      long completed,
      long waitNanos,
      long deviceNanos,
      Event.@Nullable Profile profile)
      implements Entry {}

  /** A failure or a new state, at the time when it was heard. */
  record Moment(String name, String category, String detail, long nanos) implements Entry {}

  private final Device device;
  private final int capacity;
  private final Deque<Entry> entries = new ArrayDeque<>();

  private long dropped;
  private long heard;
  private boolean knowsState;
  private volatile long completedBefore;
  private volatile boolean stopped;

  private DeviceHistory(Device device, int capacity) {
    this.device = device;
    this.capacity = capacity;
  }

  static DeviceHistory start(Device device, int capacity) {
    DeviceHistory history = new DeviceHistory(device, capacity);
    device.addListener(history);
    history.completedBefore = device.stats().completed();
    return history;
  }

  @Override
  public void commandCompleted(Event event) {
    Work work =
        new Work(
            shorten(event.name()),
            event.type(),
            event.kernel().orElse(null),
            event.bytes(),
            event.lane(),
            event.dispatchedNanos(),
            event.completedNanos(),
            event.schedulerWait().toNanos(),
            event.deviceTime().toNanos(),
            event.profile().orElse(null));
    synchronized (this) {
      add(work);
      heard++;
      notifyAll();
    }
  }

  @Override
  public void commandFailed(CommandType type, String name, ClactorException failure) {
    add(new Moment(shorten(name), "failure", shorten(failure.toString()), System.nanoTime()));
  }

  @Override
  public synchronized void stateChanged(DeviceState state) {
    // The first is the state in which the device was found, and so no event.
    if (knowsState) {
      add(new Moment(state.name(), "state", "the device is " + state, System.nanoTime()));
    }
    knowsState = true;
  }

  private static String shorten(String text) {
    if (text.length() <= MAX_TEXT) {
      return text;
    }
    int end = Character.isHighSurrogate(text.charAt(MAX_TEXT - 1)) ? MAX_TEXT - 1 : MAX_TEXT;
    return text.substring(0, end) + "...";
  }

  private synchronized void add(Entry entry) {
    if (entries.size() == capacity) {
      entries.removeFirst();
      dropped++;
    }
    entries.addLast(entry);
  }

  /** Waits to hear of the commands that have succeeded, as their futures can be ahead of it. */
  void catchUp() {
    long expected = stopped ? 0 : device.stats().completed() - completedBefore;
    long deadline = System.nanoTime() + CATCH_UP_NANOS;
    synchronized (this) {
      try {
        while (heard < expected && deadline - System.nanoTime() > 0) {
          TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }

  void stop() {
    catchUp();
    stopped = true;
    device.removeListener(this);
  }

  String deviceName() {
    return device.info().name();
  }

  synchronized List<Entry> entries() {
    return List.copyOf(entries);
  }

  synchronized long dropped() {
    return dropped;
  }
}
