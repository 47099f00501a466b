package io.clactor.bench.soak;

import io.clactor.command.Command;
import io.clactor.kernel.Arg;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.kernel.Program;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * One random command, described so that a device and the {@link Model} can both run it.
 *
 * @param from what it reads, if it reads anything besides {@code to}
 * @param to what it writes
 * @param data the bytes that it writes, or the array that it reads into
 */
@SuppressWarnings("ArrayRecordComponent") // Steps are never compared.
record Step(Kind kind, Span from, Span to, int value, byte[] data) {
  static final String SOURCE =
      """
      kernel void mix_in_place(global int* x, int value, int n) {
        int i = get_global_id(0);
        if (i < n) x[i] = (uint) x[i] * 31u + (uint) value;
      }
      kernel void accumulate(global const int* from, global int* to, int n) {
        int i = get_global_id(0);
        if (i < n) to[i] = (uint) to[i] * 3u + (uint) from[i];
      }
      kernel void count_up(global int* out, int value, int n) {
        int i = get_global_id(0);
        if (i < n) out[i] = (uint) value + (uint) i;
      }
      """;

  enum Kind {
    WRITE,
    READ,
    COPY,
    FILL,
    MIX_IN_PLACE,
    ACCUMULATE,
    COUNT_UP,
    HOST_INVERT;

    boolean readsItsOutput() {
      return this == MIX_IN_PLACE || this == ACCUMULATE || this == HOST_INVERT;
    }
  }

  /** Bytes of one of the buffers. */
  record Span(int buffer, int offset, int bytes) {
    static final Span NONE = new Span(0, 0, 0);

    int end() {
      return offset + bytes;
    }

    DeviceBuffer<byte[]> bytesOf(List<DeviceBuffer<byte[]>> buffers) {
      return buffers.get(buffer).slice(offset, bytes);
    }

    DeviceBuffer<int[]> intsOf(List<DeviceBuffer<byte[]>> buffers) {
      return buffers.get(buffer).cast(ElementType.INT).slice(offset / 4, bytes / 4);
    }
  }

  private static final byte[] NO_DATA = {};

  /** Each kind, as often as it should be drawn. */
  private static final List<Kind> KINDS =
      Stream.of(
              Collections.nCopies(12, Kind.WRITE),
              Collections.nCopies(16, Kind.READ),
              Collections.nCopies(10, Kind.COPY),
              Collections.nCopies(10, Kind.FILL),
              Collections.nCopies(12, Kind.MIX_IN_PLACE),
              Collections.nCopies(12, Kind.ACCUMULATE),
              Collections.nCopies(6, Kind.COUNT_UP),
              List.of(Kind.HOST_INVERT))
          .flatMap(List::stream)
          .toList();

  static Step read(Span from) {
    return new Step(Kind.READ, from, Span.NONE, 0, new byte[from.bytes()]);
  }

  /**
   * A step on buffers of these sizes, which are multiples of 4.
   *
   * @param longest the most bytes that it may touch, which fit into one of the buffers
   * @param prefixes whether kernels take only slices at offset 0
   */
  static Step random(SplittableRandom random, int[] sizes, int longest, boolean prefixes) {
    Kind kind = KINDS.get(random.nextInt(KINDS.size()));
    boolean launch = kind == Kind.MIX_IN_PLACE || kind == Kind.ACCUMULATE || kind == Kind.COUNT_UP;
    int unit = launch ? 4 : 1;
    int bytes = unit * random.nextInt(1, longest / unit + 1);
    Supplier<Span> spans = () -> span(random, sizes, bytes, unit, launch && prefixes);
    Span span = spans.get();
    return switch (kind) {
      case READ -> read(span);
      case WRITE -> {
        byte[] data = new byte[bytes];
        random.nextBytes(data);
        yield new Step(kind, Span.NONE, span, 0, data);
      }
      case COPY -> new Step(kind, spans.get(), span, 0, NO_DATA);
      case ACCUMULATE -> {
        Span from = spans.get();
        // Work-items would race on an overlap.
        boolean overlaps =
            from.buffer() == span.buffer()
                && from.offset() < span.end()
                && span.offset() < from.end();
        yield overlaps ? read(span) : new Step(kind, from, span, 0, NO_DATA);
      }
      case FILL, MIX_IN_PLACE, COUNT_UP, HOST_INVERT ->
          new Step(kind, Span.NONE, span, random.nextInt(), NO_DATA);
    };
  }

