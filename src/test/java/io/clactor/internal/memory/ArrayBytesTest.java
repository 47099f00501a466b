package io.clactor.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ArrayBytesTest {
  /** Boxes count bytes, so the pieces of a transfer can meet inside an entry. */
  @Test
  void threadsThatWriteOtherBytesOfOneEntryKeepEachOthersWrites() {
    long[] array = new long[1];
    CompletableFuture<Integer> other = CompletableFuture.supplyAsync(() -> lostWrites(array, 0));
    assertThat(lostWrites(array, 4) + other.join()).isZero();
  }

  private static int lostWrites(long[] array, int position) {
    ByteBuffer half = ByteBuffer.allocate(4);
    int lost = 0;
    for (int i = 0; i < 1_000_000; i++) {
      ArrayBytes.read(array, position, half, 0, 4);
      lost += half.getInt(0) == i ? 0 : 1;
      ArrayBytes.write(array, position, half.putInt(0, i + 1), 0, 4);
    }
    return lost;
  }
}
