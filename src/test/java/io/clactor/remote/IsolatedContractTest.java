package io.clactor.remote;

import io.clactor.contract.ContractSuite;

class IsolatedContractTest extends ContractSuite implements CrossingChecks {
  @Override
  protected String mode() {
    return Processes.ISOLATED;
  }
}
