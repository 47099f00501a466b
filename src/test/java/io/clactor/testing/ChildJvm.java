package io.clactor.testing;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Runs a main class in a JVM of its own, with this one's class path. */
public final class ChildJvm {
  /** How a child ended. {@code output} holds standard output and standard error together. */
  public record Result(int exitCode, String output) {}

  private final Class<?> main;
  private final List<String> flags =
      new ArrayList<>(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
  private final Map<String, String> environment = new HashMap<>();

  private ChildJvm(Class<?> main) {
    this.main = main;
  }

  public static ChildJvm of(Class<?> main) {
    return new ChildJvm(main);
  }

  public ChildJvm flag(String flag) {
    flags.add(flag);
    return this;
  }

  public ChildJvm env(String name, String value) {
    environment.put(name, value);
    return this;
  }

  /** Runs the child to its end. One that takes over 90 seconds is killed, and fails the test. */
  public Result run(String... args) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(flags);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    command.addAll(List.of(args));
    Path log = Files.createTempFile("clactor-child", ".log");
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
    builder.environment().putAll(environment);
    Process child = builder.start();
    try {
      boolean ended = child.waitFor(90, TimeUnit.SECONDS);
      String output = new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
      if (!ended) {
        throw new AssertionError(main.getName() + " did not end. It printed:\n" + output);
      }
      return new Result(child.exitValue(), output);
    } finally {
      child.destroyForcibly();
      Files.delete(log);
    }
  }
}
