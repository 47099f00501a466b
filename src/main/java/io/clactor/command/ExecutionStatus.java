package io.clactor.command;

/** How far a command has come. */
public enum ExecutionStatus {
  /** Held by the scheduler, where it can still be cancelled. */
  WAITING,
  /** {@code CL_QUEUED}. */
  QUEUED,
  /** {@code CL_SUBMITTED}. */
  SUBMITTED,
  /** {@code CL_RUNNING}. */
  RUNNING,
  COMPLETE,
  FAILED
}
