package io.clactor.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class NodeCommandTest {
  private static String usageError(String... args) {
    StringWriter errors = new StringWriter();
    assertThat(new CommandLine(new NodeCommand()).setErr(new PrintWriter(errors)).execute(args))
        .isEqualTo(2);
    return errors.toString();
  }

  @Test
  void badOptionsAreNamed(@TempDir Path folder) throws IOException {
    Path broken = Files.writeString(folder.resolve("broken.conf"), "pekko {");
    assertThat(usageError("--seed", "127.0.0.1"))
        .contains("--seed takes HOST:PORT, not \"127.0.0.1\"");
    assertThat(usageError("--port", "70000")).contains("--port takes 0 to 65535, not 70000");
    assertThat(usageError("--config", folder.resolve("missing.conf").toString()))
        .contains("missing.conf");
    assertThat(usageError("--config", broken.toString())).contains("broken.conf: 1");
  }
}
