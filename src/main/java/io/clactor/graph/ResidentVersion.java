package io.clactor.graph;

import io.clactor.Device;
import io.clactor.DeviceState;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.error.ClactorException;
import io.clactor.error.DeviceLostException;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.memory.HostData;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** One value of a resident's data, with its copies. Guarded by the resident's lock. */
final class ResidentVersion<A> {
  private final ElementType<A> type;
  private final HostData data;
  private final long number;
  private final boolean inGroup;
  private final Map<Device, ResidentCopy<A>> copies = new HashMap<>();

  /** {@code inGroup} says that other devices can stand in for one that is gone. */
  ResidentVersion(ElementType<A> type, HostData data, long number, boolean inGroup) {
    this.type = type;
    this.data = data;
    this.number = number;
    this.inGroup = inGroup;
  }

  boolean isNewerThan(@Nullable ResidentVersion<A> other) {
    return other == null || other.number < number;
  }

  /** A copy that commands can use at once: the device orders them after its upload. */
  ResidentCopy<A> copyOn(Device device) {
    ResidentCopy<A> copy = copies.get(device);
    if (copy != null && copy.buffer().isOpen() && !copy.upload().isCompletedExceptionally()) {
      return copy;
    }
    drop(device);
    DeviceBuffer<A> buffer = device.allocate(type, data.byteSize() / type.byteSize());
    try {
      copy = new ResidentCopy<>(buffer, device.submit(Command.copy(data, buffer)));
    } catch (RuntimeException e) {
      buffer.close();
      throw e;
    }
    copies.put(device, copy);
    return copy;
  }

  /** Uploads to a device, but neither waits for nor fails with one that is down. */
  CompletableFuture<?> uploadIfUp(Device device) {
    DeviceState state = device.state();
    if (state == DeviceState.RESTARTING || (inGroup && !Member.mayServe(state))) {
      return CompletableFuture.completedFuture(null);
    }
    CompletableFuture<Event> upload;
    try {
      upload = copyOn(device).upload();
    } catch (ClactorException e) {
      upload = CompletableFuture.failedFuture(e);
    }
    return upload.handle(
        (event, failure) -> {
          if (failure != null && !isPassing(device, failure)) {
            throw new CompletionException(failure);
          }
          return failure == null;
        });
  }

  private boolean isPassing(Device device, Throwable failure) {
    boolean lost = CauseChain.find(failure, DeviceLostException.class) != null;
    boolean gone = !Member.mayServe(device.state());
    return inGroup ? lost || gone : lost && !gone;
  }

  void drop(Device device) {
    ResidentCopy<A> copy = copies.remove(device);
    if (copy != null) {
      copy.release();
    }
  }

  void close() {
    List.copyOf(copies.keySet()).forEach(this::drop);
  }
}
