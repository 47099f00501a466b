package io.clactor.bench.soak;

import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.Structure;

/** What glibc's allocator knows of native memory. */
final class Malloc {
  /** {@code struct mallinfo2}: ten counters. */
  @Structure.FieldOrder("counters")
  public static final class Info extends Structure implements Structure.ByValue {
    public long[] counters = new long[10];
  }

  private static final int MAPPED_BYTES = 4;
  private static final int ARENA_BYTES = 7;

  private Malloc() {}

  /**
   * Gives free pages back to the system, and returns the bytes that are allocated and not freed.
   * That is 0 without glibc 2.33 or later.
   */
  static long trimAndCount() {
    try {
      NativeLibrary libc = NativeLibrary.getInstance(Platform.C_LIBRARY_NAME);
      libc.getFunction("malloc_trim").invokeInt(new Object[] {0L});
      Info info = (Info) libc.getFunction("mallinfo2").invoke(Info.class, new Object[0]);
      return info.counters[MAPPED_BYTES] + info.counters[ARENA_BYTES];
    } catch (UnsatisfiedLinkError e) {
      return 0;
    }
  }
}
