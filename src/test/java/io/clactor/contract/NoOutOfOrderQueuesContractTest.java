package io.clactor.contract;

import com.typesafe.config.Config;
import io.clactor.bench.soak.Faults;

/** A device with neither out-of-order queues nor the host's memory gives the same results. */
class NoOutOfOrderQueuesContractTest extends ContractSuite {
  @Override
  protected Opened open(Config overrides) {
    return open(overrides, new Faults().withoutOutOfOrderQueues().discrete());
  }
}