  /**
   * A crowd on one small buffer: many writers of slices, many readers of all of it, a kernel that
   * reads all and writes a slice, and then more of each.
   */
  static List<Step> crowd(SplittableRandom random, int[] sizes) {
    int buffer = random.nextInt(2);
    Span whole = new Span(buffer, 0, sizes[buffer]);
    Supplier<Span> slices =
        () ->
            new Span(
                buffer, 4 * random.nextInt(8, sizes[buffer] / 4 - 8), 4 * random.nextInt(1, 8));
    Span wide = random.nextBoolean() ? whole : new Span(buffer, 100, sizes[buffer] - 200);
    List<Step> steps = new ArrayList<>();
    steps.add(new Step(Kind.FILL, Span.NONE, whole, random.nextInt(), NO_DATA));
    for (int wave = 0; wave < 2; wave++) {
      for (int i = random.nextInt(24); i > 0; i--) {
        steps.add(new Step(Kind.FILL, Span.NONE, slices.get(), random.nextInt(), NO_DATA));
      }
      for (int i = random.nextInt(32); i > 0; i--) {
        steps.add(read(random.nextInt(16) == 0 ? whole : wide));
      }
      if (random.nextBoolean()) {
        steps.add(new Step(Kind.ACCUMULATE, whole, slices.get(), 0, NO_DATA));
      }
    }
    return steps;
  }

  private static Span span(
      SplittableRandom random, int[] sizes, int bytes, int unit, boolean prefix) {
    int buffer;
    do {
      buffer = random.nextInt(sizes.length);
    } while (sizes[buffer] < bytes);
    int offset = prefix ? 0 : unit * random.nextInt((sizes[buffer] - bytes) / unit + 1);
    // An aligned slice becomes a sub-buffer, which is another path than an odd offset's.
    return new Span(buffer, random.nextInt(4) == 0 ? offset & -512 : offset, bytes);
  }

  Command command(List<DeviceBuffer<byte[]>> buffers, Program program) {
    return switch (kind) {
      case WRITE -> Command.write(to.bytesOf(buffers), data);
      case READ -> Command.read(from.bytesOf(buffers), data);
      case COPY -> Command.copy(from.bytesOf(buffers), to.bytesOf(buffers));
      case FILL -> Command.fill(to.bytesOf(buffers), (byte) value);
      case MIX_IN_PLACE -> launch(program.kernel("mix_in_place"), to.intsOf(buffers), value);
      case ACCUMULATE ->
          launch(program.kernel("accumulate"), from.intsOf(buffers), to.intsOf(buffers));
      case COUNT_UP -> launch(program.kernel("count_up"), Arg.out(to.intsOf(buffers)), value);
      case HOST_INVERT -> Command.host(views -> invert(views.get(0)), to.bytesOf(buffers));
    };
  }

  /** One group size for all, because PoCL compiles a kernel anew for each. */
  private Command launch(Kernel kernel, Object first, Object second) {
    int items = to.bytes() / 4;
    return Command.launch(kernel, NDRange.of(items).local(32).roundedUp(), first, second, items);
  }

  static void invert(ByteBuffer bytes) {
    for (int i = bytes.position(); i < bytes.limit(); i++) {
      bytes.put(i, (byte) ~bytes.get(i));
    }
  }

  @Override
  public String toString() {
    return kind + (from.bytes() == 0 ? "" : " from " + from) + (to.bytes() == 0 ? "" : " to " + to);
  }
}
