package io.clactor.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The launcher and its set-up, in a copy of the checkout whose PATH has stand-ins for the big
 * tools.
 */
@Tag("tools")
class ScriptsTest {
  @TempDir Path temp;
  private Path bin;
  private Path checkout;

  @BeforeEach
  void makeAMachine() throws IOException {
    bin = Files.createDirectory(temp.resolve("bin"));
    for (String name :
        "cat cksum cp dirname find grep mkdir readlink rm sed sort touch uname".split(" ", -1)) {
      tool(bin, name, "PATH=/usr/bin:/bin exec " + name + " \"$@\"");
    }
    checkout = temp.resolve("a checkout");
    Files.createDirectories(checkout.resolve("src/main"));
    Files.createDirectories(checkout.resolve("scripts"));
    for (String file : List.of("clactor", "scripts/setup.sh", "pom.xml")) {
      Files.copy(Path.of(file), checkout.resolve(file));
    }
    Files.createFile(temp.resolve("libOpenCL.so.1"));
    tool(bin, "env", "exec /usr/bin/env \"$@\"");
    tool(bin, "id", "echo 0");
    tool(bin, "javac", "echo javac 17.0.1");
    tool(bin, "java", "printf '<%s>' \"$@\"");
    tool(
        temp,
        "mvn",
        "mkdir -p target/classes/io/clactor/cli; touch target/classes/io/clactor/cli/Main.class; echo a.jar >target/launcher/runtime.classpath");
  }

  @Test
  void installsWhatIsMissingAndBuildsOnlyAfterAChange() throws Exception {
    tool(bin, "apt-get", "echo apt-get \"$@\"; [ $1 = update ] || cp mvn bin/");
    assertThat(launch())
        .contains(
            "missing: Maven",
            "apt-get install -y maven",
            "building",
            "<io.clactor.cli.Main><demo><a b.png>")
        .endsWith("exit 0");
    assertThat(launch()).doesNotContain("missing", "building").endsWith("exit 0");
    Path source = Files.createFile(checkout.resolve("src/main/New.java"));
    assertThat(launch()).contains("building");
    Files.delete(source);
    tool(bin, "mvn", "echo the compiler complains; exit 1");
    assertThat(launch()).contains("the compiler complains", "the build failed").endsWith("exit 1");
  }

  @Test
  void elsewhereItPrintsTheCommand() throws Exception {
    tool(bin, "javac", "echo javac 11.0.2");
    tool(bin, "pacman", "echo pacman ran");
    assertThat(launch())
        .contains("missing: a JDK", "sudo pacman -S jdk-openjdk maven")
        .doesNotContain("pacman ran")
        .endsWith("exit 1");
  }

  @Test
  void bothCommandsLeaveTheCLocale() throws Exception {
    Files.copy(Path.of("scripts/test"), checkout.resolve("scripts/test"));
    tool(bin, "locale", "echo ANSI_X3.4-1968");
    for (String name : List.of("java", "mvn", "git", "clinfo", "oclgrind")) {
      tool(bin, name, "echo \"locale $LC_ALL\"");
    }
    assertThat(run("scripts/test")).endsWith("locale C.UTF-8\nexit 0");
    Files.copy(temp.resolve("mvn"), bin.resolve("mvn"), StandardCopyOption.REPLACE_EXISTING);
    assertThat(launch()).endsWith("locale C.UTF-8\nexit 0");
  }

  private static void tool(Path folder, String name, String body) throws IOException {
    Files.setPosixFilePermissions(
        Files.writeString(folder.resolve(name), "#!/bin/sh\n" + body + "\n"),
        PosixFilePermissions.fromString("rwx------"));
  }

  private String launch() throws Exception {
    return run("clactor");
  }

  private String run(String script) throws Exception {
    ProcessBuilder builder =
        new ProcessBuilder("/bin/bash", checkout.resolve(script).toString(), "demo", "a b.png")
            .directory(temp.toFile())
            .redirectErrorStream(true);
    builder.environment().clear();
    builder
        .environment()
        .putAll(
            Map.of(
                "PATH",
                bin.toString(),
                "LD_LIBRARY_PATH",
                temp.toString(),
                "OCL_ICD_VENDORS",
                temp.toString()));
    Process process = builder.start();
    return new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8)
        + "exit "
        + process.waitFor();
  }
}
