package io.clactor.model;

import static io.clactor.testing.Checks.counting;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Device;
import io.clactor.bench.soak.Faults;
import io.clactor.command.Command;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.memory.DeviceBuffer;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Launches on random views of one buffer do what the same code does to one array. */
class AliasingTest extends ModelFixture {
  private static final int LENGTH = 2200;
  private static final int LAUNCHES = 400;
  private static final int[] OFFSETS = {0, 0, 0, 1, 3, 128, 130, 256, 1024};
  private static final int[] LENGTHS = {1, 4, 128, 200, 1100, LENGTH};

  /** It reads first, so the result is the same whether {@code c} is a copy or not. */
  private static final String SOURCE =
      """
      kernel void stir(global int *a, int na, global int *b, int nb, global const int *c, int nc) {
        uint sum = 1;
        for (int i = 0; i < nc; i++) sum = sum * 31 + c[i];
        for (int i = 0; i < na; i++) a[i] = (uint) a[i] + sum + i;
        for (int i = 0; i < nb; i++) b[i] = (uint) b[i] * 3 + 1;
      }
      """;

  private record Range(int offset, int length) {
    static Range of(Random random) {
      int offset = OFFSETS[random.nextInt(OFFSETS.length)];
      return new Range(offset, Math.min(LENGTH - offset, LENGTHS[random.nextInt(LENGTHS.length)]));
    }

    boolean partlyOverlaps(Range other) {
      return !equals(other)
          && offset + other.offset > 0
          && offset < other.offset + other.length
          && other.offset < offset + length;
    }
  }

  @ParameterizedTest(name = "after {0} other slices")
  @ValueSource(ints = {0, 1030})
  void threeViewsOfOneBufferEqualTheModel(int earlierSlices) {
    DeviceBuffer<int[]> whole = intsOf(counting(0, LENGTH));
    for (int length = 1; length <= earlierSlices; length++) {
      task("first_or", whole.slice(1024, length), 1, ints(1));
    }
    compare(device(), whole, new Random(earlierSlices));
  }

  @ParameterizedTest(name = "at most {0}")
  @ValueSource(ints = {1, 3, 8})
  void theyDoSoWhereTheDriverLimitsOverlappingSubBuffers(int most) {
    Device device = ownDevice("", new Faults().withMostOverlaps(most));
    DeviceBuffer<int[]> whole = ints(device, LENGTH);
    device.submit(Command.write(whole, counting(0, LENGTH)));
    compare(device, whole, new Random(most));
  }

  private static void compare(Device device, DeviceBuffer<int[]> whole, Random random) {
    Kernel stir = device.build(SOURCE).join().kernel("stir");
    int[] model = counting(0, LENGTH);
    for (int launch = 1; launch <= LAUNCHES; launch++) {
      Range a = Range.of(random);
      Range b =
          Stream.generate(() -> Range.of(random))
              .filter(other -> !a.partlyOverlaps(other))
              .findFirst()
              .orElseThrow();
      Range c = Range.of(random);
      device.submit(
          Command.launch(
              stir,
              NDRange.of(1),
              whole.slice(a.offset, a.length),
              a.length,
              whole.slice(b.offset, b.length),
              b.length,
              whole.slice(c.offset, c.length),
              c.length));
      stir(model, a, b, c);
      if (launch % 4 == 0) {
        assertThat(device.read(whole).join())
            .as("by launch %d, on %s, %s and %s", launch, a, b, c)
            .isEqualTo(model);
      }
    }
  }

  private static void stir(int[] model, Range a, Range b, Range c) {
    int sum = 1;
    for (int i = 0; i < c.length; i++) {
      sum = sum * 31 + model[c.offset + i];
    }
    for (int i = 0; i < a.length; i++) {
      model[a.offset + i] += sum + i;
    }
    for (int i = 0; i < b.length; i++) {
      model[b.offset + i] = model[b.offset + i] * 3 + 1;
    }
  }
}
