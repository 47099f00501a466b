package io.clactor.kernel;

/** One parameter of a kernel. Not for users to implement. */
public interface Parameter {
  /** What a parameter takes. More kinds may be added. */
  enum Kind {
    /** A scalar, vector or struct, by value. */
    VALUE,
    /** A pointer to global memory. */
    GLOBAL,
    /** A pointer to constant memory. */
    CONSTANT,
    /** A pointer to local memory. */
    LOCAL,
    IMAGE,
    SAMPLER
  }

  /** The name in the source. */
  String name();

  /** What it takes. */
  Kind kind();

  /**
   * The type without qualifiers or star, such as {@code float4}, {@code uint} or {@code image2d_t}.
   */
  String typeName();

  /**
   * Whether the kernel only reads it: a {@code const} or constant pointer, or a read-only image.
   */
  boolean isReadOnly();
}
