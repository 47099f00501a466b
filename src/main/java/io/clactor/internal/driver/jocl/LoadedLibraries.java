package io.clactor.internal.driver.jocl;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** The shared libraries in this process, as Linux lists them. */
final class LoadedLibraries {
  private LoadedLibraries() {}

  /** The paths of those whose file names start with a match of {@code regex}. */
  static List<String> named(String regex) throws IOException {
    Pattern name = Pattern.compile("/(?:" + regex + ")[^/]*\\.so[.\\d]*$");
    return new String(Files.readAllBytes(Path.of("/proc/self/maps")), StandardCharsets.UTF_8)
        .lines()
        .filter(line -> name.matcher(line).find())
        .map(line -> line.substring(line.indexOf('/')))
        .distinct()
        .toList();
  }
}
