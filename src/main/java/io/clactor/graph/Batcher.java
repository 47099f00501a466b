package io.clactor.graph;

import io.clactor.RequestRunner;
import io.clactor.ScopeOptions;
import io.clactor.error.ClosedException;
import io.clactor.error.OverloadedException;
import io.clactor.internal.support.Causes;
import io.clactor.memory.ElementType;
import java.lang.reflect.Array;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Merges small concurrent requests into one upload, one call of a {@link Graph} and one download.
 * The graph's input is the requests end to end, and its output the results in the same order. Safe
 * on any thread, and with no thread of its own.
 *
 * <p>A request starts at once if a device has no batch from this batcher. Otherwise it waits until
 * that is so, its batch is full, or the longest delay is over.
 *
 * @param <A> the array of a request
 * @param <R> the array of a result
 */
public final class Batcher<A, R> implements AutoCloseable {
  /** A larger batch is not packed on the thread that submits, which may be an event loop. */
  private static final long INLINE_BYTES = 64 << 10;

  private static final int LARGEST_BATCH_BYTES = 512 << 20;
  private static final int MOST_REQUESTS = 1 << 20;
  private static final int ANY_LENGTH = -1;

  private final BatchLayout<A, R> layout;
  private final RequestRunner runner;
  private final ScopeOptions options;
  private final int requestLength;
  private final IntUnaryOperator resultLength;
  private final int maxBytes;
  private final RunnerExecutor executor;
  private final BatchBuffers buffers;
  private final BatchQueue<A, R> queue;

  private Batcher(Builder<A, R> builder, BatchLayout<A, R> layout, RequestRunner runner) {
    this.layout = layout;
    this.runner = runner;
    this.options = builder.options;
    this.requestLength = builder.requestLength;
    this.resultLength = builder.resultLength;
    this.maxBytes = builder.maxBytes;
    this.executor = new RunnerExecutor(runner);
    this.buffers = new BatchBuffers(executor);
    this.queue = new BatchQueue<>(layout, builder.bounds(), executor, this::startDue);
  }

  /**
   * A builder for a batcher over a graph that has all its other values.
   *
   * @param input the graph's input that takes the requests
   * @param output the graph's only output
   */
  public static <A, R> Builder<A, R> builder(
      Graph graph,
      String input,
      ElementType<A> inputType,
      String output,
      ElementType<R> outputType) {
    return new Builder<>(graph, input, inputType, output, outputType);
  }

  /**
   * Submits a request, whose array belongs to the batcher until the outcome. If too many wait, the
   * future fails with {@link OverloadedException}. Cancelling it succeeds until it joins a batch.
   *
   * @throws IllegalArgumentException if the array has the wrong length, or is too large for a batch
   */
  public CompletableFuture<R> submit(A array) {
    BatchRequest<A, R> request = checked(array);
    List<BatchRequest<A, R>> due;
    try {
      due = queue.add(request, devices());
    } catch (ClosedException | OverloadedException refused) {
      return CompletableFuture.failedFuture(refused);
    }
    for (; due != null; due = takeDue()) {
      PackedBatch<A, R> batch = new PackedBatch<>(layout, due);
      if (batch.bytes() <= INLINE_BYTES) {
        start(batch);
      } else {
        executor.execute(() -> start(batch));
      }
    }
    return request;
  }

  /** The number of requests that have not yet joined a batch. */
  public int waiting() {
    return queue.size();
  }

  /**
   * Refuses new requests, at once. The accepted ones finish, and then the pinned memory is freed.
   * Closing twice is harmless.
   */
  @Override
  public void close() {
    queue.close();
    buffers.close();
  }

  private BatchRequest<A, R> checked(A array) {
    ElementType<A> type = layout.inputType();
    if (!type.arrayType().isInstance(Objects.requireNonNull(array, "array"))) {
      throw new IllegalArgumentException(
          "a request is a "
              + type.arrayType().getSimpleName()
              + ", not a "
              + array.getClass().getSimpleName());
    }
    int entries = Array.getLength(array);
    int length = entries / type.arrayEntries();
    if (entries % type.arrayEntries() != 0) {
      throw new IllegalArgumentException(
          "an array of " + entries + " does not hold whole elements of " + type);
    }
    if (requestLength != ANY_LENGTH && length != requestLength) {
      throw new IllegalArgumentException(
          "a request has " + requestLength + " elements of " + type + ", not " + length);
    }
    BatchRequest<A, R> request =
        new BatchRequest<>(queue, array, length, resultLength.applyAsInt(length));
    if (request.resultLength < 0) {
      throw new IllegalArgumentException(
          "a request of " + length + " elements would have a result of " + request.resultLength);
    }
    if (layout.bytes(request) > maxBytes) {
      throw new IllegalArgumentException(
          "the request and its result take %d bytes, but a batch holds %d; raise Batcher.Builder.maxBytes"
              .formatted(layout.bytes(request), maxBytes));
    }
    return request;
  }

  private int devices() {
    return runner instanceof DeviceGroup group ? Math.max(1, group.devices().size()) : 1;
  }

  private @Nullable List<BatchRequest<A, R>> takeDue() {
    return queue.takeDue(System.nanoTime(), devices());
  }

  private void startDue() {
    for (List<BatchRequest<A, R>> due = takeDue(); due != null; due = takeDue()) {
      start(new PackedBatch<>(layout, due));
    }
  }

