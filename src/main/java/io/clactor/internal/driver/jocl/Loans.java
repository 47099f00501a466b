package io.clactor.internal.driver.jocl;

import io.clactor.internal.driver.Driver;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jocl.cl_command_queue;
import org.jocl.cl_event;

/** Lends native handles, with a queue for each loan in progress. Safe on any thread. */
final class Loans {
  private final Context context;
  private final Queue<NativeQueue> idle = new ConcurrentLinkedQueue<>();

  Loans(Context context) {
    this.context = context;
  }

  void lend(Driver.Borrower borrower) throws Exception {
    context.retain();
    try {
      NativeQueue reused = idle.poll();
      NativeQueue queue = reused != null ? reused : NativeQueue.create(context, 0);
      try {
        borrower.run(context.handle(), context.device(), queue.handle(), NativeBlock::handleOf);
      } finally {
        // A borrower that throws may have enqueued work too, which still uses the memory.
        confirm(queue.handle());
        idle.add(queue);
      }
    } finally {
      context.release();
    }
  }

  private static void confirm(cl_command_queue queue) {
    cl_event end = new cl_event();
    Call.MARKER.run(queue, 0, null, end);
    try {
      Call.FINISH.run(queue);
      Call.WAIT_FOR_EVENTS.run(1, new cl_event[] {end});
    } finally {
      Call.RELEASE_EVENT.code(end);
    }
  }
}
