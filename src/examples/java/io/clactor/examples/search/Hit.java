package io.clactor.examples.search;

import java.util.Arrays;
import java.util.List;

/** A row of the matrix, and its dot product with the query. */
public record Hit(int row, float score) {
  /** Undoes the kernel's {@code key_of}. */
  static List<Hit> fromKeys(long[] keys) {
    return Arrays.stream(keys).mapToObj(Hit::fromKey).toList();
  }

  private static Hit fromKey(long key) {
    int bits = (int) (key >> 32);
    return new Hit(~(int) key, Float.intBitsToFloat(bits < 0 ? bits ^ Integer.MAX_VALUE : bits));
  }
}
