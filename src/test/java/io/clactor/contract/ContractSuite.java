package io.clactor.contract;

import io.clactor.bench.soak.Workload;
import io.clactor.testing.DeviceFixture;
import org.junit.jupiter.api.BeforeAll;

/**
 * The eight promises, through the public API alone. A subclass gives the settings or the kind of
 * device that they must hold for.
 */
public abstract class ContractSuite extends DeviceFixture
    implements OrderContract,
        OutcomeContract,
        StaleDataContract,
        NeverBlockContract,
        LifetimeContract,
        BoundsContract,
        GuestContract,
        ErrorContract {
  /** Settings inside the {@code clactor} section that select what is tested. */
  protected String mode() {
    return "";
  }

  @Override
  protected final String classSettings() {
    return Workload.SETTINGS + "\n" + mode();
  }

  @BeforeAll
  final void nameTheDevice() {
    System.out.println(getClass().getSimpleName() + " runs on " + device().info().name());
  }
}
