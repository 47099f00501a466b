package io.clactor.graph;

import io.clactor.Submitter;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.error.ClactorException;
import io.clactor.internal.memory.Temporaries;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.memory.HostData;
import io.clactor.memory.Memory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Turns one call of a graph into commands and submits them. Lives on the calling thread. */
final class GraphCall {
  private final Recipe recipe;
  private final Values values;
  private final Submitter submitter;
  private final Object[] arguments;
  private final List<Command> commands = new ArrayList<>();
  private final List<Runnable> releases = new ArrayList<>();
  private @Nullable DeviceBuffer<?> packedInputs;

  private GraphCall(Recipe recipe, Values values, Submitter submitter) {
    this.recipe = recipe;
    this.values = values;
    this.submitter = submitter;
    this.arguments = new Object[recipe.nodes().size()];
  }

  static CompletableFuture<Values> submit(Recipe recipe, Values values, Submitter submitter) {
    GraphCall call = new GraphCall(recipe, values, submitter);
    try {
      return new CallFuture(submitter.submitAll(call.commands()), values);
    } catch (ClactorException e) {
      return CompletableFuture.failedFuture(e);
    } finally {
      call.releases.forEach(Runnable::run);
    }
  }

  private List<Command> commands() {
    for (Node node : recipe.nodes()) {
      if (node.isRequired()) {
        arguments[node.index()] = take(node);
      }
    }
    for (Node node : recipe.nodes()) {
      if (node.formula() != null) {
        arguments[node.index()] = make(node, node.formula().apply(values));
      }
    }
    for (Recipe.Step step : recipe.steps()) {
      commands.add(step.command(values, arguments));
    }
    for (Node node : recipe.nodes()) {
      if (node.role() == Node.Role.OUTPUT) {
        download(node);
      }
    }
    return commands;
  }

  /** The argument for a node whose value the caller gave. */
  private Object take(Node node) {
    Object value = values.get(node);
    if (value == null) {
      throw new IllegalArgumentException(node + " has no value; give it one with Graph.with");
    }
    if (node.role() == Node.Role.PARAMETER) {
      return value;
    }
    DeviceBuffer<?> buffer;
    if (value instanceof Resident<?> resident) {
      ResidentCopy<?> copy = resident.borrow(submitter.device());
      releases.add(copy::release);
      buffer = copy.buffer().readOnly();
    } else if (value instanceof DeviceBuffer<?> resident) {
      buffer = resident;
    } else if (value instanceof PackedInput part) {
      if (packedInputs == null) {
        packedInputs = upload(part.upload(), ElementType.BYTE, part.upload().length());
      }
      buffer = packedInputs.slice(part.offset(), part.byteSize()).cast(node.elements());
    } else {
      buffer = upload(memory(value), node.elements(), node.lengthOf(value));
    }
    values.setLength(node, buffer.length());
    return buffer;
  }

  /** The argument for a node that has a formula, given the formula's result. */
  private Object make(Node node, @Nullable Object result) {
    if (result == null) {
      throw new IllegalArgumentException("the function of " + node + " gave null");
    }
    if (node.role() == Node.Role.PARAMETER) {
      values.set(node, result);
      return result;
    }
    long length = (Long) result;
    if (length < 0) {
      throw new IllegalArgumentException(node + " would have " + length + " elements");
    }
    values.setLength(node, length);
    return temporary(node.elements(), length, !recipe.uninitialized().contains(node.name()));
  }

  private DeviceBuffer<?> upload(Memory from, ElementType<?> type, long length) {
    DeviceBuffer<?> buffer = temporary(type, length, false);
    commands.add(Command.copy(from, buffer));
    return buffer;
  }

  private void download(Node output) {
    long length = values.length(output);
    Object destination = values.get(output);
    if (destination == null) {
      destination = output.elements().newArray(length);
      values.set(output, destination);
    } else if (output.lengthOf(destination) != length) {
      throw new IllegalArgumentException(
          "%s has %d elements, but its destination has %d"
              .formatted(output, length, output.lengthOf(destination)));
    }
    commands.add(Command.copy((Memory) arguments[output.buffer().index()], memory(destination)));
  }

  private DeviceBuffer<?> temporary(ElementType<?> type, long length, boolean zeroed) {
    DeviceBuffer<?> buffer = ((Temporaries) submitter).temporary(type, length, zeroed);
    releases.add(buffer::close);
    return buffer;
  }

  private static Memory memory(Object value) {
    return value instanceof Memory memory ? memory : HostData.of(value);
  }

  /** A call's future, which is cancelled only if its commands can be. */
  private static final class CallFuture extends CompletableFuture<Values> {
    private final CompletableFuture<List<Event>> commands;

    CallFuture(CompletableFuture<List<Event>> commands, Values values) {
      this.commands = commands;
      commands.handle(
          (events, failure) -> failure == null ? complete(values) : completeExceptionally(failure));
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
      return isDone()
          ? isCancelled()
          : commands.cancel(mayInterruptIfRunning) && super.cancel(mayInterruptIfRunning);
    }
  }
}
