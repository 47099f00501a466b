package io.clactor.testkit;

import io.clactor.internal.simulator.Script;
import io.clactor.kernel.NDRange;

/**
 * A launch that counts as running on the device until the test completes it. Safe on any thread.
 */
public final class HeldLaunch {
  private final Script script;
  private final Script.Hold hold;

  HeldLaunch(Script script, Script.Hold hold) {
    this.script = script;
    this.hold = hold;
  }

  /** The kernel's name. */
  public String kernel() {
    return hold.kernel();
  }

  /** The work-items. */
  public NDRange range() {
    return hold.range();
  }

  /** Lets the Java kernel run and the command end, without waiting for that. Twice is harmless. */
  public void complete() {
    script.release(hold);
  }

  @Override
  public String toString() {
    return kernel() + " over " + range();
  }
}
