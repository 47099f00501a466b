package io.clactor.internal.driver.jocl;

import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.internal.driver.Operation.Extent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class BufferBoxTest {
  private static final long GIB = 1L << 30;

  @Test
  void anOrdinaryBoxStaysWhole() {
    Extent extent = new Extent(4, 3, 2);
    assertThat(BufferBox.pieces(new BufferBox(9, 8, 32, 73), BufferBox.packed(extent), extent))
        .hasSize(1);
  }

  @Test
  void aBoxAtTheEndOfItsBufferLosesOnlyItsLastSliceAndRow() {
    Extent extent = new Extent(1, 1000, 1000);
    assertThat(
            BufferBox.pieces(
                new BufferBox(3, 4, 4000, 4_000_000), BufferBox.packed(extent), extent))
        .extracting(BufferBox.Piece::extent)
        .containsExactly(new Extent(1, 1000, 999), new Extent(1, 999, 1), new Extent(1, 1, 1));
  }

  @Test
  void piecesAreSafeAndMoveTheSameRows() {
    for (long offset : new long[] {0, 5, 2 * GIB - 1, 4 * GIB + 1, 33 * GIB + 5}) {
      for (long rowPitch : new long[] {1, 3, 1000, 2 * GIB, 4 * GIB + 8}) {
        for (long rows : new long[] {1, 2, 5}) {
          for (long slices : new long[] {1, 2, 7}) {
            for (long height : new long[] {rows, rows + 4 * GIB / rowPitch}) {
              Extent extent = new Extent(1, rows, slices);
              long end = offset + (slices - 1) * height * rowPitch + (rows - 1) * rowPitch + 1;
              check(new BufferBox(offset, rowPitch, height * rowPitch, end), extent);
            }
          }
        }
      }
    }
  }

  private static void check(BufferBox box, Extent extent) {
    BufferBox host = BufferBox.packed(extent);
    List<List<Long>> moved = new ArrayList<>();
    for (BufferBox.Piece piece : BufferBox.pieces(box, host, extent)) {
      moved.addAll(rows(piece));
      if (!piece.isRow()) {
        BufferBox from = piece.from();
        assertThat(Arrays.stream(from.origin())).allMatch(part -> part < 2 * GIB);
        assertThat(from.rowPitch()).isLessThan(2 * GIB);
        assertThat(from.slicePitch())
            .isGreaterThanOrEqualTo(from.rowPitch() * piece.extent().rows());
        assertThat(from.offset() + from.slicePitch() * piece.extent().slices())
            .isLessThanOrEqualTo(box.capacity());
        assertThat(from.slicePitch() % from.rowPitch()).isZero();
      }
    }
    assertThat(moved)
        .as("%s of %s", extent, box)
        .containsExactlyInAnyOrderElementsOf(rows(new BufferBox.Piece(box, host, extent)));
  }

  /** Where each row starts on both sides. */
  private static List<List<Long>> rows(BufferBox.Piece piece) {
    List<List<Long>> rows = new ArrayList<>();
    for (long z = 0; z < piece.extent().slices(); z++) {
      for (long y = 0; y < piece.extent().rows(); y++) {
        rows.add(List.of(start(piece.from(), y, z), start(piece.to(), y, z)));
      }
    }
    return rows;
  }

  private static long start(BufferBox box, long y, long z) {
    long[] origin = box.origin();
    return origin[0] + (origin[1] + y) * box.rowPitch() + (origin[2] + z) * box.slicePitch();
  }
}
