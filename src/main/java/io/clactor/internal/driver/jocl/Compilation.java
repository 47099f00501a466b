package io.clactor.internal.driver.jocl;

import io.clactor.error.BuildException;
import io.clactor.internal.source.Includes;
import io.clactor.internal.source.SourceText;
import io.clactor.kernel.ProgramSource;
import io.clactor.platform.DeviceInfo;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * What the compiler is given for a program.
 *
 * @param text all sources and headers in one, in ASCII, since JOCL encodes with the JVM's default
 *     charset
 * @param repeatable whether the same text and options always compile to the same program
 */
record Compilation(String text, String options, boolean repeatable) {
  private static final Pattern FILE_OPTION =
      Pattern.compile(
          "(?:^|[\\s\",=])(?:@|--?(?:include|imacros|pre-include|options-file))|__DATE__|__TIME|__has_include");
  private static final Pattern OPTION_VARIABLE = Pattern.compile("_BUILD_(?:FLAGS|OPTIONS)");

  /** The variables through which drivers take further options, such as POCL_EXTRA_BUILD_FLAGS. */
  private static final String ENVIRONMENT =
      System.getenv().entrySet().stream()
          .filter(variable -> OPTION_VARIABLE.matcher(variable.getKey()).find())
          .map(Object::toString)
          .sorted()
          .collect(Collectors.joining(" "));

  static Compilation of(ProgramSource source) {
    StringBuilder text = new StringBuilder();
    int unnamed = 0;
    for (String part : source.sources()) {
      String name = part.startsWith("#line ") || ++unnamed == 1 ? "source" : "source " + unnamed;
      try {
        text.append(
            Includes.expand(name, part, path -> Optional.ofNullable(source.headers().get(path))));
      } catch (IllegalArgumentException e) {
        throw new BuildException("The program is too large.", String.valueOf(e.getMessage()));
      }
    }
    boolean repeatable =
        !SourceText.dependsOnOutside(text.toString())
            && !FILE_OPTION.matcher(source.options() + " " + ENVIRONMENT).find();
    if (!repeatable) {
      // A driver's own cache may be keyed on the text alone, and miss a change in an included file.
      text.append("// ").append(UUID.randomUUID()).append('\n');
    }
    return new Compilation(
        SourceText.ascii(text.toString()),
        (source.options() + " -cl-kernel-arg-info").strip(),
        repeatable);
  }

  /** Everything that the binary for this device depends on. */
  List<String> identity(DeviceInfo device) {
    return List.of(
        text,
        options,
        ENVIRONMENT,
        device.platform().name(),
        device.platform().version(),
        device.vendor(),
        device.name(),
        device.version(),
        device.driverVersion());
  }
}
