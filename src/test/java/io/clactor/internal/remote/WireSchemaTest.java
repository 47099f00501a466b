package io.clactor.internal.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Descriptors.FieldDescriptor;
import io.clactor.internal.remote.wire.Wire;
import io.clactor.kernel.Parameter;
import io.clactor.memory.ImageFormat;
import io.clactor.memory.MemoryFlag;
import io.clactor.memory.Sampler;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Keeps the protocol fit for peers of earlier releases that have the same version number. */
class WireSchemaTest {
  private static final List<Class<? extends Enum<?>>> SENT_BY_NAME =
      List.of(
          Parameter.Kind.class,
          MemoryFlag.class,
          ImageFormat.Order.class,
          ImageFormat.Channel.class,
          Sampler.Addressing.class,
          Sampler.Filter.class);

  @Test
  void everyReleasedFieldAndEnumIsAsItWas() throws IOException {
    String name = "wire-" + Frames.VERSION + ".txt";
    try (InputStream in = WireSchemaTest.class.getResourceAsStream(name)) {
      assertThat(in).as(name).isNotNull();
      List<String> released = new String(in.readAllBytes(), UTF_8).lines().toList();
      assertThat(schema())
          .as("the schema, which needs a new Frames.VERSION to differ from " + name)
          .containsAll(released);
    }
  }

  /** A line for each field, and one for each enum with all its constants. */
  private static List<String> schema() {
    return Stream.concat(
            Wire.getDescriptor().getMessageTypes().stream()
                .flatMap(message -> message.getFields().stream())
                .map(
                    field ->
                        field.getContainingType().getName()
                            + " "
                            + field.getNumber()
                            + " "
                            + type(field)),
            SENT_BY_NAME.stream()
                .map(
                    type ->
                        type.getSimpleName()
                            + " "
                            + Stream.of(type.getEnumConstants()).map(Enum::name).sorted().toList()))
        .toList();
  }

  private static String type(FieldDescriptor field) {
    String type =
        field.isMapField()
            ? field.getMessageType().getFields().stream()
                .map(WireSchemaTest::type)
                .collect(Collectors.joining(", ", "(", ")"))
            : field.getType() == FieldDescriptor.Type.MESSAGE
                ? field.getMessageType().getName()
                : field.getType().name().toLowerCase(Locale.ROOT);
    return (field.isRepeated() ? "repeated " : "") + type + " " + field.getName();
  }
}
