package io.clactor.bench.soak;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.IntBinaryOperator;
import java.util.stream.IntStream;

/** Buffers in plain Java, on which steps run one by one. For one thread. */
final class Model {
  private final ByteBuffer[] buffers;
  private final BitSet[] spoiled;

  Model(int[] sizes, ByteOrder order) {
    buffers =
        Arrays.stream(sizes)
            .mapToObj(size -> ByteBuffer.allocate(size).order(order))
            .toArray(ByteBuffer[]::new);
    spoiled = Arrays.stream(sizes).mapToObj(BitSet::new).toArray(BitSet[]::new);
  }

  /** Whether the step reads bytes that a failed one should have written. */
  boolean readsSpoiled(Step step) {
    return isSpoiled(step.from()) || (step.kind().readsItsOutput() && isSpoiled(step.to()));
  }

  private boolean isSpoiled(Step.Span span) {
    int first = spoiled[span.buffer()].nextSetBit(span.offset());
    return first >= 0 && first < span.end();
  }

  /** Notes that the step failed. */
  void spoil(Step step) {
    spoiled[step.to().buffer()].set(step.to().offset(), step.to().end());
  }

  /** Runs a step, and returns the number of bytes that the device read wrongly in it. */
  int run(Step step) {
    Step.Span from = step.from();
    Step.Span to = step.to();
    ByteBuffer source = buffers[from.buffer()];
    ByteBuffer target = buffers[to.buffer()];
    spoiled[to.buffer()].clear(to.offset(), to.end());
    int wrong = 0;
    switch (step.kind()) {
      case READ -> {
        for (int i = 0; i < from.bytes(); i++) {
          wrong += step.data()[i] == source.get(from.offset() + i) ? 0 : 1;
        }
      }
      case WRITE -> target.put(to.offset(), step.data());
      case COPY -> {
        byte[] between = new byte[to.bytes()];
        source.get(from.offset(), between);
        target.put(to.offset(), between);
      }
      case FILL ->
          IntStream.range(to.offset(), to.end()).forEach(i -> target.put(i, (byte) step.value()));
      case HOST_INVERT -> Step.invert(target.slice(to.offset(), to.bytes()));
      case MIX_IN_PLACE -> update(to, (i, old) -> old * 31 + step.value());
      case ACCUMULATE -> update(to, (i, old) -> old * 3 + source.getInt(from.offset() + 4 * i));
      case COUNT_UP -> update(to, (i, old) -> step.value() + i);
    }
    return wrong;
  }

  private void update(Step.Span span, IntBinaryOperator ofIndexAndValue) {
    ByteBuffer buffer = buffers[span.buffer()];
    for (int i = 0; i < span.bytes() / 4; i++) {
      int at = span.offset() + 4 * i;
      buffer.putInt(at, ofIndexAndValue.applyAsInt(i, buffer.getInt(at)));
    }
  }
}
