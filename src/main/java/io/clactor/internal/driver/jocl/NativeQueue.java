package io.clactor.internal.driver.jocl;

import io.clactor.internal.driver.Driver;
import org.jocl.cl_command_queue;

/** A native command queue. */
record NativeQueue(cl_command_queue handle) implements Driver.Queue, Context.Resource {
  /** A new queue with these {@code cl_command_queue_properties}, which the context owns. */
  static NativeQueue create(Context context, long properties) {
    NativeQueue queue =
        new NativeQueue(
            Call.CREATE_QUEUE.create(
                cl_command_queue.class, context.handle(), context.device(), properties));
    context.own(queue);
    return queue;
  }

  static cl_command_queue handleOf(Driver.Queue queue) {
    return ((NativeQueue) queue).handle;
  }

  @Override
  public void free() {
    Call.RELEASE_QUEUE.run(handle);
  }
}
