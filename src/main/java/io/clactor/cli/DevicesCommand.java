package io.clactor.cli;

import com.google.gson.GsonBuilder;
import io.clactor.Clactor;
import io.clactor.error.NoDeviceException;
import io.clactor.platform.DeviceInfo;
import io.clactor.platform.DeviceType;
import io.clactor.platform.PlatformInfo;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Lists the platforms and their devices, numbered as {@code clactor.device} counts them. */
@Command(name = "devices", description = "List the OpenCL devices.")
final class DevicesCommand implements Runnable {
  @Option(names = "--all", description = "Show every property.")
  boolean all;

  @Option(names = "--json", description = "Print every property as JSON.")
  boolean json;

  @SuppressWarnings("NullAway.Init") // Picocli sets it.
  @Spec
  CommandSpec spec;

  @Override
  public void run() {
    List<PlatformInfo> platforms = Clactor.platforms();
    List<DeviceInfo> devices =
        platforms.stream().flatMap(platform -> platform.devices(DeviceType.ALL).stream()).toList();
    if (devices.isEmpty()) {
      throw new NoDeviceException(
          "No OpenCL platform has a device: "
              + platforms
              + ". Install your GPU vendor's OpenCL driver, or PoCL to use the CPU.",
          null);
    }
    PrintWriter out = spec.commandLine().getOut();
    if (json) {
      List<?> tree = platforms.stream().map(platform -> tree(platform, devices)).toList();
      out.println(
          new GsonBuilder()
              .setPrettyPrinting()
              .disableHtmlEscaping()
              .create()
              .toJson(Map.of("platforms", tree)));
    } else {
      platforms.forEach(platform -> print(out, platform, devices));
    }
  }

  private static Map<String, Object> tree(PlatformInfo platform, List<DeviceInfo> numbered) {
    List<Map<String, Object>> devices = new ArrayList<>();
    for (DeviceInfo device : platform.devices(DeviceType.ALL)) {
      Map<String, Object> entry = new LinkedHashMap<>(Map.of("index", numbered.indexOf(device)));
      entry.putAll(PropertyTable.of(device));
      devices.add(entry);
    }
    Map<String, Object> tree = PropertyTable.of(platform);
    tree.put("devices", devices);
    return tree;
  }

  private void print(PrintWriter out, PlatformInfo platform, List<DeviceInfo> numbered) {
    out.printf("%s (%s)%n", platform.name(), platform.version());
    printProperties(out, PropertyTable.of(platform));
    for (DeviceInfo device : platform.devices(DeviceType.ALL)) {
      out.printf(
          Locale.ROOT,
          "  %d: %s (%s, %d compute units, %.1f GiB)%n",
          numbered.indexOf(device),
          device.name(),
          device.type(),
          device.computeUnits(),
          (double) device.globalMemoryBytes() / (1 << 30));
      printProperties(out, PropertyTable.of(device));
    }
  }

  private void printProperties(PrintWriter out, Map<String, Object> table) {
    if (all) {
      table.forEach(
          (name, value) ->
              out.printf(
                  "     %-42s %s%n",
                  name,
                  value instanceof Collection<?> items
                      ? items.stream().map(String::valueOf).collect(Collectors.joining(" "))
                      : value));
    }
  }
}
