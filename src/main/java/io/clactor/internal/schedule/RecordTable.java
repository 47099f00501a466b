package io.clactor.internal.schedule;

import io.clactor.internal.memory.HostRange;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** A record for each piece of memory, which keeps none of them alive. One thread at a time. */
final class RecordTable<S extends Segments> {
  /** How many idle files are remembered as spoiled. */
  private static final int MOST_FILES = 4096;

  /** All direct buffers share one record, so it may keep more marks than one buffer's. */
  private static final int MOST_DIRECT_MARKS = 4096;

  private final int mostMarks;
  private final IntFunction<S> create;

  /** Arrays and allocations hash by identity. */
  private final Map<Object, S> objects = new WeakHashMap<>();

  private final Map<Object, S> files = new LinkedHashMap<>();

  /** {@code create} makes a record that keeps the given number of marks. */
  RecordTable(int mostMarks, IntFunction<S> create) {
    this.mostMarks = mostMarks;
    this.create = create;
  }

  private Map<Object, S> mapOf(Object resource) {
    return resource instanceof Path ? files : objects;
  }

  @Nullable S find(Object resource) {
    return mapOf(resource).get(resource);
  }

  /** The record of {@code resource}, which is made if there is none. */
  S of(Object resource) {
    S found = find(resource);
    if (found != null) {
      return found;
    }
    if (resource instanceof Path && files.size() >= MOST_FILES) {
      files.entrySet().stream()
          .filter(file -> file.getValue().users == 0)
          .findFirst()
          .map(Map.Entry::getKey)
          .ifPresent(files::remove);
    }
    S made = create.apply(resource == HostRange.Space.DIRECT ? MOST_DIRECT_MARKS : mostMarks);
    mapOf(resource).put(resource, made);
    return made;
  }

  void remove(Object resource) {
    mapOf(resource).remove(resource);
  }

  void forEach(BiConsumer<Object, S> action) {
    objects.forEach(action);
    files.forEach(action);
  }
}
