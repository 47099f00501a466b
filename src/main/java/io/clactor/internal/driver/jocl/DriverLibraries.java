package io.clactor.internal.driver.jocl;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The driver libraries that an OpenCL loader on Linux may load, found without calling it. */
final class DriverLibraries {
  private static final Logger LOG = LoggerFactory.getLogger(DriverLibraries.class);

  private DriverLibraries() {}

  /**
   * Their names or paths, as {@code dlopen} takes them. It follows both ocl-icd and Khronos's
   * loader.
   */
  static List<String> named(Map<String, String> environment) {
    String folder = environment.getOrDefault("OPENCL_VENDOR_PATH", "");
    Path vendors = Path.of(folder.isEmpty() ? "/etc/OpenCL/vendors" : folder);
    String chosen = environment.getOrDefault("OCL_ICD_VENDORS", "");
    Stream<String> listed;
    if (chosen.isEmpty() || Files.isDirectory(Path.of(chosen))) {
      listed = inFolder(chosen.isEmpty() ? vendors : Path.of(chosen));
    } else if (chosen.endsWith(".icd")) {
      listed = Stream.of(vendors.resolve(chosen), Path.of(chosen)).flatMap(DriverLibraries::inFile);
    } else {
      listed = Stream.of(chosen);
    }
    Stream<String> extra =
        Arrays.stream(environment.getOrDefault("OCL_ICD_FILENAMES", "").split(":", -1));
    return Stream.concat(listed, extra).filter(name -> !name.isEmpty()).distinct().toList();
  }

  private static Stream<String> inFolder(Path folder) {
    try (Stream<Path> files = Files.list(folder)) {
      return files.filter(file -> file.toString().endsWith(".icd")).sorted().toList().stream()
          .flatMap(DriverLibraries::inFile);
    } catch (IOException e) {
      LOG.debug("{} lists no drivers", folder, e);
      return Stream.empty();
    }
  }

  private static Stream<String> inFile(Path file) {
    try {
      return Files.readString(file).lines().limit(1).map(String::strip);
    } catch (IOException e) {
      LOG.debug("{} names no driver", file, e);
      return Stream.empty();
    }
  }
}
