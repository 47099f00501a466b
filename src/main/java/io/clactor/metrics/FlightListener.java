package io.clactor.metrics;

import io.clactor.Device;
import io.clactor.DeviceListener;
import io.clactor.DeviceState;
import io.clactor.command.CommandType;
import io.clactor.command.DeviceStats;
import io.clactor.command.Event;
import io.clactor.error.ClactorException;
import java.util.List;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.Period;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;
import org.jspecify.annotations.Nullable;

/** Turns what one device tells into flight recorder events. Safe on any thread. */
final class FlightListener implements DeviceListener {
  @Category("Clactor")
  @StackTrace(false)
  abstract static class DeviceEvent extends jdk.jfr.Event {
    @Label("Device")
    @Nullable String device;

    @Label("Device Index")
    int index;
  }

  @Name("io.clactor.Command")
  @Label("Command")
  @Description("A command succeeded")
  static final class Completed extends DeviceEvent {
    @Label("Name")
    @Nullable String name;

    @Label("Type")
    @Nullable String type;

    @Label("Kernel")
    @Nullable String kernel;

    @Label("Lane")
    int lane;

    @Label("Bytes")
    @DataAmount
    long bytes;

    @Label("Scheduler Wait")
    @Timespan
    long schedulerWait;

    @Label("Device Time")
    @Timespan
    long deviceTime;
  }

  @Name("io.clactor.CommandFailure")
  @Label("Command Failure")
  @Description("A command was refused, failed, expired or was cancelled")
  static final class Failed extends DeviceEvent {
    @Label("Name")
    @Nullable String name;

    @Label("Type")
    @Nullable String type;

    @Label("Reason")
    @Nullable String reason;

    @Label("Message")
    @Nullable String message;

    @Label("May Have Run")
    boolean mayHaveRun;
  }

  @Name("io.clactor.DeviceState")
  @Label("Device State")
  @Description("A device's state when recording began, or a new one")
  static final class StateChanged extends DeviceEvent {
    @Label("State")
    @Nullable String state;
  }

  @Name("io.clactor.DeviceStatistics")
  @Label("Device Statistics")
  @Description("A device's gauges and counters")
  @Period("1 s")
  static final class Statistics extends DeviceEvent {
    @Label("Pending Commands")
    long pendingCommands;

    @Label("Live Buffers")
    long liveBuffers;

    @Label("Leaked Buffers")
    long leaks;

    @Label("Open Memory")
    @DataAmount
    long openBytes;

    @Label("Device Memory")
    @DataAmount
    long deviceBytes;

    @Label("Pinned Memory")
    @DataAmount
    long pinnedBytes;

    @Label("Written")
    @DataAmount
    long bytesWritten;

    @Label("Read")
    @DataAmount
    long bytesRead;
  }

  private final Device device;
  private final int index;

  FlightListener(Device device, int index) {
    this.device = device;
    this.index = index;
  }

  /** Lists the events in tools before the first one happens. */
  static void registerEventTypes() {
    List.of(Completed.class, Failed.class, StateChanged.class).forEach(FlightRecorder::register);
  }

  void attach() {
    device.addListener(this);
  }

  void detach() {
    device.removeListener(this);
  }

  @Override
  public void commandCompleted(Event event) {
    Completed record = new Completed();
    if (record.isEnabled()) {
      record.name = event.name();
      record.type = event.type().name();
      record.kernel = event.kernel().orElse(null);
      record.lane = event.lane();
      record.bytes = event.bytes();
      record.schedulerWait = event.schedulerWait().toNanos();
      record.deviceTime = event.deviceTime().toNanos();
      commit(record);
    }
  }

  @Override
  public void commandFailed(CommandType type, String name, ClactorException failure) {
    Failed record = new Failed();
    record.name = name;
    record.type = type.name();
    record.reason = FailureKind.of(failure).label();
    record.message = failure.getMessage();
    record.mayHaveRun = failure.mayHaveRun();
    commit(record);
  }

  @Override
  public void stateChanged(DeviceState state) {
    StateChanged record = new StateChanged();
    record.state = state.name();
    commit(record);
  }

  void sample() {
    DeviceStats stats = device.stats();
    Statistics record = new Statistics();
    record.pendingCommands = stats.pendingCommands();
    record.liveBuffers = stats.liveBuffers();
    record.leaks = stats.leaks();
    record.openBytes = stats.openBytes();
    record.deviceBytes = stats.deviceBytes();
    record.pinnedBytes = stats.pinnedBytes();
    record.bytesWritten = stats.bytesWritten();
    record.bytesRead = stats.bytesRead();
    commit(record);
  }

  private void commit(DeviceEvent record) {
    record.device = device.info().name();
    record.index = index;
    record.commit();
  }
}
