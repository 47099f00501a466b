package io.clactor.internal.driver.jocl;

import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.kernel.ProgramSource;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BuildLogTest {
  @Test
  void linesOfTheWholeTextBecomeLinesOfFiles() {
    String text =
        Compilation.of(
                ProgramSource.of("int a;\n#include \"$1.h\"\nint c;\n")
                    .withHeader("$1.h", "\n\nint b;\n"))
            .text();
    List<String> lines = text.lines().toList();
    String log =
        Stream.of("int a;", "int b;", "int c;")
            .map(line -> "<kernel>:" + (lines.indexOf(line) + 1) + ":5: error")
            .collect(Collectors.joining("\n"));
    assertThat(BuildLog.relocate(log, text).lines())
        .containsExactly("source:1:5: error", "$1.h:3:5: error", "source:3:5: error");
  }
}
