package io.clactor.memory;

/** How a buffer or image is made. With no flag it is read-write, on the device and zeroed. */
public enum MemoryFlag {
  /** Kernels read and write it. */
  READ_WRITE,
  /** Kernels only read it, whatever their signature says. Transfers and fills still write it. */
  READ_ONLY,
  /** Kernels only write it. */
  WRITE_ONLY,
  /** The driver puts it in memory that the host can reach: {@code CL_MEM_ALLOC_HOST_PTR}. */
  HOST_ALLOCATED,
  /** It is not zeroed, and may hold what an earlier buffer left there. */
  UNINITIALIZED,
  /** Reported by a buffer made with {@code copyOf}: {@code CL_MEM_COPY_HOST_PTR}. */
  COPIED,
  /** Reported by a buffer made with {@code wrap}: {@code CL_MEM_USE_HOST_PTR}. */
  WRAPPED
}
