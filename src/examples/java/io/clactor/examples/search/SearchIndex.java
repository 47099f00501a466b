package io.clactor.examples.search;

import static io.clactor.memory.ElementType.FLOAT;
import static io.clactor.memory.ElementType.LONG;

import io.clactor.Device;
import io.clactor.error.OverloadedException;
import io.clactor.graph.Batcher;
import io.clactor.graph.Graph;
import io.clactor.graph.Resident;
import io.clactor.graph.Values;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.kernel.Program;
import io.clactor.kernel.ProgramSource;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A matrix that stays on the device, and the search for the rows nearest to a query. */
public final class SearchIndex implements AutoCloseable {
  /** The numbers in a row, and in a query. */
  public static final int DIM = 128;

  /** The hits in an answer. */
  public static final int K = 10;

  private final Path file;
  private final Resident<float[]> matrix;
  private final Batcher<float[], long[]> batcher;

  /** Blocks while it compiles, and loads a file of little-endian floats, row after row. */
  SearchIndex(Device device, Path file, boolean batching, int maxWaiting) throws IOException {
    this.file = file;
    int tile = batching ? 8 : 1;
    ProgramSource source =
        ProgramSource.ofResource(SearchIndex.class, "top-k.cl")
            .withDefine("DIM", DIM)
            .withDefine("K", K)
            .withDefine("TILE", tile);
    Program program = device.build(source).join();
    matrix = Resident.upload(device, FLOAT, read(file)).join();
    batcher =
        Batcher.builder(graph(program, tile).with("matrix", matrix), "queries", FLOAT, "best", LONG)
            .requestLength(DIM)
            .resultLength(length -> K)
            .maxRequests(batching ? 32 : 1)
            .maxDelay(Duration.ofMillis(1))
            .maxBatchesInFlight(batching ? 3 : 16)
            .maxWaiting(maxWaiting)
            .start(device);
  }

  /** Finds the best K in each part of the matrix, and narrows those down in three steps. */
  private static Graph graph(Program program, int tile) {
    Kernel score = program.kernel("score");
    Kernel narrow = program.kernel("narrow");
    return Graph.builder()
        .resident("matrix", FLOAT)
        .input("queries", FLOAT)
        .parameter("rows", v -> v.length("matrix") / DIM)
        .parameter("count", v -> v.length("queries") / DIM)
        .parameter("many", v -> v.integer("rows") / 64 + 1)
        .parameter("some", v -> v.integer("many") / 40 + 1)
        .parameter("few", v -> v.integer("some") / 40 + 1)
        .temporary("a", LONG, v -> v.integer("count") * K * v.integer("many"))
        .temporary("b", LONG, v -> v.integer("count") * K * v.integer("some"))
        .temporary("c", LONG, v -> v.integer("count") * K * v.integer("few"))
        .output("best", LONG, v -> v.integer("count") * K)
        .launch(
            score,
            v -> range(v, v.integer("many"), tile),
            "matrix",
            "rows",
            "queries",
            "count",
            "a",
            "many")
        .launch(narrow, v -> range(v, v.integer("some"), 1), "a", "many", "b", "some")
        .launch(narrow, v -> range(v, v.integer("few"), 1), "b", "some", "c", "few")
        .launch(narrow, v -> range(v, 1, 1), "c", "few", "best", 1)
        .build();
  }

  private static NDRange range(Values values, long parts, int tile) {
    return NDRange.of(parts, (values.integer("count") + tile - 1) / tile).local(64, 1).roundedUp();
  }

  /** The keys of the best rows. It fails with {@link OverloadedException} if too many wait. */
  CompletableFuture<long[]> search(float[] query) {
    return batcher.submit(finite("the query", query));
  }

  /** The queries that wait for their turn on the device. */
  int waiting() {
    return batcher.waiting();
  }

  /** Reads the file again, and gives its rows. Searches go on meanwhile. Blocks. */
  synchronized int reload() throws IOException {
    float[] values = read(file);
    matrix.replace(values).join();
    return values.length / DIM;
  }

  private static float[] read(Path file) throws IOException {
    try (FileChannel channel = FileChannel.open(file)) {
      long size = channel.size();
      if (size % (DIM * Float.BYTES) != 0
          || size < K * DIM * Float.BYTES
          || size > Integer.MAX_VALUE) {
        throw new IllegalArgumentException(
            file
                + " has "
                + size
                + " bytes; it needs "
                + K
                + " or more whole rows of "
                + DIM
                + " floats, under 2 GiB");
      }
      float[] values = new float[(int) (size / Float.BYTES)];
      channel
          .map(FileChannel.MapMode.READ_ONLY, 0, size)
          .order(ByteOrder.LITTLE_ENDIAN)
          .asFloatBuffer()
          .get(values);
      return finite(file.toString(), values);
    }
  }

  private static float[] finite(String what, float[] values) {
    for (int i = 0; i < values.length; i++) {
      if (!Float.isFinite(values[i])) {
        throw new IllegalArgumentException(what + " has " + values[i] + " at index " + i);
      }
    }
    return values;
  }

  @Override
  public void close() {
    batcher.close();
    matrix.close();
  }
}
