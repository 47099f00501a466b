package io.clactor.internal.memory;

import io.clactor.memory.MemoryFlag;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Checks the flags that users give. */
public final class Flags {
  private static final Set<MemoryFlag> ACCESS =
      EnumSet.of(MemoryFlag.READ_WRITE, MemoryFlag.READ_ONLY, MemoryFlag.WRITE_ONLY);

  private Flags() {}

  /**
   * The given flags with exactly one access flag, and with {@code origin} if the memory is copied
   * or wrapped.
   */
  public static Set<MemoryFlag> of(MemoryFlag[] given, @Nullable MemoryFlag origin) {
    Set<MemoryFlag> flags = EnumSet.noneOf(MemoryFlag.class);
    int access = 0;
    for (MemoryFlag flag : given) {
      if ((flag == MemoryFlag.COPIED || flag == MemoryFlag.WRAPPED) && flag != origin) {
        throw new IllegalArgumentException(
            flag
                + " is only reported; make such a buffer with "
                + (flag == MemoryFlag.COPIED ? "copyOf" : "wrap"));
      }
      access += flags.add(flag) && ACCESS.contains(flag) ? 1 : 0;
    }
    if (access > 1) {
      throw new IllegalArgumentException("give at most one of " + ACCESS + ", not " + flags);
    }
    if (origin == MemoryFlag.WRAPPED && flags.contains(MemoryFlag.HOST_ALLOCATED)) {
      throw new IllegalArgumentException("a buffer on your own memory cannot be HOST_ALLOCATED");
    }
    if (access == 0) {
      flags.add(MemoryFlag.READ_WRITE);
    }
    if (origin != null) {
      flags.add(origin);
    }
    return Collections.unmodifiableSet(flags);
  }
}
