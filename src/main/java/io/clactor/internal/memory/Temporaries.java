package io.clactor.internal.memory;

import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import java.util.concurrent.Executor;

/** What every {@code Submitter} also offers to graphs. */
public interface Temporaries {
  /**
   * A buffer for one {@code submitAll}, to be closed straight after it. It is no open handle: that
   * call is admitted if all its temporaries fit beside the open handles, and then waits for memory.
   */
  <A> DeviceBuffer<A> temporary(ElementType<A> type, long length, boolean zeroed);

  /** The executor that completes futures. */
  Executor completionExecutor();
}
