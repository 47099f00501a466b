package io.clactor.internal.driver.jocl;

import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.platform.DeviceDescription;
import io.clactor.kernel.ProgramSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The disk cache, with a new driver for each build as a new process would have. */
class ProgramCacheTest {
  private static final String TEXT =
      "#include \"value.h\"\nkernel void k(global int *out) { out[0] = VALUE; }";
  private static final ProgramSource ONE = source(1);

  @TempDir Path temp;

  @Test
  void aCachedProgramRunsWithItsSignatureAndLog() throws IOException {
    Driver.Built compiled;
    try (OpenDriver open = open()) {
      compiled = open.driver.build(ONE);
    }
    // Only the cache can give this log.
    CachedProgram stored = cache().load(key(ONE)).orElseThrow();
    assertThat(stored.log()).isEqualTo(compiled.log());
    cache()
        .store(key(ONE), new CachedProgram(stored.binary(), "from the cache", stored.signatures()));
    try (OpenDriver open = open()) {
      Driver.Built restored = open.driver.build(ONE);
      assertThat(restored.log()).isEqualTo("from the cache");
      assertThat(restored.kernels().get(0).info()).isEqualTo(compiled.kernels().get(0).info());
      assertThat(open.result(restored)).isEqualTo(1);
    }
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(folder())))
        .isEqualTo("rwx------");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file(key(ONE)))))
        .isEqualTo("rw-------");
  }

  @Test
  void theKeyCoversSourceHeadersOptionsAndDriver() {
    assertThat(List.of(result(ONE), result(source(2)), result(ONE))).containsExactly(1, 2, 1);
    Compilation one = Compilation.of(ONE);
    assertThat(
            List.of(
                key(ONE),
                key(source(2)),
                key(ONE.withOptions("-DX")),
                key(ONE.withDefine("X", 1)),
                key(ONE.and(ProgramSource.of("int f(void);"))),
                ProgramCache.key(
                    one.identity(DeviceDescription.of(Map.of("CL_DRIVER_VERSION", "1")))),
                ProgramCache.key(
                    one.identity(DeviceDescription.of(Map.of("CL_DRIVER_VERSION", "2")))),
                ProgramCache.key(
                    one.identity(
                        DeviceDescription.of(
                            Map.of("CL_DRIVER_VERSION", "2", "CL_DEVICE_NAME", "other"))))))
        .doesNotHaveDuplicates();
  }

  @Test
  void aDamagedEntryIsBuiltAgainAndReplaced() throws IOException {
    result(source(2));
    result(ONE);
    byte[] whole = Files.readAllBytes(file(key(ONE)));
    byte[] flipped = whole.clone();
    flipped[whole.length / 2] ^= 1;
    for (byte[] damaged :
        List.of(
            new byte[0],
            Arrays.copyOf(whole, whole.length - 1),
            flipped,
            Files.readAllBytes(file(key(source(2)))))) {
      Files.write(file(key(ONE)), damaged);
      assertThat(cache().load(key(ONE))).isEmpty();
      assertThat(result(ONE)).isEqualTo(1);
      assertThat(cache().load(key(ONE))).isPresent();
    }
  }

  @Test
  void aBinaryThatTheDriverRefusesIsBuiltAgain() {
    assertThat(cache().isUsable()).isTrue();
    cache().store(key(ONE), new CachedProgram(new byte[64], "", Map.of("k", List.of())));
    assertThat(result(ONE)).isEqualTo(1);
    assertThat(cache().load(key(ONE)).orElseThrow().signatures().get("k")).hasSize(1);
  }

  @Test
  void aSourceThatIncludesFromDiskIsNeverStale() throws IOException {
    ProgramSource source = ProgramSource.of(TEXT).withOptions("-I" + temp);
    for (int value : new int[] {3, 4}) {
      Files.writeString(temp.resolve("value.h"), "#define VALUE " + value + "\n");
      assertThat(result(source)).isEqualTo(value);
    }
    assertThat(folder()).doesNotExist();
  }

  @Test
  void everyWayToReadAFileIsNoticed() {
    assertThat(
            List.of(
                "#include NAME",
                "# /* */ include <a.h>",
                "#inc\\\nlude \"a.h\"",
                "%:include \"a.h\"",
                "#if __has_include(\"a.h\")\n#endif",
                "constant char c = '\"'; // \"\n#include \"a.h\"",
                "__TIME__"))
        .noneMatch(text -> Compilation.of(ProgramSource.of(text)).repeatable());
    assertThat(Compilation.of(ONE.withOptions("-include a.h")).repeatable()).isFalse();
    assertThat(
            Compilation.of(
                    ONE.and(ProgramSource.of("// #include \"a.h\"")).withOptions("-I include"))
                .repeatable())
        .isTrue();
  }

  @Test
  void theLeastRecentlyUsedGoAndOtherFilesStay() throws IOException {
    ProgramCache cache =
        ProgramCache.from(
            ConfigFactory.parseMap(
                Map.of("enabled", true, "directory", temp.toString(), "max-size", 2500)));
    Path foreign = Files.write(temp.resolve("notes.program"), new byte[5000]);
    List<String> keys =
        Stream.of("a", "b", "c", "d").map(name -> ProgramCache.key(List.of(name))).toList();
    for (int i = 0; i < 2; i++) {
      cache.store(keys.get(i), new CachedProgram(new byte[1000], "", Map.of()));
      Files.setLastModifiedTime(
          temp.resolve(keys.get(i) + ".program"), FileTime.fromMillis(1000L * (i + 1)));
    }
    assertThat(cache.load(keys.get(0))).isPresent();
    cache.store(keys.get(2), new CachedProgram(new byte[1000], "", Map.of()));
    cache.store(keys.get(3), new CachedProgram(new byte[3000], "", Map.of()));
    assertThat(keys)
        .map(key -> cache.load(key).isPresent())
        .containsExactly(true, false, true, false);
    assertThat(foreign).exists();
  }

  @Test
  void aReaderNeverSeesHalfAnEntry() {
    ProgramCache cache = cache();
    assertThat(cache.isUsable()).isTrue();
    CachedProgram program = new CachedProgram(new byte[100_000], "", Map.of());
    String key = key(ONE);
    cache.store(key, program);
    CompletableFuture<Void> writer =
        CompletableFuture.runAsync(
            () -> IntStream.range(0, 100).forEach(i -> cache.store(key, program)));
    do {
      assertThat(cache.load(key)).isPresent();
    } while (!writer.isDone());
    writer.join();
  }

  @Test
  void aFolderThatIsSharedOrCannotBeMadeIsNotUsed() throws IOException {
    Files.createFile(folder());
    assertThat(result(ONE)).isEqualTo(1);
    Files.delete(folder());
    Files.setPosixFilePermissions(
        Files.createDirectory(folder()), PosixFilePermissions.fromString("rwxrwxrwx"));
    assertThat(result(ONE)).isEqualTo(1);
    assertThat(folder()).isEmptyDirectory();
  }

  private static ProgramSource source(int value) {
    return ProgramSource.of(TEXT).withHeader("value.h", "#define VALUE " + value);
  }

  private static String key(ProgramSource source) {
    return ProgramCache.key(Compilation.of(source).identity(OpenDriver.CONNECTOR.info()));
  }

  private Path folder() {
    return temp.resolve("the cache");
  }

  private Path file(String key) {
    return folder().resolve(key + ".program");
  }

  private Map<String, ?> settings() {
    return Map.of(
        "program-cache",
        Map.of("enabled", true, "directory", folder().toString(), "max-size", "64MiB"));
  }

  private ProgramCache cache() {
    return ProgramCache.from(ConfigFactory.parseMap(settings()).getConfig("program-cache"));
  }

  private OpenDriver open() {
    return new OpenDriver(settings());
  }

  private int result(ProgramSource source) {
    try (OpenDriver open = open()) {
      return open.result(source);
    }
  }
}
