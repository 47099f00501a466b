package io.clactor.testing;

import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.clactor.platform.DeviceInfo;

/** What not every device can do. A test that needs it asks first, and is skipped if it lacks. */
public final class Abilities {
  private Abilities() {}

  public static void assumeDouble(DeviceInfo device) {
    assumeFalse(device.doubleFpConfig().isEmpty(), "the device has no double");
  }

  /** Before Mesa 25, llvmpipe silently ends a work-item's loops after 65,535 turns in all. */
  public static boolean runsLongLoops(DeviceInfo device) {
    return !(device.name().startsWith("llvmpipe") && device.driverVersion().matches("2[2-4]\\..*"));
  }

  public static void assumeLongLoops(DeviceInfo device) {
    assumeTrue(runsLongLoops(device), "the device cuts long loops short");
  }

  /** The Rusticl of Mesa 22 gives 0, 1, 2 and 3 as the times of every command. */
  public static void assumeClock(DeviceInfo device) {
    assumeFalse(isRusticl22(device), "the driver has no clock");
  }

  public static void assumeWarnings(DeviceInfo device) {
    assumeFalse(isRusticl22(device), "the driver keeps no log of a build that succeeds");
    assumeFalse(
        device.platform().name().startsWith("NVIDIA"),
        "the driver does not warn of a lost fraction, and takes a #warning line for an error");
  }

  /** For tests of tens of thousands of launches. */
  public static void assumeQuickLaunches(DeviceInfo device) {
    assumeFalse(isRusticl22(device), "the driver takes a millisecond for each launch");
  }

  private static boolean isRusticl22(DeviceInfo device) {
    return device.platform().name().equals("rusticl") && device.driverVersion().startsWith("22.");
  }
}
