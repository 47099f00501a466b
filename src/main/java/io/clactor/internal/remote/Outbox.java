package io.clactor.internal.remote;

import com.google.protobuf.ByteString;
import io.clactor.error.ClactorException;
import io.clactor.error.SpoiledException;
import io.clactor.internal.remote.wire.Wire;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Holds a client's requests in order until they may be sent, and its steps until they end. Safe on
 * any thread.
 *
 * <p>A step whose bytes travel in a message can have to wait here, and all behind it then waits
 * too. One reason is flow control: the node accepts only a window of unfinished bytes. The other is
 * order: a node cannot see the client's memory, so it cannot know that a write takes its bytes from
 * where an earlier read has yet to put them.
 */
final class Outbox {
  /**
   * The host bytes of a step that travel in a message. A read step fills them, and a write step
   * sends them.
   */
  record HostBytes(TransferMemory memory, int offset, int length, boolean isRead) {
    ByteBuffer slice() {
      return memory.bytes().slice(offset, length);
    }

    boolean overlaps(HostBytes other) {
      return memory == other.memory
          && offset < other.offset + other.length
          && other.offset < offset + length;
    }

    boolean covers(HostBytes other) {
      return overlaps(other)
          && offset <= other.offset
          && other.offset + other.length <= offset + length;
    }
  }

  private record Item(
      Wire.Request request, @Nullable HostBytes host, @Nullable RemoteEvent event) {}

  private static final int BATCH_BYTES = 128 << 10;

  private final SessionClient client;
  private final Queue<Item> queued = new ConcurrentLinkedQueue<>();
  private final Map<Long, Item> unfinished = new ConcurrentHashMap<>();

  /** The read steps whose data has not arrived. */
  private final Set<Long> unfilled = new HashSet<>();

  /** Why steps were refused, by their numbers, until the scheduler has taken that. */
  private final Map<Long, ClactorException> refusals = new ConcurrentHashMap<>();

  /** The host bytes that refused reads did not bring, so that no write may take them for data. */
  private final List<HostBytes> spoiled = new ArrayList<>();

  /** The bytes that are left of the transfer window. */
  private long window;

  /** Whether the first request had to wait, so that progress must try it again. */
  private boolean held;

  private boolean closed;

  /** The bytes that the queued steps write or read. */
  private final AtomicLong queuedBytes = new AtomicLong();

  Outbox(SessionClient client) {
    this.client = client;
  }

  synchronized void open(long transferWindow) {
    window = transferWindow;
  }

  void add(Wire.Request.Builder request) {
    queued.add(new Item(request.build(), null, null));
  }

  void add(Wire.Step.Builder step, @Nullable HostBytes host, @Nullable RemoteEvent event) {
    queuedBytes.addAndGet(host == null ? 0 : host.length());
    step.setReport(host != null || event != null);
    queued.add(new Item(Wire.Request.newBuilder().setStep(step).build(), host, event));
  }

  boolean isWaiting() {
    return !unfinished.isEmpty();
  }

  boolean hasQueued() {
    return !queued.isEmpty();
  }

  /** Whether a flush would copy little, and not wait for another thread that copies much. */
  boolean isLight() {
    return unfinished.isEmpty() && queuedBytes.get() <= BATCH_BYTES;
  }

  /** Sends all that may go now. Without shared memory this copies the bytes to write. */
  synchronized void flush() {
    List<Wire.Request> batch = new ArrayList<>();
    int bytes = 0;
    for (Item item = queued.peek();
        !closed && item != null && tryReserve(item);
        item = queued.peek()) {
      queued.remove();
      Wire.Request request = complete(item);
      if (request.getStep().getReport()) {
        unfinished.put(request.getStep().getNumber(), item);
      }
      batch.add(request);
      bytes += request.getSerializedSize();
      if (bytes >= BATCH_BYTES) {
        client.send(batch);
        batch.clear();
        bytes = 0;
      }
    }
    if (!batch.isEmpty()) {
      client.send(batch);
    }
  }

  private boolean tryReserve(Item item) {
    HostBytes host = item.host();
    if (host == null) {
      return true;
    }
    held = host.length() > window || host.memory().awaitsData(host.offset(), host.length());
    if (!held) {
      window -= host.length();
      queuedBytes.addAndGet(-host.length());
      if (host.isRead()) {
        host.memory().expectData(host.offset(), host.length());
        unfilled.add(item.request().getStep().getNumber());
      }
    }
    return !held;
  }

  /** Adds to a request what is known only as it leaves. */
  private Wire.Request complete(Item item) {
    HostBytes host = item.host();
    if (host == null) {
      if (item.request().hasClearMarks()) {
        spoiled.clear();
      }
      return item.request();
    } else if (host.isRead()) {
      spoiled.removeIf(host::covers);
      return item.request();
    }
    Wire.Request.Builder request = item.request().toBuilder();
    request
        .getStepBuilder()
        // Its report only gives back some window, and there is room for any step without that.
        .setReportLater(item.event() == null && window >= Frames.MAX_TRANSFER_BYTES)
        .setSpoiled(!spoiled.isEmpty() && spoiled.stream().anyMatch(host::overlaps))
        .getWriteBuilder()
        .setData(ByteString.copyFrom(host.slice()));
    return request.build();
  }

  synchronized void received(Wire.Data data) {
    if (closed) {
      return;
    }
    Item item = unfinished.get(data.getStep());
    HostBytes host = item == null ? null : item.host();
    if (host == null
        || host.length() != data.getData().size()
        || !unfilled.remove(data.getStep())) {
      throw new ClactorException("step " + data.getStep() + " asked for no such data");
    }
    data.getData().copyTo(host.slice());
    host.memory().dataArrived(host.offset());
  }

  void received(Wire.Progress progress) {
    for (Wire.Ended ended : progress.getEndedList()) {
      if (ended.hasRefusal() && !refuse(ended)) {
        continue;
      }
      RemoteEvent event = finish(ended.getStep()).event();
      if (event != null) {
        event.stepEnded(ended.getStep(), ended.getTimesList());
      }
    }
    synchronized (this) {
      if (held) {
        // It may copy a whole window, and a small report may be read on a thread of the network.
        client.link().execute(this::flush);
      }
    }
  }

  /** Keeps a refusal, and says whether the step would have been reported in any case. */
  private synchronized boolean refuse(Wire.Ended ended) {
    ClactorException cause = Codec.decode(ended.getRefusal());
    Item item = unfinished.get(ended.getStep());
    refusals.put(
        ended.getStep(), ended.getSpoiled() ? new SpoiledException("a step", cause) : cause);
    HostBytes host = item == null ? null : item.host();
    if (host != null && unfilled.remove(ended.getStep())) {
      spoiled.add(host);
      host.memory().dataArrived(host.offset());
    }
    return item != null;
  }

  boolean hasRefusals() {
    return !refusals.isEmpty();
  }

  /** Why a step that has ended was refused, or null if it succeeded. It tells that only once. */
  @Nullable ClactorException takeRefusal(long step) {
    return refusals.remove(step);
  }

  private synchronized Item finish(long step) {
    Item item = unfinished.remove(step);
    if (item == null || unfilled.contains(step)) {
      throw new ClactorException("step " + step + " cannot have ended");
    }
    HostBytes host = item.host();
    if (host != null) {
      window += host.length();
    }
    return item;
  }

  /** Once this returns, no host bytes are touched from here. */
  synchronized void close() {
    closed = true;
    queued.clear();
  }
}
