package io.clactor.internal.driver.jocl;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class NvidiaPtxTest {
  private static final String CODE = ".entry idle()\n{\n\tret;\n}\n";
  private static final String EMPTY =
      ".metadata 0 {\n\t\"cl_kernel_arg_name\"\n}"
          + ".metadata 1 {\n\t\"cl_kernel_arg_info\",\n\t\"idle\",\n\t.b32 0,\n\t.metadata_index 0\n}";
  private static final String FULL =
      ".metadata 2 {\n\t\"cl_kernel_arg_name\",\n\t\"a\"\n}"
          + ".metadata 3 {\n\t\"cl_kernel_arg_info\",\n\t\"k\",\n\t.b32 1,\n\t.metadata_index 2\n}";

  @Test
  void dropsOnlyWhatDescribesNoParameter() {
    assertThat(mend(withSection(EMPTY + FULL))).hasValue(withSection(FULL));
    assertThat(mend(withSection(EMPTY))).hasValue(CODE);
    assertThat(mend(withSection(FULL))).isEmpty();
  }

  private static String withSection(String records) {
    return CODE + ".metadata_section {\n" + records + "\n}";
  }

  private static Optional<String> mend(String code) {
    return NvidiaPtx.mend(code.getBytes(StandardCharsets.US_ASCII))
        .map(mended -> new String(mended, StandardCharsets.US_ASCII));
  }
}
