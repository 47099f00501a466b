package io.clactor.model;

import static io.clactor.memory.ElementType.FLOAT;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.command.Command;
import io.clactor.kernel.Arg;
import io.clactor.kernel.NDRange;
import io.clactor.kernel.ProgramSource;
import io.clactor.memory.ElementType;
import io.clactor.memory.HostData;
import io.clactor.memory.ImageFormat;
import io.clactor.memory.Memory;
import io.clactor.memory.Rect;
import io.clactor.memory.Sampler;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ValueTest {
  private final Memory memory = HostData.of(new int[1]);
  private final Memory other = HostData.of(new int[2]);

  /** New instances, of which no two are equal. */
  private List<Object> values() {
    return List.of(
        NDRange.of(4),
        NDRange.of(4, 1),
        NDRange.of(4).local(2),
        NDRange.of(4).offset(2),
        Rect.of(4, 2, 1),
        Rect.of(2, 4, 1),
        Rect.of(4, 2, 2),
        Rect.of(4, 2, 1).at(1, 0, 0, 0, 0),
        Rect.of(4, 2, 1).at(0, 0, 0, 8, 16),
        Rect.of(4, 2, 1).at(0, 0, 0, 4, 16),
        Arg.local(4),
        Arg.local(8),
        Arg.in(memory),
        Arg.in(other),
        Arg.out(memory),
        FLOAT.vector(3),
        FLOAT.vector(4),
        ElementType.struct("Item", 16),
        ImageFormat.of(ImageFormat.Order.R, ImageFormat.Channel.FLOAT),
        ImageFormat.of(ImageFormat.Order.A, ImageFormat.Channel.FLOAT),
        Sampler.ofPixels(Sampler.Addressing.CLAMP, Sampler.Filter.LINEAR),
        Sampler.ofNormalized(Sampler.Addressing.CLAMP, Sampler.Filter.LINEAR),
        ProgramSource.of("a"),
        ProgramSource.of("a").withDefine("N", 1),
        ProgramSource.of("a").withHeader("n.h", ""),
        ProgramSource.of("a").withOptions("-w"));
  }

  @Test
  void valuesAreComparedHashedAndShownByTheirContents() {
    List<Object> values = values();
    List<Object> again = values();
    for (int i = 0; i < values.size(); i++) {
      assertThat(values.get(i))
          .hasSameHashCodeAs(again.get(i))
          .hasToString(again.get(i).toString());
      assertThat(values).filteredOn(again.get(i)::equals).containsExactly(values.get(i));
    }
    assertThat(values).map(Object::toString).doesNotHaveDuplicates();
  }

  @Test
  void aDefaultThatIsSpelledOutMakesNoDifference() {
    assertThat(NDRange.of(4, 2).offset(1, 1).offset(0, 0)).isEqualTo(NDRange.of(4, 2));
    assertThat(Rect.of(4, 2, 3).at(0, 0, 0, 4, 8)).isEqualTo(Rect.of(4, 2, 3));
  }

  @Test
  void aCommandStaysInASetWhenItsBytesChange() {
    ByteBuffer bytes = ByteBuffer.allocate(4);
    HostData data = HostData.of(bytes);
    List<Object> keys = List.of(data, Arg.out(data), Command.copy(memory, data));
    Set<Object> set = new HashSet<>(keys);
    bytes.putInt(0, 7);
    assertThat(keys).allMatch(set::contains);
  }
}
