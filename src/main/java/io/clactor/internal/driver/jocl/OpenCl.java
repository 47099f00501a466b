package io.clactor.internal.driver.jocl;

import com.sun.jna.Platform;
import io.clactor.error.NoDeviceException;
import io.clactor.internal.driver.Connector;
import io.clactor.platform.PlatformInfo;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The OpenCL drivers of this process. Any thread may call it; the first call blocks while they
 * load.
 */
public final class OpenCl {
  private static final String INSTALL_DRIVER =
      "Install your GPU vendor's OpenCL driver, or PoCL to use the CPU (Debian and Ubuntu: sudo apt-get install pocl-opencl-icd).";

  private static @Nullable Discovery found;

  private OpenCl() {}

  /**
   * The installed platforms.
   *
   * @throws NoDeviceException if there is no loader or no platform
   */
  public static List<PlatformInfo> platforms() {
    List<PlatformInfo> platforms = discover().platforms();
    if (platforms.isEmpty()) {
      throw new NoDeviceException(
          "The OpenCL loader found no driver. " + INSTALL_DRIVER + loaderSettings(), null);
    }
    return platforms;
  }

  /**
   * A connector for each device, in the order of the platforms.
   *
   * @throws NoDeviceException if there is no loader or no device
   */
  public static List<Connector> connectors() {
    List<PlatformInfo> platforms = platforms();
    List<Connector> connectors = discover().connectors();
    if (connectors.isEmpty()) {
      throw new NoDeviceException(
          "No OpenCL platform has a device: "
              + platforms
              + ". "
              + INSTALL_DRIVER
              + loaderSettings(),
          null);
    }
    return connectors;
  }

  private static synchronized Discovery discover() {
    if (found == null) {
      try {
        JoclLibrary.load();
        widenNvidia();
        found = SignalGuard.around(Discovery::run);
      } catch (LinkageError e) {
        throw new NoDeviceException(
            "OpenCL cannot be loaded. Install an OpenCL loader (Debian and Ubuntu: sudo apt-get install ocl-icd-libopencl1). "
                + INSTALL_DRIVER
                + " If both are there, check that java.io.tmpdir can be written and lets libraries run. The cause: "
                + e.toString().lines().findFirst().orElse(""),
            e);
      }
    }
    return found;
  }

  /**
   * NVIDIA maps all queues to 8 hardware channels, and an event holds up its whole channel. A
   * user's own value stays.
   */
  private static void widenNvidia() {
    if (Platform.isLinux()) {
      LibC.setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", /* overwrite= */ false);
    }
  }

  private static String loaderSettings() {
    return Stream.of("OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH", "POCL_DEVICES")
        .filter(name -> System.getenv(name) != null)
        .map(name -> " Note that " + name + " is set to \"" + System.getenv(name) + "\".")
        .collect(Collectors.joining());
  }
}
