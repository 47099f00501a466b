package io.clactor.internal.memory;

import io.clactor.memory.Memory;
import org.jspecify.annotations.Nullable;

/** Memory that stands for a view, as a pointer does. */
public interface Indirect extends Memory {
  /**
   * The view that it stands for, or null for a null pointer.
   *
   * @throws IllegalArgumentException if it is out of range
   */
  @Nullable Memory target();

  /** As {@link #target}, for a kernel, which could only overrun a pointer that is at its end. */
  @Nullable Memory argument();
}
