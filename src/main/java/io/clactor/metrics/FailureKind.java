package io.clactor.metrics;

import io.clactor.error.BuildException;
import io.clactor.error.CancelledException;
import io.clactor.error.ClactorException;
import io.clactor.error.ClosedException;
import io.clactor.error.DeadlineException;
import io.clactor.error.DeviceLostException;
import io.clactor.error.DriverException;
import io.clactor.error.OverloadedException;
import io.clactor.error.SpoiledException;
import java.util.Locale;

/** The few reasons by which failures are counted. */
enum FailureKind {
  OVERLOADED(OverloadedException.class),
  CANCELLED(CancelledException.class),
  DEADLINE(DeadlineException.class),
  SPOILED(SpoiledException.class),
  CLOSED(ClosedException.class),
  LOST(DeviceLostException.class),
  DRIVER(DriverException.class),
  BUILD(BuildException.class),
  OTHER(ClactorException.class);

  private final Class<? extends ClactorException> type;

  FailureKind(Class<? extends ClactorException> type) {
    this.type = type;
  }

  static FailureKind of(ClactorException failure) {
    for (FailureKind kind : values()) {
      if (kind.type.isInstance(failure)) {
        return kind;
      }
    }
    return OTHER;
  }

  String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
