package io.clactor.internal.driver.jocl;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DriverLibrariesTest {
  @Test
  void followsEveryWayToNameADriver(@TempDir Path folder) throws IOException {
    Path icd = Files.writeString(folder.resolve("a.icd"), "liba.so\r\n");
    Files.writeString(folder.resolve("b.icd"), "/opt/my drivers/libb.so");
    Files.writeString(folder.resolve("c.icd.disabled"), "libc.so");
    String vendors = folder.toString();
    assertThat(DriverLibraries.named(Map.of("OPENCL_VENDOR_PATH", vendors)))
        .containsExactly("liba.so", "/opt/my drivers/libb.so");
    assertThat(DriverLibraries.named(Map.of("OCL_ICD_VENDORS", vendors)))
        .containsExactly("liba.so", "/opt/my drivers/libb.so");
    assertThat(DriverLibraries.named(Map.of("OCL_ICD_VENDORS", icd.toString())))
        .containsExactly("liba.so");
    assertThat(
            DriverLibraries.named(
                Map.of("OPENCL_VENDOR_PATH", vendors, "OCL_ICD_VENDORS", "a.icd")))
        .containsExactly("liba.so");
    assertThat(
            DriverLibraries.named(
                Map.of("OCL_ICD_VENDORS", "libx.so", "OCL_ICD_FILENAMES", "liby.so:libz.so")))
        .containsExactly("libx.so", "liby.so", "libz.so");
  }
}
