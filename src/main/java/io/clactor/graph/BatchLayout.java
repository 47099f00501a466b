package io.clactor.graph;

import io.clactor.memory.ElementType;
import org.jspecify.annotations.Nullable;

/**
 * How a batcher's requests meet its graph.
 *
 * @param offsets the input that is told where each request starts, if any
 * @param resultOffsets the same for the results
 */
record BatchLayout<A, R>(
    Graph graph,
    String input,
    ElementType<A> inputType,
    String output,
    ElementType<R> outputType,
    @Nullable String offsets,
    @Nullable String resultOffsets) {

  /** The bytes that a request and its result add to a batch. */
  long bytes(BatchRequest<A, R> request) {
    return (long) request.length * inputType.byteSize()
        + (long) request.resultLength * outputType.byteSize();
  }
}
