package io.clactor.internal.remote;

import io.clactor.error.OverloadedException;

/**
 * What a client may do.
 *
 * @param isWorker whether it is this process's parent and only client
 * @param tenant the account of its work
 */
record SessionTerms(boolean isWorker, String tenant, long transferWindow, int maxObjects) {
  static SessionTerms ofWorker() {
    return new SessionTerms(true, "", 0, Integer.MAX_VALUE);
  }

  void checkRoom(int count, String what) {
    if (count >= maxObjects) {
      throw new OverloadedException(
          "this session has " + count + " " + what, "clactor.cluster.max-session-objects");
    }
  }
}
