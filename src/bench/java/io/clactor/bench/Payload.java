package io.clactor.bench;

import io.clactor.Device;
import io.clactor.graph.Graph;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** The data of one write-launch-read request, which one request at a time uses. */
final class Payload {
  private final float[] input;
  private float[] output;
  private float by;

  private Payload(float[] input) {
    this.input = input;
    this.output = input.clone();
  }

  static List<Payload> many(Rig rig, int count, int bytes) {
    return Stream.generate(() -> new Payload(rig.randomFloats(bytes / Float.BYTES)))
        .limit(count)
        .toList();
  }

  float[] input() {
    return input;
  }

  float[] output() {
    return output;
  }

  /** A new amount to add, so that the last request's output would be wrong. */
  float nextShift() {
    by = ThreadLocalRandom.current().nextInt(1 << 16);
    return by;
  }

  /** Takes the result of a request that added {@code shift}, in an array of its own. */
  void accept(float[] result, float shift) {
    output = result;
    by = shift;
    spotCheck();
  }

  /** Checks one element, which is cheap enough for every request. */
  void spotCheck() {
    int i = ThreadLocalRandom.current().nextInt(input.length);
    check(i, output[i]);
  }

  void check(int index, float actual) {
    Rig.check(actual == input[index] + by, "a request gave a wrong result");
  }

  /** Checks every element of the last result. */
  void verify() {
    for (int i = 0; i < input.length; i++) {
      check(i, output[i]);
    }
  }

  /** Runs it through a graph from {@link Subject#shifting}. */
  CompletableFuture<?> call(Graph graph, Device device) {
    return graph
        .with("x", input)
        .with("by", nextShift())
        .with("y", output)
        .call(device)
        .thenRun(this::spotCheck);
  }
}
