package io.clactor.contract;

class InOrderContractTest extends ContractSuite {
  @Override
  protected String mode() {
    return "queue.out-of-order = off";
  }
}
