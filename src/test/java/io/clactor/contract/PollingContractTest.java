package io.clactor.contract;

class PollingContractTest extends ContractSuite {
  @Override
  protected String mode() {
    return "queue { completion = polling, profiling = on }";
  }
}
