package io.clactor.internal.driver;

import io.clactor.kernel.Kernel;
import io.clactor.kernel.Parameter;
import java.util.List;

/**
 * A kernel's signature and work-group limits, as the public {@link Kernel} describes them.
 *
 * @param requiredWorkGroupSize three sizes, or none
 */
public record KernelInfo(
    String name,
    List<Param> parameters,
    long maxWorkGroupSize,
    long preferredWorkGroupSizeMultiple,
    List<Long> requiredWorkGroupSize,
    long localMemoryBytes,
    long privateMemoryBytes) {
  /** A parameter. Its type has the short spelling, {@code uint} for {@code unsigned int}. */
  public record Param(String name, Parameter.Kind kind, String typeName, boolean isReadOnly)
      implements Parameter {}
}
