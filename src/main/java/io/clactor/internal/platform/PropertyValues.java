package io.clactor.internal.platform;

import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * OpenCL properties by name, each a {@link String} or a {@link Long}. A missing one is 0 or empty.
 */
record PropertyValues(Map<String, Object> map) {
  private static final Pattern SEPARATOR = Pattern.compile("[\\s;]+");

  /** The entries of {@code values} whose names pass {@code filter}. */
  static PropertyValues of(Map<String, ?> values, Predicate<String> filter) {
    Map<String, Object> map = new TreeMap<>();
    values.forEach(
        (name, value) -> {
          if (filter.test(name)) {
            map.put(
                name,
                value instanceof Number number
                    ? (Object) number.longValue()
                    : String.valueOf(value));
          }
        });
    return new PropertyValues(Collections.unmodifiableMap(map));
  }

  String text(String name) {
    return map.getOrDefault(name, "").toString();
  }

  long number(String name) {
    Object value = map.getOrDefault(name, 0L);
    return value instanceof Long number ? number : Long.parseLong(value.toString());
  }

  List<Long> numbers(String name) {
    return words(name).map(Long::valueOf).toList();
  }

  Set<String> names(String name) {
    return Collections.unmodifiableSet(new TreeSet<>(words(name).toList()));
  }

  /** A bit field whose bits are the constants of {@code type}, in order. */
  <E extends Enum<E>> Set<E> flags(String name, Class<E> type) {
    long bits = number(name);
    return select(type, index -> (bits >> index & 1) != 0);
  }

  /** A list of codes, where the constants of {@code type} have those from {@code first} on. */
  <E extends Enum<E>> Set<E> codes(String name, Class<E> type, long first) {
    List<Long> codes = numbers(name);
    return select(type, index -> codes.contains(first + index));
  }

  /** A code that counts the constants of {@code type}. An unknown one gives the first. */
  <E extends Enum<E>> E choice(String name, Class<E> type) {
    E[] constants = type.getEnumConstants();
    long code = number(name);
    return constants[code >= 0 && code < constants.length ? (int) code : 0];
  }

  private Stream<String> words(String name) {
    return SEPARATOR.splitAsStream(text(name)).filter(word -> !word.isEmpty());
  }

  private static <E extends Enum<E>> Set<E> select(Class<E> type, Predicate<Integer> byIndex) {
    E[] constants = type.getEnumConstants();
    Set<E> selected = EnumSet.noneOf(type);
    for (int i = 0; i < constants.length; i++) {
      if (byIndex.test(i)) {
        selected.add(constants[i]);
      }
    }
    return Collections.unmodifiableSet(selected);
  }
}
