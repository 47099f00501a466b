package io.clactor.memory;

import java.lang.reflect.Array;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The type of a buffer's elements, and the Java array {@code A} that holds them on the host.
 * Unsigned and half values travel as their bits. An element of a vector type takes several entries
 * of the array, and a 3-vector takes the room of 4.
 *
 * @param <A> the primitive array type
 */
public final class ElementType<A> {
  public static final ElementType<byte[]> BYTE = scalar("char", byte[].class, 1);
  public static final ElementType<byte[]> UBYTE = scalar("uchar", byte[].class, 1);
  public static final ElementType<short[]> SHORT = scalar("short", short[].class, 2);
  public static final ElementType<short[]> USHORT = scalar("ushort", short[].class, 2);
  public static final ElementType<int[]> INT = scalar("int", int[].class, 4);
  public static final ElementType<int[]> UINT = scalar("uint", int[].class, 4);
  public static final ElementType<long[]> LONG = scalar("long", long[].class, 8);
  public static final ElementType<long[]> ULONG = scalar("ulong", long[].class, 8);
  public static final ElementType<short[]> HALF = scalar("half", short[].class, 2);
  public static final ElementType<float[]> FLOAT = scalar("float", float[].class, 4);
  public static final ElementType<double[]> DOUBLE = scalar("double", double[].class, 8);

  private static final List<ElementType<?>> SCALARS =
      List.of(BYTE, UBYTE, SHORT, USHORT, INT, UINT, LONG, ULONG, HALF, FLOAT, DOUBLE);
  private static final Pattern BUILT_IN = Pattern.compile("([a-z]+)(2|3|4|8|16)?");

  private final String name;
  private final Class<A> arrayType;
  private final int entryBytes;
  private final int entries;
  private final int components;
  private final @Nullable ElementType<A> scalar;

  private ElementType(
      String name,
      Class<A> arrayType,
      int entryBytes,
      int entries,
      int components,
      @Nullable ElementType<A> scalar) {
    this.name = name;
    this.arrayType = arrayType;
    this.entryBytes = entryBytes;
    this.entries = entries;
    this.components = components;
    this.scalar = scalar;
  }

  private static <A> ElementType<A> scalar(String name, Class<A> arrayType, int bytes) {
    return new ElementType<>(name, arrayType, bytes, 1, 1, null);
  }

  /** A struct of the given size, padding included, held on the host as bytes. */
  public static ElementType<byte[]> struct(String name, int byteSize) {
    if (byteSize <= 0) {
      throw new IllegalArgumentException(
          "struct " + name + " needs a positive size, not " + byteSize);
    }
    return new ElementType<>("struct " + name, byte[].class, 1, byteSize, byteSize, BYTE);
  }

  /** The built-in type with this OpenCL C name, such as {@code uint} or {@code float4}. */
  public static Optional<ElementType<?>> named(String name) {
    Matcher parts = BUILT_IN.matcher(name);
    if (parts.matches()) {
      for (ElementType<?> type : SCALARS) {
        if (type.name.equals(parts.group(1))) {
          return Optional.of(
              parts.group(2) == null ? type : type.vector(Integer.parseInt(parts.group(2))));
        }
      }
    }
    return Optional.empty();
  }

  /** The vector of 2, 3, 4, 8 or 16 of this scalar. */
  public ElementType<A> vector(int width) {
    if (scalar != null || !Set.of(2, 3, 4, 8, 16).contains(width)) {
      throw new IllegalArgumentException(
          "a vector is 2, 3, 4, 8 or 16 of a scalar, not " + width + " of " + name);
    }
    return new ElementType<>(
        name + width, arrayType, entryBytes, width == 3 ? 4 : width, width, this);
  }

  /** The name in OpenCL C. */
  public String name() {
    return name;
  }

  /** The Java array that holds elements of this type. */
  public Class<A> arrayType() {
    return arrayType;
  }

  /** The size of one element, padding included. */
  public int byteSize() {
    return entryBytes * entries;
  }

  /** How many entries of the Java array one element takes. */
  public int arrayEntries() {
    return entries;
  }

  /** How many of those entries hold a value: 3 for a 3-vector, else all. */
  public int components() {
    return components;
  }

  /** The type of one array entry: a vector's scalar, {@link #BYTE} for a struct, else this type. */
  public ElementType<A> componentType() {
    return scalar == null ? this : scalar;
  }

  /** A zeroed array for {@code length} elements. */
  public A newArray(long length) {
    if (length < 0 || length > (Integer.MAX_VALUE - 8) / entries) {
      throw new IllegalArgumentException(
          length + " elements of " + name + " do not fit a Java array; use slices");
    }
    return arrayType.cast(Array.newInstance(arrayType.getComponentType(), (int) length * entries));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ElementType<?> type
        && name.equals(type.name)
        && entries == type.entries;
  }

  @Override
  public int hashCode() {
    return 31 * name.hashCode() + entries;
  }

  @Override
  public String toString() {
    return name;
  }
}
