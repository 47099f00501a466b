package io.clactor.model;

import com.typesafe.config.Config;
import io.clactor.bench.soak.Faults;

/**
 * The same transfers on the path that a device with memory of its own takes, with little staging
 * memory.
 */
class StagedTransferTest extends TransferTest {
  @Override
  protected String classSettings() {
    return "limits.staged-bytes = 8MiB";
  }

  @Override
  protected Opened open(Config overrides) {
    return open(overrides, new Faults().discrete());
  }
}
