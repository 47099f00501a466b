package io.clactor.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.clactor.Device;
import io.clactor.bench.soak.Faults;
import io.clactor.command.Command;
import io.clactor.error.BuildException;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.Abilities;
import io.clactor.testing.Checks;
import io.clactor.testing.DeviceFixture;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Programs from every kind of source, built and run. */
class ProgramSourceTest extends DeviceFixture {
  private static final String STORE = "kernel void k(global int *out) { out[0] = VALUE; }\n";

  @Test
  void sourcesHeadersDefinesAndOptionsMakeOneProgram() {
    ProgramSource source =
        ProgramSource.of(
                List.of(
                    "#include \"math/all.h\" // no line end",
                    "#include <math/all.h>\n#define VALUE ADD(one() + TENS, HUNDREDS)"))
            .withHeader("math/all.h", "#pragma once\n#include \"one.h\"\n")
            .withHeader(
                "math/one.h",
                "#ifndef ONE\n#define ONE\n#include \"all.h\"\nint one(void) { return 1; }\n#endif")
            .withDefine("TENS", 0)
            .withDefine("TENS", "(4 * 5)")
            .withDefine("ADD(a, b)", "((a) + (b))")
            .and(ProgramSource.of(STORE).withOptions("-DHUNDREDS=300"));
    assertThat(result(source)).isEqualTo(321);

    ProgramSource rebuilt = ProgramSource.of(source.sources()).withOptions(source.options());
    for (Map.Entry<String, String> header : source.headers().entrySet()) {
      rebuilt = rebuilt.withHeader(header.getKey(), header.getValue());
    }
    assertThat(rebuilt).isEqualTo(source).hasSameHashCodeAs(source);
  }

  @Test
  void aResourceBringsItsHeaders() {
    ProgramSource source = ProgramSource.ofResource(getClass(), "main.cl");
    assertThat(result(source)).isEqualTo(42);
    assertThat(ProgramSource.ofResource(Test.class, "/io/clactor/kernel/main.cl"))
        .isEqualTo(source);
  }

  @Test
  void filesAsEditorsSaveThemBuild(@TempDir Path temp) throws IOException {
    Path folder = Files.createDirectories(temp.resolve("my \"kernels\" (copy)"));
    Files.writeString(
        folder.resolve("a header.h"),
        "\uFEFF#define VALUE \\\r\n  (BASE + 1) // größer 日本/\r\nconstant int TWO = 2;\r\n");
    Files.writeString(
        temp.resolve("old.h"), "/* café */\r#define BASE TWO\r", StandardCharsets.ISO_8859_1);
    Path file =
        Files.writeString(
            folder.resolve("the kernel.cl"),
            "\uFEFF/* π 🙂 it's\r\n#include \"a header.h\"\r\n*/\r\n  #  include \"a header.h\" /* two\r\nlines */\r\n#include \"../old.h\"\r\n"
                + STORE);
    ProgramSource source = ProgramSource.ofFile(file);
    Files.delete(folder.resolve("a header.h"));
    assertThat(result(source)).isEqualTo(3);
  }

  @Test
  void theWholeLogNamesFilesAndLines(@TempDir Path folder) throws IOException {
    Files.writeString(
        folder.resolve("bad.h"), "#pragma once\n\nint f(void) { return in_header; }\n");
    Path file =
        Files.writeString(
            folder.resolve("bad.cl"),
            "#include \"bad.h\"\n#if 0\n#include \"bad.h\"\n#endif\n/* a\ncomment */\n#include \"given.h\"\nint g(void) { return in_source; }\n");
    ProgramSource source =
        ProgramSource.ofFile(file).withHeader("given.h", "\n\n\n").withDefine("N", 1);
    BuildException failure = Checks.failure(device().build(source), BuildException.class);
    assertThat(failure.log())
        .contains("in_header", "in_source")
        .containsPattern("bad\\.h[:(]3\\b")
        .containsPattern("bad\\.cl[:(]8\\b");
    assertThat(failure).hasMessageContainingAll("CL_BUILD_PROGRAM_FAILURE", failure.log());
  }

  @Test
  void warningsComeWithSuccess() {
    Abilities.assumeWarnings(device().info());
    // Drivers' own caches may forget the log, so the text is new on each run.
    String name = "k" + Long.toHexString(System.nanoTime());
    Program program =
        device().build("kernel void " + name + "(global int *out) { out[0] = 1.5f; }").join();
    assertThat(program.log()).contains("1.5");
    assertThat(program.kernelNames()).containsExactly(name);
  }

  @Test
  void aMissingHeaderOrBadOptionFailsTheBuildByName() {
    assertThat(Checks.failure(device().build("#include \"absent.h\"\n"), BuildException.class))
        .hasMessageContaining("absent.h");
    assertThat(
            Checks.failure(
                device().build(STORE, "-DVALUE=1", "-no-such-option"), BuildException.class))
        .hasMessageContaining("-no-such-option");
  }

