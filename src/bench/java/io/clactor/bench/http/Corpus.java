package io.clactor.bench.http;

import static io.clactor.examples.search.SearchIndex.DIM;
import static io.clactor.examples.search.SearchIndex.K;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.clactor.examples.search.Hit;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * Two matrix files, some queries, and the right answers from plain Java. All numbers are small
 * integers, so a float sum is exact in any order and an answer can be compared as text.
 */
public final class Corpus {
  /** How many different queries there are. */
  public static final int QUERIES = 64;

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Comparator<Hit> BEST_FIRST =
      Comparator.comparingDouble(Hit::score).reversed().thenComparingInt(Hit::row);

  private final Path directory;
  private final List<String> queries;
  private final List<List<String>> answers = new ArrayList<>();

  /** Writes the matrices into {@code directory}, and finds the answers. */
  public Corpus(Path directory, int rows) throws IOException {
    this.directory = directory;
    SplittableRandom random = new SplittableRandom(1);
    List<byte[]> vectors = Stream.generate(() -> numbers(random, DIM)).limit(QUERIES).toList();
    queries = vectors.stream().map(Arrays::toString).toList();
    for (int version = 0; version < 2; version++) {
      byte[] matrix = numbers(random, rows * DIM);
      write(file(version), matrix);
      answers.add(vectors.parallelStream().map(query -> best(matrix, query)).toList());
    }
  }

  /** The body of a request. */
  public String query(int query) {
    return queries.get(query);
  }

  /** The body of the right response while matrix 0 or 1 is loaded. */
  public String answer(int version, int query) {
    return answers.get(version).get(query);
  }

  /** Puts matrix 0 or 1 at the path that the service reads, and gives that path. */
  public Path publish(int version) throws IOException {
    Path live = directory.resolve("matrix.f32");
    Files.deleteIfExists(live);
    return Files.createLink(live, file(version));
  }

  private Path file(int version) {
    return directory.resolve("matrix-" + version + ".f32");
  }

  private static byte[] numbers(SplittableRandom random, int count) {
    byte[] numbers = new byte[count];
    random.nextBytes(numbers);
    return numbers;
  }

  private static void write(Path file, byte[] matrix) throws IOException {
    try (FileChannel channel =
        FileChannel.open(
            file,
            StandardOpenOption.CREATE_NEW,
            StandardOpenOption.READ,
            StandardOpenOption.WRITE)) {
      ByteBuffer floats =
          channel
              .map(FileChannel.MapMode.READ_WRITE, 0, (long) matrix.length * Float.BYTES)
              .order(ByteOrder.LITTLE_ENDIAN);
      for (byte number : matrix) {
        floats.putFloat(number);
      }
    }
  }

  private static String best(byte[] matrix, byte[] query) {
    PriorityQueue<Hit> best = new PriorityQueue<>(BEST_FIRST.reversed());
    for (int row = 0; row < matrix.length / DIM; row++) {
      int score = 0;
      for (int d = 0; d < DIM; d++) {
        score += matrix[row * DIM + d] * query[d];
      }
      if (best.size() < K || (float) score > best.element().score()) {
        best.add(new Hit(row, (float) score));
      }
      if (best.size() > K) {
        best.remove();
      }
    }
    try {
      return JSON.writeValueAsString(best.stream().sorted(BEST_FIRST).toList());
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
