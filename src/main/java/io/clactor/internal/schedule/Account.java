package io.clactor.internal.schedule;

import io.clactor.command.Priority;
import io.clactor.error.ClactorException;
import io.clactor.internal.support.Quota;
import org.jspecify.annotations.Nullable;

/** On whose terms commands are submitted: a device's own, or a scope's. Any thread may call it. */
public interface Account {
  Tenant tenant();

  Priority priority();

  /** What its commands are charged to. */
  Quota commands();

  /** What its buffers are charged to. */
  Quota memory();

  /** Why it takes no more work, if so. */
  @Nullable ClactorException refusal();

  /** Hears of a task that has been admitted, and that may have ended already. */
  void admitted(Task task);

  /** Hears of an admitted task's outcome. */
  void ended(Task task, boolean started);
}