  @Test
  void aKernelWithNoParametersRunsBesideOthers() {
    Program program =
        device()
            .build(
                "kernel void idle(void) {} kernel void copy(global const int *from, global int *to) { to[0] = from[0] + 1; }"
                    + " kernel __attribute__((reqd_work_group_size(2, 1, 1))) void pair() {}")
            .join();
    assertThat(program.kernelNames()).containsExactlyInAnyOrder("idle", "copy", "pair");
    assertThat(program.kernel("idle").parameters()).isEmpty();
    assertThat(program.kernel("copy").parameters())
        .extracting(Parameter::name)
        .containsExactly("from", "to");
    assertThat(program.kernel("copy").parameters())
        .extracting(Parameter::isReadOnly)
        .containsExactly(true, false);
    DeviceBuffer<int[]> out = ints(1);
    submit(Command.launch(program.kernel("idle"), NDRange.of(1))).join();
    submit(Command.launch(program.kernel("copy"), NDRange.of(1), ints(1), out));
    assertThat(read(out)).containsExactly(1);
  }

  @Test
  void aProgramMayHaveNoKernels() {
    assertThat(device().build("int helper(void) { return 1; }").join().kernelNames()).isEmpty();
  }

  @Test
  void manyCallersShareOneBuild() {
    Faults faults = new Faults();
    Device device = ownDevice("", faults);
    List<CompletableFuture<Program>> builds =
        IntStream.range(0, 16)
            .parallel()
            .mapToObj(i -> device.build(ProgramSource.of(STORE).withDefine("VALUE", 5)))
            .toList();
    assertThat(builds)
        .allSatisfy(build -> assertThat(build.join().kernelNames()).containsExactly("k"));
    assertThat(faults.builds()).isEqualTo(1);
  }

  @Test
  void devicesThatLaunchEachOthersKernelsStillDropOldPrograms() {
    List<Device> devices =
        List.of(ownDevice("limits.cached-programs = 1"), ownDevice("limits.cached-programs = 1"));
    List<WeakReference<Program>> old = buildOnEachAndLaunchOnAll(devices, 1);
    buildOnEachAndLaunchOnAll(devices, 2);
    Checks.afterCollection(() -> assertThat(old).allMatch(program -> program.refersTo(null)));
  }

  private static List<WeakReference<Program>> buildOnEachAndLaunchOnAll(
      List<Device> devices, int value) {
    List<WeakReference<Program>> programs = new ArrayList<>();
    for (Device builder : devices) {
      Program program = builder.build(ProgramSource.of(STORE).withDefine("VALUE", value)).join();
      devices.forEach(device -> assertThat(result(device, program)).isEqualTo(value));
      programs.add(new WeakReference<>(program));
    }
    return programs;
  }

  @Test
  void aDoubledSlashInAHeadersPathIsOneSlash(@TempDir Path folder) throws IOException {
    Files.writeString(
        folder.resolve("a.h"), "#pragma once\n#include \".//a.h\"\n#include \"sub//../b.h\"\n");
    Files.writeString(folder.resolve("b.h"), "#define VALUE 3\n");
    Path main = Files.writeString(folder.resolve("main.cl"), "#include \"a.h\"\n" + STORE);
    assertThat(result(ProgramSource.ofFile(main))).isEqualTo(3);
  }

  @Test
  void headersThatMultiplyWithoutEndAreRefused() {
    ProgramSource source =
        ProgramSource.of("#include \"0.h\"").withHeader("40.h", " ".repeat(100_000));
    for (int i = 0; i < 40; i++) {
      source = source.withHeader(i + ".h", ("#include \"" + (i + 1) + ".h\"\n").repeat(2));
    }
    assertThat(Checks.failure(device().build(source), BuildException.class))
        .hasMessageContaining("too large");
  }

  @Test
  void badInputIsNamed(@TempDir Path folder) throws IOException {
    Path wide = Files.writeString(folder.resolve("wide.cl"), STORE, StandardCharsets.UTF_16);
    assertThatThrownBy(() -> ProgramSource.ofFile(wide))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("wide.cl", "UTF-8");
    assertThatThrownBy(() -> ProgramSource.ofFile(folder.resolve("absent.cl")))
        .isInstanceOf(UncheckedIOException.class)
        .hasMessageContaining("absent.cl");
    assertThatThrownBy(() -> ProgramSource.ofResource(getClass(), "absent.cl"))
        .hasMessageContaining("/io/clactor/kernel/absent.cl");
    assertThatThrownBy(() -> ProgramSource.of(List.of())).hasMessageContaining("at least one");
    assertThatThrownBy(() -> ProgramSource.of(STORE).withDefine("A B", 1))
        .hasMessageContaining("A B");
    assertThatThrownBy(() -> ProgramSource.of(STORE).withDefine("A", "1\n#define B"))
        .hasMessageContaining("one line");
  }

  private int result(ProgramSource source) {
    return result(device(), device().build(source).join());
  }

  private static int result(Device device, Program program) {
    try (DeviceBuffer<int[]> out = device.allocate(ElementType.INT, 1)) {
      device.submit(Command.launch(program.kernel("k"), NDRange.of(1), out));
      return device.read(out).join()[0];
    }
  }
}
