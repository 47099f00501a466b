package io.clactor.graph;

import io.clactor.Device;
import io.clactor.DeviceListener;
import io.clactor.RequestRunner;
import io.clactor.error.ClosedException;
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
  private final Set<ResidentVersion<A>> versions = new HashSet<>();
  private @Nullable ResidentVersion<A> current;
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
    if (runner instanceof DeviceGroup group) {
      try {
        group.watch(resident);
      } catch (ClosedException e) {
        return CompletableFuture.failedFuture(e);
      }
    } else {
      resident.joined((Device) runner);
    }
    CompletableFuture<Void> uploaded;
    try {
      uploaded = resident.replaceFrom(data);
    } catch (RuntimeException e) {
      resident.close();
      throw e;
    }
    CompletableFuture<Resident<A>> result = new CompletableFuture<>();
    uploaded.whenComplete(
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
    ResidentVersion<A> next;
    List<CompletableFuture<?>> uploads = new ArrayList<>();
    synchronized (lock) {
      if (closed) {
        return CompletableFuture.failedFuture(closedError());
      }
      next = new ResidentVersion<>(type, data, ++versionsMade, runner instanceof DeviceGroup);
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
  private @Nullable Throwable settle(ResidentVersion<A> next, @Nullable Throwable failure) {
    synchronized (lock) {
      ResidentVersion<A> unused = next;
      if (!closed && failure == null && next.isNewerThan(current)) {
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
        CompletableFuture<?> upload;
        try {
          upload = current.uploadIfUp(device);
        } catch (RuntimeException e) {
          upload = CompletableFuture.failedFuture(e);
        }
        upload.whenComplete(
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
}
