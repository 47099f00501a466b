package io.clactor.contract;

class NativeOutOfOrderContractTest extends ContractSuite {
  @Override
  protected String mode() {
    return "queue.native-out-of-order = on";
  }
}
