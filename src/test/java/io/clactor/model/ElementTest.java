package io.clactor.model;

import static io.clactor.memory.ElementType.BYTE;
import static io.clactor.memory.ElementType.DOUBLE;
import static io.clactor.memory.ElementType.FLOAT;
import static io.clactor.memory.ElementType.HALF;
import static io.clactor.memory.ElementType.INT;
import static io.clactor.memory.ElementType.LONG;
import static io.clactor.memory.ElementType.SHORT;
import static io.clactor.memory.ElementType.UBYTE;
import static io.clactor.memory.ElementType.UINT;
import static io.clactor.memory.ElementType.ULONG;
import static io.clactor.memory.ElementType.USHORT;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.command.Command;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ElementTest extends ModelFixture {
  static Stream<ElementType<?>> scalars() {
    return Stream.of(BYTE, UBYTE, SHORT, USHORT, INT, UINT, LONG, ULONG, HALF, FLOAT, DOUBLE);
  }

  @ParameterizedTest
  @MethodSource("scalars")
  <A> void everyScalarAndVectorTravelsBitForBit(ElementType<A> scalar) {
    assertTravels(scalar, scalar.byteSize(), 5);
    assertTravels(scalar, scalar.byteSize(), (MIB + 64 * KIB) / scalar.byteSize() + 1);
    for (int width : new int[] {2, 3, 4, 8, 16}) {
      assertTravels(scalar.vector(width), scalar.byteSize() * (width == 3 ? 4 : width), 5);
    }
  }

  private <A> void assertTravels(ElementType<A> type, int elementBytes, int length) {
    byte[] bits = noise(elementBytes * length, length);
    DeviceBuffer<A> from = upload(BYTE, bits).cast(type);
    assertThat(from.length()).as("length in %s", type).isEqualTo(length);
    DeviceBuffer<A> to = allocate(type, length);
    submit(Command.write(to, read(from)));
    assertSameBytes(read(to.cast(BYTE)), bits, type.name());
  }

  @Test
  void aKernelSeesUnsignedAndHalfValues() {
    DeviceBuffer<double[]> out = allocate(DOUBLE, 5);
    short halfOfMinusOneAndAHalf = (short) 0xbe00;
    task(
        "widen",
        upload(UBYTE, new byte[] {-1}),
        upload(USHORT, new short[] {-1}),
        upload(UINT, new int[] {-1}),
        upload(ULONG, new long[] {Long.MIN_VALUE}),
        upload(HALF, new short[] {halfOfMinusOneAndAHalf}),
        out);
    assertThat(read(out)).containsExactly(255, 65_535, 4_294_967_295.0, 0x1p63, -1.5);
  }

  @Test
  void aThreeVectorTakesTheRoomOfFour() {
    DeviceBuffer<float[]> points =
        upload(FLOAT.vector(3), new float[] {1, 2, 3, 99, 10, 20, 30, 99});
    DeviceBuffer<float[]> sums = allocate(FLOAT, 2);
    assertThat(points.length()).isEqualTo(2);
    task("sum_threes", points, sums, 2);
    assertThat(read(sums)).containsExactly(6, 60);
    assertThat(read(points.slice(1, 1))).containsExactly(10, 20, 30, 99);
    assertMalformed(() -> device().copyOf(FLOAT.vector(3), new float[6]), "float3");
  }

  @Test
  void fillsWithScalarsAndVectors() {
    assertThat(filled(BYTE, (byte) -3)).containsExactly(-3, -3, -3);
    assertThat(filled(USHORT, 65_535)).containsOnly((short) -1);
    assertThat(filled(LONG, Long.MIN_VALUE + 1)).containsOnly(Long.MIN_VALUE + 1);
    assertThat(filled(DOUBLE, 0.1)).containsOnly(0.1);
    assertThat(filled(HALF, -1.5f)).containsOnly((short) 0xbe00);
    assertThat(filled(INT.vector(2), new int[] {1, 2})).containsExactly(1, 2, 1, 2, 1, 2);
    assertThat(filled(INT.vector(3), new int[] {1, 2, 3})).startsWith(1, 2, 3, 0, 1, 2, 3);
    assertMalformed(() -> Command.fill(ints(1), 1.5), 1.5, "int");
    assertMalformed(() -> Command.fill(allocate(BYTE, 1), 300), 300, "char");
    assertMalformed(() -> Command.fill(allocate(INT.vector(4), 1), new int[2]), "int4");
  }

  private <A> A filled(ElementType<A> type, Object value) {
    DeviceBuffer<A> buffer = allocate(type, 3);
    submit(Command.fill(buffer, value));
    return read(buffer);
  }

  /** OpenCL itself fills only with powers of two up to 128 bytes, at multiples of their size. */
  @ParameterizedTest
  @ValueSource(ints = {4, 12, 128, 256, 1001})
  void fillsWithStructsOfAnySizeAtAnyOffset(int size) {
    byte[] one = noise(size, size);
    int count = 2500;
    DeviceBuffer<byte[]> whole = allocate(BYTE, (long) size * count + 6);
    submit(
        Command.fill(whole.slice(3, (long) size * count).cast(ElementType.struct("S", size)), one));
    byte[] expected = new byte[size * count + 6];
    for (int i = 0; i < count; i++) {
      System.arraycopy(one, 0, expected, 3 + i * size, size);
    }
    assertSameBytes(read(whole), expected, "the fill");
  }
}
