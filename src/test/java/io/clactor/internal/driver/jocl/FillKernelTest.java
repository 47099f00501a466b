package io.clactor.internal.driver.jocl;

import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.Operation;
import io.clactor.memory.MemoryFlag;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class FillKernelTest {
  private static final int SIZE = 9 << 20;
  private static final int REACH = 2;

  @Test
  void fillsExactlyItsRangeWithEveryLengthOfPattern() {
    try (OpenDriver open = new OpenDriver()) {
      FillKernel fills =
          new FillKernel(open.driver, OpenDriver.CONNECTOR.info().byteOrder(), REACH);
      Driver.Block block =
          open.own(open.driver.allocate(SIZE, Set.of(MemoryFlag.READ_WRITE), null));
      Operation near = new Operation.Fill(block, 0, REACH, new byte[1]);
      assertThat(fills.substitute(near)).isSameAs(near);

      open.run(new Operation.Fill(block, 0, SIZE, new byte[1]));
      byte[] expected = new byte[SIZE];
      SplittableRandom random = new SplittableRandom(1);
      Driver.Pinned host = open.driver.pin(SIZE);
      try {
        for (int length = 1; length <= 128; length *= 2) {
          for (int count : new int[] {SIZE / length - 4, 37, 1}) {
            byte[] pattern = new byte[length];
            random.nextBytes(pattern);
            Operation far =
                fills.substitute(
                    new Operation.Fill(block, 3L * length, (long) count * length, pattern));
            assertThat(far).isInstanceOf(Operation.Launch.class);
            open.run(far);
            for (int i = 0; i < count; i++) {
              System.arraycopy(pattern, 0, expected, (3 + i) * length, length);
            }
            open.run(new Operation.Read(block, 0, host, 0, SIZE));
            assertThat(host.bytes().mismatch(ByteBuffer.wrap(expected)))
                .as("first wrong byte of %d patterns of %d bytes", count, length)
                .isEqualTo(-1);
          }
        }
      } finally {
        host.release();
      }
    }
  }
}