  private void start(PackedBatch<A, R> batch) {
    CompletableFuture<List<R>> outcome;
    try {
      outcome = runner.request(options, scope -> batch.run(scope, buffers));
    } catch (RuntimeException e) {
      outcome = CompletableFuture.failedFuture(e);
    }
    BiConsumer<@Nullable List<R>, @Nullable Throwable> finish =
        (results, failure) -> {
          queue.batchEnded();
          // The device gets its next batch before any caller's continuation runs.
          startDue();
          batch.deliver(results, failure == null ? null : Causes.unwrap(failure), executor);
        };
    if (outcome.isDone()) {
      // A queue of batches that all fail at once must not pile up on one stack.
      outcome.whenCompleteAsync(finish, executor);
    } else {
      outcome.whenComplete(finish);
    }
  }

  /**
   * The shape of the requests and the limits of a batcher. Lengths count elements. For one thread.
   *
   * @param <A> the array of a request
   * @param <R> the array of a result
   */
  public static final class Builder<A, R> {
    private final Graph graph;
    private final String input;
    private final ElementType<A> inputType;
    private final String output;
    private final ElementType<R> outputType;
    private @Nullable String offsets;
    private @Nullable String resultOffsets;
    private ScopeOptions options = ScopeOptions.defaults();
    private int requestLength = ANY_LENGTH;
    private IntUnaryOperator resultLength = IntUnaryOperator.identity();
    private int maxRequests = 256;
    private int maxBytes = 16 << 20;
    private Duration maxDelay = Duration.ofMillis(1);
    private int maxWaiting = 4096;
    private int maxBatchesInFlight = 4;

    private Builder(
        Graph graph,
        String input,
        ElementType<A> inputType,
        String output,
        ElementType<R> outputType) {
      this.graph = graph;
      this.input = expect(graph, input, Node.Role.INPUT, inputType);
      this.inputType = inputType;
      this.output = expect(graph, output, Node.Role.OUTPUT, outputType);
      this.outputType = outputType;
    }

    private static String expect(Graph graph, String name, Node.Role role, ElementType<?> type) {
      Node node = graph.node(name);
      if (node.role() != role) {
        throw new IllegalArgumentException(
            node + " is not an " + role.name().toLowerCase(Locale.ROOT));
      }
      if (!type.equals(node.type())) {
        throw new IllegalArgumentException(node + " holds " + node.type() + ", not " + type);
      }
      return name;
    }

    private BatchQueue.Bounds bounds() {
      return new BatchQueue.Bounds(
          maxRequests,
          maxBytes,
          TimeUnit.NANOSECONDS.convert(maxDelay),
          maxWaiting,
          maxBatchesInFlight);
    }

    /** Accepts only requests of this length. By default they can have any. */
    public Builder<A, R> requestLength(int length) {
      requestLength = Limits.atLeast(1, length, "requestLength");
      return this;
    }

    /** The length of a result, from that of its request. By default the two are equal. */
    public Builder<A, R> resultLength(IntUnaryOperator length) {
      resultLength = Objects.requireNonNull(length, "length");
      return this;
    }

    /**
     * Names an input of {@code int} that gets the index where each request starts, and then the end
     * of the last.
     */
    public Builder<A, R> offsets(String input) {
      offsets = expect(graph, input, Node.Role.INPUT, ElementType.INT);
      return this;
    }

    /** As {@link #offsets}, for where each result belongs in the output. */
    public Builder<A, R> resultOffsets(String input) {
      resultOffsets = expect(graph, input, Node.Role.INPUT, ElementType.INT);
      return this;
    }

    /** The most requests in a batch, up to 2^20. The default is 256. */
    public Builder<A, R> maxRequests(int requests) {
      maxRequests = Limits.between(1, MOST_REQUESTS, requests, "maxRequests");
      return this;
    }

    /** The most bytes of requests and results in a batch, up to 512 MiB. The default is 16 MiB. */
    public Builder<A, R> maxBytes(int bytes) {
      maxBytes = Limits.between(1, LARGEST_BATCH_BYTES, bytes, "maxBytes");
      return this;
    }

    /** The longest that a request waits for others to fill its batch. The default is 1 ms. */
    public Builder<A, R> maxDelay(Duration delay) {
      maxDelay = Limits.notNegative(delay, "maxDelay");
      return this;
    }

    /** How many requests may wait for a batch before more are refused. The default is 4,096. */
    public Builder<A, R> maxWaiting(int requests) {
      maxWaiting = Limits.atLeast(1, requests, "maxWaiting");
      return this;
    }

    /** The most batches in flight for each device. The default is 4. */
    public Builder<A, R> maxBatchesInFlight(int batches) {
      maxBatchesInFlight = Limits.atLeast(1, batches, "maxBatchesInFlight");
      return this;
    }

    /** The terms of each batch's scope, such as its priority and tenant. */
    public Builder<A, R> options(ScopeOptions options) {
      this.options = Objects.requireNonNull(options, "options");
      return this;
    }

    /**
     * A batcher on a device or a group, which the caller closes.
     *
     * @throws IllegalArgumentException if the graph lacks a value that the batcher does not give,
     *     or has a second output
     */
    public Batcher<A, R> start(RequestRunner runner) {
      List<String> supplied =
          Stream.of(input, offsets, resultOffsets).filter(Objects::nonNull).toList();
      if (Set.copyOf(supplied).size() < supplied.size()) {
        throw new IllegalArgumentException(
            "requests and offsets each need an input of their own, but got " + supplied);
      }
      for (Node node : graph.nodes()) {
        if (graph.lacks(node) && !supplied.contains(node.name())) {
          throw new IllegalArgumentException(node + " has no value; give it one with Graph.with");
        }
        if (node.role() == Node.Role.OUTPUT && !node.name().equals(output)) {
          throw new IllegalArgumentException(
              "a batcher gives one output, so " + node + " would be lost; make it a temporary");
        }
      }
      return new Batcher<>(
          this,
          new BatchLayout<>(graph, input, inputType, output, outputType, offsets, resultOffsets),
          Objects.requireNonNull(runner, "runner"));
    }
  }
}
