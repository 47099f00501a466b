package io.clactor.command;

import io.clactor.memory.DeviceBuffer;
import org.jocl.cl_command_queue;
import org.jocl.cl_context;
import org.jocl.cl_device_id;
import org.jocl.cl_mem;

/** Code that hands work to another OpenCL library, on a thread of a pool for host tasks. */
@FunctionalInterface
public interface NativeTask {
  /** JOCL handles that are valid only during {@link #run}. Do not release them. */
  interface Handles {
    /** The device's native context. */
    cl_context context();

    /** The native device. */
    cl_device_id device();

    /** An in-order queue that nothing else uses meanwhile. */
    cl_command_queue queue();

    /** The memory object that holds a declared buffer. It may be larger than the buffer. */
    cl_mem memory(DeviceBuffer<?> buffer);

    /** Where a declared buffer starts in its memory object, in elements. */
    long offset(DeviceBuffer<?> buffer);
  }

  /**
   * Enqueues work on the queue of {@code handles}. The command ends when that work has finished.
   */
  void run(Handles handles) throws Exception;
}
