package io.clactor.internal.pointer;

import static io.clactor.memory.ElementType.INT;
import static io.clactor.testing.Checks.afterCollection;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.internal.memory.View;
import io.clactor.memory.DeviceBuffer;
import io.clactor.testing.DeviceFixture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HandleTableTest extends DeviceFixture {
  @Test
  void hasOneEntryForABufferHoweverManyViewsAsk() {
    HandleTable table = new HandleTable();
    DeviceBuffer<int[]> buffer = ints(1000);
    long first = table.handleOf(new Position((View) buffer, 0));
    for (int i = 0; i < 1000; i++) {
      assertThat(table.handleOf(new Position((View) buffer.slice(i, 1), 0)))
          .isEqualTo(first + 4L * i);
    }
    assertThat(table.size()).isOne();
  }

  @Test
  void forgetsBuffersThatAreGoneAndNeverRepeatsANumber() {
    HandleTable table = new HandleTable();
    long[] handles =
        IntStream.range(0, 1000).mapToLong(i -> handleOfAClosedBuffer(table)).toArray();
    assertThat(handles).doesNotHaveDuplicates();
    afterCollection(() -> assertThat(table.size()).isZero());
  }

  private long handleOfAClosedBuffer(HandleTable table) {
    try (DeviceBuffer<int[]> buffer = device().allocate(INT, 1)) {
      return table.handleOf(new Position((View) buffer, 0));
    }
  }
}
