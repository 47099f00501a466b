package io.clactor.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigParseOptions;
import com.typesafe.config.ConfigValueFactory;
import io.clactor.Clactor;
import io.clactor.command.Command;
import io.clactor.internal.settings.IdeMetadata;
import io.clactor.internal.settings.Setting;
import io.clactor.internal.settings.Sources;
import io.clactor.internal.support.Settings;
import io.clactor.testkit.DeviceTestKit;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
  private static Config given(String text) {
    return ConfigFactory.parseString(
        "clactor {\n" + text + "\n}",
        ConfigParseOptions.defaults().setOriginDescription("my.conf"));
  }

  private static Settings check(Config given) {
    Config all = given.withFallback(ConfigFactory.load());
    Sources.check(all, Clactor.class.getClassLoader());
    return new Settings(all.getConfig("clactor"));
  }

  @ParameterizedTest
  @CsvSource({
    "limits.device-memroy, limits.device-memory",
    "limit.pinned-memory, limits.pinned-memory",
    "lanes, queue.lanes",
    "memory.staged-bytes, limits.staged-bytes",
    "queue.outOfOrder, queue.out-of-order",
    "tenants.acme.wieght, tenants.acme.weight",
    "worker.jvm_options, worker.jvm-options"
  })
  void anUnknownKeyIsNamedWithItsOriginAndTheNearestKnownOne(String wrong, String right) {
    assertThatThrownBy(() -> check(given(wrong + " = 1, strict-settings = on")))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(
            "clactor.%s is no setting (my.conf: 2). The nearest is clactor.%s.", wrong, right);
  }

  @Test
  void anUnknownKeyIsOnlyAWarningByDefault() {
    PrintStream usual = System.err;
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    System.setErr(new PrintStream(log, true, StandardCharsets.UTF_8));
    try (DeviceTestKit kit =
        DeviceTestKit.builder().withConfig(given("limits.device-memroy = 1MiB")).start()) {
      kit.device().submit(Command.marker()).join();
    } finally {
      System.setErr(usual);
    }
    assertThat(log.toString(StandardCharsets.UTF_8)).containsPattern("WARN.*device-memroy");
  }

  @Test
  void tenantsAndPekkosOwnKeysAreKnown() {
    Settings settings =
        check(
            given(
                """
                strict-settings = on
                tenants { "10.0.0.1".weight = 3, "Big Corp" {} }
                device-dispatcher.shutdown-timeout = 2s
                cluster.system-defaults.pekko.loglevel = INFO
                """));

    assertThat(settings.shares.get("10.0.0.1").weight()).isEqualTo(3);
    assertThat(settings.shares.get("Big Corp").weight()).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource({
    "tenants.acme.weight, NaN",
    "tenants.acme.weight, Infinity",
    "tenants.default.weight, 0",
    "tenants.acme, 7",
    "tenants, 7",
    "queue, fast",
    "threads.completion, 100000",
    "threads.copy, 100000",
    "threads.build, NaN",
    "queue.lanes, 2000000000",
    "limits.pending-commands, 99999999999",
    "limits.device-memory, 8 parsecs",
    "queue.profiling, maybe",
    "isolation, thread",
    "worker.start-timeout, -1s",
    "sub-devices.compute-units, [0]",
    "cluster.resend-interval, 0"
  })
  void aValueThatCannotWorkIsRefusedByKeyValueAndOrigin(String key, String value) {
    assertThatThrownBy(() -> check(given(key + " = " + value)))
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll("'clactor." + key + "'", value, "my.conf: 2");
  }

  @Test
  void everySettingIsCheckedAtTheStart() {
    assertThat(Setting.all())
        .hasSizeGreaterThan(40)
        .allSatisfy(
            setting ->
                assertThatThrownBy(
                        () ->
                            check(
                                ConfigValueFactory.fromAnyRef(List.of(List.of("odd")))
                                    .atPath(setting.key())),
                        "%s is checked",
                        setting.key())
                    .hasMessageContainingAll(setting.key(), "odd"));
  }

  @ParameterizedTest
  @CsvSource({
    "clactor, io.clactor:clactor",
    "pekko.actor.typed, pekko-actor-typed_2.13",
    "pekko, pekko-actor_2.13"
  })
  void defaultsThatAShadedJarLostAreNamedByTheirArtifact(String lost, String artifact) {
    Config all = ConfigFactory.load().withoutPath(lost);

    assertThatThrownBy(() -> Sources.check(all, Clactor.class.getClassLoader()))
        .hasMessageContainingAll(artifact, "reference.conf", "AppendingTransformer");
  }

  @Test
  void theApplicationsOwnFileIsReadThoughClactorLiesInAParentLoader(@TempDir Path folder)
      throws Exception {
    Files.writeString(folder.resolve("application.properties"), "clactor.queue.out-of-order=off");
    ClassLoader usual = Thread.currentThread().getContextClassLoader();
    try (URLClassLoader application = new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
      Thread.currentThread().setContextClassLoader(application);
      try (DeviceTestKit kit = DeviceTestKit.builder().start()) {
        assertThat(kit.device().queue().isOutOfOrder()).isFalse();
      }
    } finally {
      Thread.currentThread().setContextClassLoader(usual);
    }
  }

  @Test
  void theIdesMetadataDescribesEverySetting(@TempDir Path classes) throws Exception {
    IdeMetadata.main(new String[] {classes.toString()});
    Map<String, Config> properties =
        ConfigFactory.parseFile(
                classes.resolve("META-INF/spring-configuration-metadata.json").toFile())
            .getConfigList("properties")
            .stream()
            .collect(
                Collectors.toMap(property -> property.getString("name"), property -> property));

    assertThat(properties.keySet())
        .containsAll(
            ConfigFactory.defaultReference().withOnlyPath("clactor").entrySet().stream()
                .map(Map.Entry::getKey)
                .filter(key -> !key.matches(".*(system-defaults|-dispatcher|-mailbox).*"))
                .toList());
    assertThat(properties.values())
        .allSatisfy(property -> assertThat(property.getString("description")).isNotBlank());
    assertThat(properties.get("clactor.device").getString("description")).startsWith("The device");
    assertThat(properties.get("clactor.limits.staged-bytes").root().unwrapped())
        .containsEntry("type", "org.springframework.util.unit.DataSize")
        .containsEntry("defaultValue", "128MB");
  }

  @Test
  void anActorThatMayNotSpinDoesNotSpinLongerEither() {
    assertThat(check(given("queue.spin = 0")).longestSpin).isZero();
    assertThat(check(given("queue.longest-spin = 3ms")).longestSpin).isEqualTo(3_000_000);
  }
}
