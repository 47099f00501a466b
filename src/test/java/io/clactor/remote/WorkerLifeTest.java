package io.clactor.remote;

import static io.clactor.testing.Checks.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.typesafe.config.Config;
import io.clactor.Clactor;
import io.clactor.error.ClactorException;
import io.clactor.testing.Checks;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.Behavior;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.Logger;
import org.springframework.boot.loader.tools.Library;
import org.springframework.boot.loader.tools.LibraryScope;
import org.springframework.boot.loader.tools.Repackager;

/** How workers start and end. */
@Timeout(120)
class WorkerLifeTest {
  /** A class from each library that Clactor requires. */
  private static final List<Class<?>> REQUIRED =
      List.of(
          Clactor.class,
          Behavior.class,
          org.apache.pekko.Done.class,
          org.apache.pekko.event.slf4j.Slf4jLogger.class,
          scala.Option.class,
          Config.class,
          Logger.class,
          org.jocl.CL.class,
          com.sun.jna.Native.class,
          com.google.protobuf.Message.class);

  @TempDir Path sockets;

  @Test
  void startsFromASpringBootJarThatHasOnlyTheRequiredLibraries(@TempDir Path build)
      throws Exception {
    try (Processes.Child service =
        Processes.java(List.of("-jar", bootJar(build).toString(), sockets.toString()))) {
      service.process().waitFor();
      assertThat(service.output())
          .contains("answer 42", "driver loaded false", "cluster present false", "children left 0");
      assertThat(service.process().exitValue()).isZero();
    }
    assertThat(sockets).isEmptyDirectory();
  }

  @Test
  @Tag("pocl")
  void noWorkerOutlivesAKilledParentEvenIfFrozenOrInAnEndlessKernel() throws Exception {
    try (Processes.Child service =
        Processes.start(IsolatedProgram.class, sockets.toString(), "endless")) {
      service.await("status (\\w+)");
      List<ProcessHandle> workers = Processes.workers(service.process().toHandle(), sockets);
      try {
        assertThat(workers).as("the worker and the spare").hasSize(2);
        ProcessHandle spare =
            Collections.max(
                workers,
                Comparator.comparing(worker -> worker.info().startInstant().orElseThrow()));
        eventually(() -> assertThat(Processes.proc(spare, "maps")).contains("libOpenCL"));
        Processes.freeze(spare);

        service.process().destroyForcibly();

        eventually(() -> assertThat(workers).allMatch(Processes::hasEnded));
        assertThat(sockets).isEmptyDirectory();
      } finally {
        workers.forEach(ProcessHandle::destroyForcibly);
      }
    }
  }

  @Test
  void aWorkerThatCannotStartSaysWhy() {
    assertThatThrownBy(() -> start("worker.jvm-options = [\"-XX:NoSuchOption\"]"))
        .isInstanceOf(ClactorException.class)
        .hasMessageContaining("NoSuchOption");
    assertThatThrownBy(() -> start("worker.socket-directory = \"" + sockets + "/missing\""))
        .isInstanceOf(ClactorException.class)
        .hasMessageContaining("missing");
    assertThatThrownBy(() -> start("worker.start-timeout = 1ms"))
        .isInstanceOf(ClactorException.class)
        .hasMessageContaining("start-timeout");
    assertThat(Processes.workers(ProcessHandle.current(), sockets)).isEmpty();
    assertThat(sockets).isEmptyDirectory();
  }

  private void start(String settings) {
    Clactor.start(
            Checks.settings(
                Processes.ISOLATED + "worker.socket-directory = \"" + sockets + "\"\n" + settings))
        .close();
  }

  private static File bootJar(Path build) throws Exception {
    File jar = build.resolve("service.jar").toFile();
    String main = IsolatedProgram.class.getName().replace('.', '/') + ".class";
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar.toPath()));
        InputStream in = IsolatedProgram.class.getResourceAsStream("/" + main)) {
      out.putNextEntry(new JarEntry(main));
      in.transferTo(out);
    }
    List<File> libraries = new ArrayList<>();
    for (Class<?> type : REQUIRED) {
      Path source = Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
      libraries.add(
          (Files.isDirectory(source) ? zip(source, build.resolve("clactor.jar")) : source)
              .toFile());
    }
    Repackager repackager = new Repackager(jar);
    repackager.setMainClass(IsolatedProgram.class.getName());
    repackager.repackage(
        callback -> {
          for (File library : libraries) {
            callback.library(new Library(library, LibraryScope.COMPILE));
          }
        });
    return jar;
  }

  private static Path zip(Path folder, Path jar) throws IOException {
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar));
        Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        out.putNextEntry(new JarEntry(folder.relativize(file).toString()));
        Files.copy(file, out);
      }
    }
    return jar;
  }
}
