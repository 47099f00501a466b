package io.clactor.graph;

import io.clactor.command.Command;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.kernel.Parameter;
import io.clactor.memory.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A graph's step that runs a kernel. */
final class Launch implements Recipe.Step {
  private final Kernel kernel;
  private final Function<Values, NDRange> range;
  private final @Nullable Object[] template;

  /**
   * Checks the arguments as far as they are known before a call.
   *
   * @param template the kernel's arguments, with a {@link Node} for each that a call supplies
   */
  Launch(Kernel kernel, Function<Values, NDRange> range, @Nullable Object[] template) {
    this.kernel = kernel;
    this.range = range;
    this.template = template;
    List<Parameter> parameters = kernel.parameters();
    if (parameters.size() != template.length) {
      throw new IllegalArgumentException(
          "kernel %s takes %d arguments %s, but got %d"
              .formatted(
                  kernel.name(),
                  parameters.size(),
                  parameters.stream().map(Parameter::name).toList(),
                  template.length));
    }
    for (int i = 0; i < template.length; i++) {
      if (template[i] instanceof Node node && node.type() != null) {
        check(parameters.get(i), node);
      }
    }
  }

  private void check(Parameter parameter, Node buffer) {
    String argument = "argument " + parameter.name() + " of kernel " + kernel.name();
    if (parameter.kind() != Parameter.Kind.GLOBAL && parameter.kind() != Parameter.Kind.CONSTANT) {
      throw new IllegalArgumentException(
          argument + " is no global or constant pointer, so it cannot take " + buffer);
    }
    Class<?> actual = buffer.elements().arrayType();
    Optional<ElementType<?>> expected = ElementType.named(parameter.typeName());
    if (expected.isPresent()
        && actual != expected.get().arrayType()
        && !(actual == byte[].class && expected.get().arrayEntries() > 1)) {
      throw new IllegalArgumentException(
          argument
              + " points to "
              + expected.get()
              + ", but "
              + buffer
              + " holds "
              + buffer.type());
    }
  }

  /** The buffers that the kernel may write. */
  List<Node> written() {
    List<Node> written = new ArrayList<>();
    for (int i = 0; i < template.length; i++) {
      if (template[i] instanceof Node node && !kernel.parameters().get(i).isReadOnly()) {
        written.add(node);
      }
    }
    return written;
  }

  @Override
  public Command command(Values values, Object[] arguments) {
    @Nullable Object[] args = template.clone();
    for (int i = 0; i < args.length; i++) {
      if (args[i] instanceof Node node) {
        args[i] = arguments[node.index()];
      }
    }
    return Command.launch(kernel, range.apply(values), args);
  }
}
