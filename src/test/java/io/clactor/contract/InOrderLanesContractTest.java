package io.clactor.contract;

class InOrderLanesContractTest extends ContractSuite {
  @Override
  protected String mode() {
    return "queue.native-out-of-order = off";
  }
}
