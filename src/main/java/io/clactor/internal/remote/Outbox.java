package io.clactor.internal.remote;

import com.google.protobuf.ByteString;
import io.clactor.error.ClactorException;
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
import org.jspecify.annotations.Nullable;

/**
 * The requests that must keep their order, from when they are queued until their steps end. Safe on
 * any thread.
 *
 * <p>A node orders steps by the device memory that they use, but cannot see the client's. So a
 * transfer in messages stays here, with all behind it, while an earlier read has yet to fill its
 * host bytes. It also stays while the window is full, which is the flow control.
 */
final class Outbox {
  /**
   * The host bytes of a step that travel in a message. {@code filling} says that the step writes
   * them.
   */
  record HostBytes(HostMemory memory, int offset, int length, boolean filling) {
    ByteBuffer slice() {
      return memory.bytes().slice(offset, length);
    }
  }

  private record Item(Wire.Request request, @Nullable HostBytes host, @Nullable Ticket ticket) {}

  private static final int BATCH_BYTES = 128 << 10;

  private final Conversation conversation;
  private final Queue<Item> queued = new ConcurrentLinkedQueue<>();
  private final Map<Long, Item> unfinished = new ConcurrentHashMap<>();
  private final Set<Long> unfilled = new HashSet<>();
  private long window;
  private boolean held;
  private boolean closed;

  Outbox(Conversation conversation) {
    this.conversation = conversation;
  }

  synchronized void open(long transferWindow) {
    window = transferWindow;
  }

  void add(Wire.Request.Builder request) {
    queued.add(new Item(request.build(), null, null));
  }

  void add(Wire.Step.Builder step, @Nullable HostBytes host, @Nullable Ticket ticket) {
    step.setReport(host != null || ticket != null);
    queued.add(new Item(Wire.Request.newBuilder().setStep(step).build(), host, ticket));
  }

  boolean isWaiting() {
    return !unfinished.isEmpty();
  }

  boolean hasQueued() {
    return !queued.isEmpty();
  }

  /** Sends all that may go now. Without shared memory this copies the bytes to write. */
  synchronized void flush() {
    List<Wire.Request> batch = new ArrayList<>();
    int bytes = 0;
    for (Item item = queued.peek();
        !closed && item != null && tryClaim(item);
        item = queued.peek()) {
      queued.remove();
      Wire.Request request = withData(item);
      if (request.getStep().getReport()) {
        unfinished.put(request.getStep().getNumber(), item);
      }
      batch.add(request);
      bytes += request.getSerializedSize();
      if (bytes >= BATCH_BYTES) {
        conversation.send(batch);
        batch.clear();
        bytes = 0;
      }
    }
    if (!batch.isEmpty()) {
      conversation.send(batch);
    }
  }

  private boolean tryClaim(Item item) {
    HostBytes host = item.host();
    if (host == null) {
      return true;
    }
    held = host.length() > window || host.memory().awaitsData(host.offset(), host.length());
    if (!held) {
      window -= host.length();
      if (host.filling()) {
        host.memory().expectData(host.offset(), host.length());
        unfilled.add(item.request().getStep().getNumber());
      }
    }
    return !held;
  }

  private static Wire.Request withData(Item item) {
    HostBytes host = item.host();
    if (host == null || host.filling()) {
      return item.request();
    }
    Wire.Request.Builder request = item.request().toBuilder();
    request.getStepBuilder().getWriteBuilder().setData(ByteString.copyFrom(host.slice()));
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
      Ticket ticket = finish(ended.getStep()).ticket();
      if (ticket != null) {
        ticket.stepEnded(ended.getStep(), ended.getTimesList());
      }
    }
    synchronized (this) {
      if (held) {
        flush();
      }
    }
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
