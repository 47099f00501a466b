package io.clactor.internal.remote;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.clactor.error.ClactorException;
import io.clactor.internal.remote.wire.Wire;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * A byte stream in each direction, made reliable on top of messages that may be lost, repeated or
 * reordered. The bytes are cut into numbered segments, which the sender keeps until they are
 * acknowledged, and which the receiver hands on once each and in order. For one thread at a time.
 */
final class ReliableStream {
  /** The most segments that may be unacknowledged. Pekko drops messages only far above this. */
  private static final int WINDOW = 32;

  /** Fewer segments than this wait for one that goes the other way to acknowledge them. */
  private static final int ACKNOWLEDGE_AFTER = 4;

  private final int segmentBytes;
  private final Consumer<Wire.Segment> wire;
  private final Deque<ByteBuffer> unsent = new ArrayDeque<>();
  private final NavigableMap<Long, ByteString> unacknowledged = new TreeMap<>();
  private final Map<Long, ByteString> outOfOrder = new HashMap<>();
  private long unsentBytes;
  private long lastSent;
  private long lastReceived;
  private long lastAcknowledged;

  /** Whether the peer has sent a segment again, or one is missing, so that it needs news now. */
  private boolean disordered;

  ReliableStream(int segmentBytes, Consumer<Wire.Segment> wire) {
    this.segmentBytes = segmentBytes;
    this.wire = wire;
  }

  long unsentBytes() {
    return unsentBytes;
  }

  /** The number of the oldest segment that is not acknowledged, or 0. */
  long oldestUnacknowledged() {
    return unacknowledged.isEmpty() ? 0 : unacknowledged.firstKey();
  }

  int unacknowledged() {
    return unacknowledged.size();
  }

  boolean mustAcknowledge() {
    return disordered || lastReceived - lastAcknowledged >= ACKNOWLEDGE_AFTER;
  }

  void add(ByteBuffer bytes) {
    unsent.add(bytes);
    unsentBytes += bytes.remaining();
  }

  /** Sends what the window has room for, and an acknowledgement that cannot wait. */
  void flush() {
    while (unsentBytes > 0 && unacknowledged.size() < WINDOW) {
      ByteString segment = take((int) Math.min(segmentBytes, unsentBytes));
      unacknowledged.put(++lastSent, segment);
      emit(lastSent, segment);
    }
    if (mustAcknowledge()) {
      acknowledge();
    }
  }

  /**
   * Sends one segment whose bytes the caller supplies. The window must have room, and nothing may
   * be unsent.
   *
   * @param send sends the bytes under this head, and gives them, in case they must go again
   */
  void sendSegment(Function<Wire.Segment, ByteString> send) {
    assert unsentBytes == 0 && unacknowledged.size() < WINDOW;
    ByteString data = send.apply(head(lastSent + 1).build());
    unacknowledged.put(++lastSent, data);
  }

  /** The next unsent bytes, which are not copied. */
  private ByteString take(int length) {
    ByteString taken = ByteString.EMPTY;
    while (taken.size() < length) {
      ByteBuffer first = unsent.element();
      int count = Math.min(first.remaining(), length - taken.size());
      taken =
          taken.concat(
              UnsafeByteOperations.unsafeWrap(
                  first.array(), first.arrayOffset() + first.position(), count));
      if (!first.position(first.position() + count).hasRemaining()) {
        unsent.remove();
      }
    }
    unsentBytes -= length;
    return taken;
  }

  /** Acknowledges what has arrived, unless the peer knows of it. */
  void acknowledge() {
    if (disordered || lastReceived > lastAcknowledged) {
      emit(0, ByteString.EMPTY);
    }
  }

  void resend() {
    unacknowledged.forEach(this::emit);
  }

  /** Takes a segment, and gives the bytes that can now be read, in order. */
  List<ByteString> receive(Wire.Segment segment) {
    long number = segment.getNumber();
    if (segment.getAcknowledged() > lastSent || number < 0 || number > lastReceived + WINDOW) {
      throw new ClactorException("segment " + number + " is outside the window");
    }
    unacknowledged.headMap(segment.getAcknowledged(), true).clear();
    disordered |= number != 0 && number != lastReceived + 1;
    if (number > lastReceived) {
      outOfOrder.put(number, segment.getData());
    }
    List<ByteString> ready = new ArrayList<>(1);
    while (outOfOrder.containsKey(lastReceived + 1)) {
      ready.add(outOfOrder.remove(++lastReceived));
    }
    return ready;
  }

  private void emit(long number, ByteString data) {
    wire.accept(head(number).setData(data).build());
  }

  /** Every segment also acknowledges all that has arrived. */
  private Wire.Segment.Builder head(long number) {
    disordered = false;
    lastAcknowledged = lastReceived;
    return Wire.Segment.newBuilder().setNumber(number).setAcknowledged(lastReceived);
  }
}
