package io.clactor.command;

/**
 * Which of the commands that could start goes first. A command lends its priority to those it waits
 * for.
 */
public enum Priority {
  LOW,
  NORMAL,
  HIGH
}
