package io.clactor.internal.driver.jocl;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs Java code on a driver's thread, where an exception can crash the JVM. */
final class Callbacks {
  private static final Logger LOG = LoggerFactory.getLogger(Callbacks.class);

  private Callbacks() {}

  @SuppressWarnings("EmptyCatch") // If logging fails too, there is nobody left to tell.
  static void run(Runnable callback) {
    try {
      callback.run();
    } catch (Throwable thrown) {
      try {
        LOG.error("A callback from the OpenCL driver failed", thrown);
      } catch (Throwable ignored) {
      }
    }
  }
}
