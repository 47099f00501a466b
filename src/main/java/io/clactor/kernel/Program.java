package io.clactor.kernel;

import java.util.List;

/**
 * A built program. Safe to share between threads, needs no closing, and not for users to implement.
 */
public interface Program {
  /**
   * The kernel with this name.
   *
   * @throws IllegalArgumentException if there is none; the message lists those that exist
   */
  Kernel kernel(String name);

  /** The names of the kernels, in alphabetical order. */
  List<String> kernelNames();

  /** What the compiler printed, such as warnings. */
  String log();
}
