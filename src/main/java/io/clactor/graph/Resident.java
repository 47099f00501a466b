package io.clactor.graph;

import io.clactor.Device;
import io.clactor.DeviceListener;
import io.clactor.DeviceState;
import io.clactor.RequestRunner;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.error.ClactorException;
import io.clactor.error.ClosedException;
import io.clactor.error.DeviceLostException;
import io.clactor.internal.support.Causes;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.memory.HostData;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Data that stays on a device, or on every member of a {@link DeviceGroup}, for graphs to read. It
 * keeps the host's data too, and uploads it again when a device recovers or joins the group, so
 * that data must not change while the resident holds it. Safe on any thread.
 *
 * @param <A> the Java array that holds the elements on the host
 */
public final class Resident<A> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Resident.class);

  private final RequestRunner runner;
  private final ElementType<A> type;

  // Guarded by lock. A group takes it while holding its own, so nothing here calls a group with it.
  private final Object lock = new Object();
  private final Map<Device, DeviceListener> devices = new HashMap<>();
  private final Set<Version> versions = new HashSet<>();
  private @Nullable Version current;
  private long versionsMade;
  private boolean closed;

  private Resident(RequestRunner runner, ElementType<A> type) {
    this.runner = runner;
    this.type = type;
  }

  /** Puts an array on each device of {@code runner}. The future waits for those that are up. */
  public static <A> CompletableFuture<Resident<A>> upload(
      RequestRunner runner, ElementType<A> type, A array) {
    return uploadFrom(runner, type, HostData.of(array));
  }

  /** As {@link #upload}, from a file, a byte buffer or a part of an array. */
  public static <A> CompletableFuture<Resident<A>> uploadFrom(
      RequestRunner runner, ElementType<A> type, HostData data) {
    Resident<A> resident = new Resident<>(runner, type);
    resident.checkSize(data);
    if (runner instanceof DeviceGroup group) {
      try {
        group.watch(resident);
      } catch (ClosedException e) {
        return CompletableFuture.failedFuture(e);
      }
    } else {
      resident.joined((Device) runner);
    }
    CompletableFuture<Resident<A>> result = new CompletableFuture<>();
    resident
        .replaceFrom(data)
        .whenComplete(
            (done, failure) -> {
              if (failure != null) {
                resident.close();
                result.completeExceptionally(failure);
              } else if (!result.complete(resident)) {
                resident.close();
              }
            });
    return result;
  }

  /** The type of the elements. */
  public ElementType<A> type() {
    return type;
  }

  /**
   * Uploads new data, of any length, beside the old and then swaps the two. Each call sees one or
   * the other, and those after the future see the new. If the upload fails, the old data stays.
   */
  public CompletableFuture<Void> replace(A array) {
    return replaceFrom(HostData.of(array));
  }

  /** As {@link #replace}, from a file, a byte buffer or a part of an array. */
  public CompletableFuture<Void> replaceFrom(HostData data) {
    checkSize(data);
    Version next;
    List<CompletableFuture<?>> uploads = new ArrayList<>();
    synchronized (lock) {
      if (closed) {
        return CompletableFuture.failedFuture(closedError());
      }
      next = new Version(data, ++versionsMade);
      try {
        for (Device device : devices.keySet()) {
          uploads.add(next.uploadIfUp(device));
        }
      } catch (RuntimeException e) {
        next.close();
        throw e;
      }
      versions.add(next);
    }
    CompletableFuture<Void> result = new CompletableFuture<>();
    CompletableFuture.allOf(uploads.toArray(CompletableFuture<?>[]::new))
        .handle(
            (done, failure) -> {
              Throwable error = settle(next, failure);
              return error == null ? result.complete(null) : result.completeExceptionally(error);
            });
    return result;
  }

  /** Swaps in an uploaded version, unless a later one has overtaken it. Returns why it failed. */
  private @Nullable Throwable settle(Version next, @Nullable Throwable failure) {
    synchronized (lock) {
      Version unused = next;
      if (!closed && failure == null && (current == null || current.number < next.number)) {
        unused = current;
        current = next;
        devices.keySet().forEach(this::restore);
      }
      if (unused != null) {
        versions.remove(unused);
        unused.close();
      }
      if (failure != null) {
        return Causes.unwrap(failure);
      }
      return closed ? closedError() : null;
    }
  }

  /**
   * A handle to the copy on a device, for commands outside a graph. They must only read it. The
   * caller closes the handle, and until then {@link #replace} leaves its data as it is.
   *
   * @throws IllegalArgumentException if the resident was not made for this device or its group
   * @throws ClosedException if the resident is closed
   */
  public DeviceBuffer<A> retain(Device device) {
    ResidentCopy<A> copy = borrow(device);
    try {
      return copy.buffer().retain();
    } finally {
      copy.release();
    }
  }

  /** The copy on a device, which stays open until the caller releases it. */
  ResidentCopy<A> borrow(Device device) {
    synchronized (lock) {
      if (current == null) {
        throw closedError();
      }
      if (!devices.containsKey(device)) {
        throw new IllegalArgumentException(
            "the resident is not on "
                + device.info().name()
                + "; upload it to that device or its group");
      }
      return current.copyOn(device).borrow();
    }
  }

  /** Frees every copy, once the calls that use it have finished. Closing twice is harmless. */
  @Override
  public void close() {
    synchronized (lock) {
      closed = true;
      current = null;
      List.copyOf(devices.keySet()).forEach(this::left);
      versions.clear();
    }
    if (runner instanceof DeviceGroup group) {
      group.unwatch(this);
    }
  }

  void joined(Device device) {
    DeviceListener listener =
        new DeviceListener() {
          @Override
          public void recovered() {
            restore(device);
          }
        };
    synchronized (lock) {
      if (!closed && devices.putIfAbsent(device, listener) == null) {
        device.addListener(listener);
        restore(device);
      }
    }
  }

  void left(Device device) {
    synchronized (lock) {
      DeviceListener listener = devices.remove(device);
      if (listener != null) {
        device.removeListener(listener);
        versions.forEach(version -> version.drop(device));
      }
    }
  }

  /** Uploads ahead of the first call. If that fails, the call tries again and gets the error. */
  private void restore(Device device) {
    synchronized (lock) {
      if (current != null && devices.containsKey(device)) {
        current
            .uploadIfUp(device)
            .whenComplete(
                (done, failure) -> {
                  if (failure != null) {
                    LOG.warn("Could not upload resident data to {}", device.info().name(), failure);
                  }
                });
      }
    }
  }

  private void checkSize(HostData data) {
    if (data.byteSize() % type.byteSize() != 0) {
      throw new IllegalArgumentException(
          "%d bytes are not whole elements of %s, %d bytes each"
              .formatted(data.byteSize(), type, type.byteSize()));
    }
  }

  private static ClosedException closedError() {
    return new ClosedException("the resident is closed");
  }

  /** One value of the data, with its copies. Guarded by the resident's lock. */
  private final class Version {
    private final HostData data;
    private final long number;
    private final Map<Device, ResidentCopy<A>> copies = new HashMap<>();

    Version(HostData data, long number) {
      this.data = data;
      this.number = number;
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
      if (state == DeviceState.RESTARTING
          || (runner instanceof DeviceGroup && !Member.mayServe(state))) {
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
      return runner instanceof DeviceGroup ? lost || gone : lost && !gone;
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
}
