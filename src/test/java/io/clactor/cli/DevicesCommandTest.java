package io.clactor.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import io.clactor.Clactor;
import io.clactor.platform.DeviceInfo;
import io.clactor.testing.ChildJvm;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DevicesCommandTest {
  private static final Pattern CLINFO_LINE =
      Pattern.compile("(?m)^(?:\\[\\w+/\\d+])? +(CL_\\w+) *(.*)$");

  /** What clinfo puts around a constant's name, and what it prints for an empty set. */
  private static final Pattern DECORATION =
      Pattern.compile(
          "^CL_(DEVICE_TYPE_|DEVICE_PARTITION_|DEVICE_AFFINITY_DOMAIN_|FP_|EXEC_|QUEUE_)?|(_EXEC_MODE)?_ENABLE$|(?<=READ_ONLY|READ_WRITE)_CACHE$");

  @Test
  void listsEachDeviceAndWithAllEachProperty() {
    Run brief = Run.of("devices");
    Run all = Run.of("devices", "--all");
    assertThat(brief.exitCode()).isZero();
    assertThat(brief.out()).doesNotContain("CL_DEVICE_");
    try (Clactor clactor = Clactor.start()) {
      for (int i = 0; i < clactor.devices().size(); i++) {
        DeviceInfo device = clactor.device(String.valueOf(i)).info();
        assertThat(brief.out()).contains(i + ": " + device.name(), device.platform().name());
        assertThat(all.out())
            .contains(PropertyTable.of(device).keySet())
            .containsPattern("CL_DEVICE_MAX_COMPUTE_UNITS +" + device.computeUnits());
      }
    }
  }

  @Test
  @Tag("tools")
  void everyPropertyIsWhatClinfoReports() throws Exception {
    JsonObject platform =
        JsonParser.parseString(Run.of("devices", "--json").out())
            .getAsJsonObject()
            .getAsJsonArray("platforms")
            .get(0)
            .getAsJsonObject();
    Map<String, JsonElement> ours =
        new HashMap<>(platform.remove("devices").getAsJsonArray().get(0).getAsJsonObject().asMap());
    ours.putAll(platform.asMap());
    assertThat(ours.remove("index").getAsInt()).isZero();
    assertThat(ours.remove("CL_DEVICE_PLATFORM")).isEqualTo(platform.get("CL_PLATFORM_NAME"));

    Map<String, String> theirs = clinfo();
    theirs.putIfAbsent(
        "CL_DEVICE_QUEUE_PROPERTIES", theirs.get("CL_DEVICE_QUEUE_ON_HOST_PROPERTIES"));
    for (String config : List.of("CL_DEVICE_HALF_FP_CONFIG", "CL_DEVICE_DOUBLE_FP_CONFIG")) {
      theirs.putIfAbsent(config, "");
      // PoCL sets this bit for every precision, and clinfo shows it for single precision only.
      ours.get(config).getAsJsonArray().remove(new JsonPrimitive("CORRECTLY_ROUNDED_DIVIDE_SQRT"));
    }
    // PoCL works this one out from the memory that the machine has at that moment.
    assertThat(ours.remove("CL_DEVICE_GLOBAL_MEM_SIZE").getAsDouble())
        .isCloseTo(
            Double.parseDouble(theirs.get("CL_DEVICE_GLOBAL_MEM_SIZE")), withinPercentage(25));
    assertThat(ours)
        .hasSizeGreaterThan(70)
        .allSatisfy(
            (name, value) ->
                assertThat(words(value))
                    .as(name)
                    .containsExactlyInAnyOrderElementsOf(words(theirs.get(name), value)));
  }

  @Test
  void withNoDriverItFailsInOneLine(@TempDir Path empty) throws Exception {
    ChildJvm.Result result =
        ChildJvm.of(Main.class)
            .env("OCL_ICD_VENDORS", empty.toString())
            .env("OCL_ICD_FILENAMES", "")
            .run("devices");
    assertThat(result.exitCode()).isEqualTo(1);
    assertThat(result.output())
        .contains("clactor: The OpenCL loader found no driver")
        .doesNotContain("\tat ");
  }

  @Test
  void wrongUsageShowsTheHelp() {
    assertThat(List.of(Run.of(), Run.of("devices", "--nonsense")))
        .allSatisfy(
            run -> {
              assertThat(run.exitCode()).isEqualTo(2);
              assertThat(run.err()).contains("Usage: clactor");
            });
  }

  /** The first platform's and device's properties. */
  private static Map<String, String> clinfo() throws Exception {
    Process clinfo = new ProcessBuilder("clinfo", "--raw").redirectErrorStream(true).start();
    String output = new String(clinfo.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(clinfo.waitFor()).isZero();
    Map<String, String> properties = new HashMap<>();
    CLINFO_LINE
        .matcher(output)
        .results()
        .forEach(line -> properties.putIfAbsent(line.group(1), line.group(2).strip()));
    return properties;
  }

  private static List<String> words(JsonElement value) {
    return value.isJsonArray()
        ? value.getAsJsonArray().asList().stream().map(JsonElement::getAsString).toList()
        : List.of(value.getAsString());
  }

  /** Clinfo's text in our spelling, as a list if ours is one. */
  private static List<String> words(String text, JsonElement like) {
    Stream<String> words =
        like.isJsonArray()
            ? Arrays.stream(text.split("[ |;]+"))
                .filter(word -> !word.isEmpty() && !word.equals("CL_NONE"))
            : Stream.of(text);
    return words
        .map(
            word ->
                switch (word) {
                  case "CL_TRUE" -> "true";
                  case "CL_FALSE" -> "false";
                  default ->
                      word.startsWith("0x")
                          ? Long.decode(word).toString()
                          : DECORATION.matcher(word).replaceAll("");
                })
        .toList();
  }
}
