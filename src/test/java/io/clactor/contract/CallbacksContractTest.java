package io.clactor.contract;

/** The watchdog is too slow to help here, so a callback that is never asked for shows as a hang. */
class CallbacksContractTest extends ContractSuite {
  @Override
  protected String mode() {
    return "queue { completion = callbacks, watchdog-interval = 10m }";
  }
}
