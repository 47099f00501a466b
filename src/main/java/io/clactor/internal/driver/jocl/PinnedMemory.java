package io.clactor.internal.driver.jocl;

import io.clactor.internal.driver.Driver;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_mem;
import org.jspecify.annotations.Nullable;

/**
 * A buffer in host memory that stays mapped, which is how OpenCL pins. It keeps its context alive.
 */
final class PinnedMemory implements Driver.Pinned {
  private final Context context;
  private final cl_mem handle;
  private final ByteBuffer bytes;
  private final long address;
  private final AtomicBoolean released = new AtomicBoolean();

  private PinnedMemory(Context context, cl_mem handle, ByteBuffer bytes) {
    this.context = context;
    this.handle = handle;
    this.bytes = bytes.order(context.info().byteOrder());
    this.address = Addresses.of(bytes);
  }

  static PinnedMemory pin(Context context, int size, @Nullable ByteBuffer host) {
    context.retain();
    cl_mem handle = null;
    try {
      handle =
          Call.CREATE_BUFFER.create(
              cl_mem.class,
              context.handle(),
              CL.CL_MEM_READ_WRITE
                  | (host == null ? CL.CL_MEM_ALLOC_HOST_PTR : CL.CL_MEM_USE_HOST_PTR),
              size,
              host == null ? null : Pointer.to(host));
      ByteBuffer bytes =
          Call.MAP_BUFFER.create(
              ByteBuffer.class,
              context.serviceQueue(),
              handle,
              true,
              CL.CL_MAP_READ | CL.CL_MAP_WRITE,
              0L,
              size,
              0,
              null,
              null);
      // The mapping of the caller's memory has its address, and the caller's buffer keeps it
      // allocated.
      return new PinnedMemory(context, handle, host == null ? bytes : host);
    } catch (RuntimeException e) {
      if (handle != null) {
        Call.RELEASE_MEMORY.code(handle);
      }
      context.release();
      throw e;
    }
  }

  /** The address of {@code length} bytes. Neither JOCL nor the driver checks a host range. */
  static long addressOf(Driver.Pinned pinned, int offset, long length) {
    PinnedMemory memory = (PinnedMemory) SerialDriver.unwrap(pinned);
    if (memory.released.get()) {
      throw new IllegalStateException("the pinned memory is released");
    }
    return memory.address + Objects.checkFromIndexSize(offset, length, memory.bytes.capacity());
  }

  @Override
  public ByteBuffer bytes() {
    return bytes;
  }

  @Override
  public void release() {
    if (released.getAndSet(true) || context.isAbandoned()) {
      return;
    }
    try {
      Call.UNMAP.run(context.serviceQueue(), handle, bytes, 0, null, null);
      Call.FINISH.run(context.serviceQueue());
    } finally {
      Call.RELEASE_MEMORY.code(handle);
      context.release();
    }
  }
}
