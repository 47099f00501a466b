package io.clactor.internal.source;

import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Puts headers in the place of their {@code #include} lines, so that a program is one text that any
 * driver, in any process, compiles alike. {@code #line} directives keep the compiler's messages
 * pointing at the original files and lines. Conditions are left to the compiler, as is an {@code
 * #include} that names a macro or an unknown header.
 */
public final class Includes {
  private static final int MAX_CHARS = 32 << 20;
  private static final Pattern DIRECTIVE =
      Pattern.compile(
          "^[ \\t]*+#[ \\t]*+(?:include[ \\t]*+[\"<](?<header>[^\">\\n]++)[\">]"
              + "|line[ \\t]++(?<line>\\d{1,9})[ \\t]++\"(?<file>[^\"\\n]*+)\""
              + "|(?<once>pragma[ \\t]++once)\\b"
              + "|(?:else|elif|endif)\\b)(?:\\\\\\n|[^\\n])*+",
          Pattern.MULTILINE | Pattern.UNIX_LINES);

  private final Function<String, Optional<String>> headers;
  private final String root;
  private final Set<String> open = new HashSet<>();
  private final StringBuilder out = new StringBuilder();

  private Includes(String root, Function<String, Optional<String>> headers) {
    this.root = root;
    this.headers = headers;
  }

  /**
   * Expands the clean text of the source called {@code name}.
   *
   * @param headers gives the clean text at a path with forward slashes. A header is looked for
   *     beside the file that includes it, then beside the source, then under its bare name.
   * @throws IllegalArgumentException if the result would pass 32 Mi characters
   */
  public static String expand(
      String name, String text, Function<String, Optional<String>> headers) {
    Includes includes = new Includes(name, headers);
    includes.append(name, text);
    return includes.out.toString();
  }

  /**
   * The path without its {@code .} and empty steps, and without the {@code ..} steps that can be
   * taken. Up to two slashes at its start stay.
   */
  public static String normalize(String path) {
    Deque<String> steps = new ArrayDeque<>();
    String slashed = path.replace('\\', '/');
    for (String step : slashed.split("/", -1)) {
      if (step.equals("..") && !steps.isEmpty() && !steps.getLast().equals("..")) {
        steps.removeLast();
      } else if (!step.isEmpty() && !step.equals(".")) {
        steps.addLast(step);
      }
    }
    return (slashed.startsWith("//") ? "//" : slashed.startsWith("/") ? "/" : "")
        + String.join("/", steps);
  }

  private void append(String path, String text) {
    if (out.length() + text.length() > MAX_CHARS) {
      throw new IllegalArgumentException(
          root
              + " has over "
              + MAX_CHARS
              + " characters with its headers; include them less often, or from disk with -I");
    }
    open.add(path);
    String file = path;
    int line = 1;
    int copied = 0;
    boolean once = false;
    boolean shifted = false;
    mark(line, file);
    Matcher directive = DIRECTIVE.matcher(SourceText.blankComments(text));
    while (directive.find()) {
      out.append(text, copied, directive.start());
      line +=
          (int) text.substring(copied, directive.end()).chars().filter(c -> c == '\n').count() + 1;
      copied = Math.min(text.length(), directive.end() + 1);
      if (directive.group("once") != null && !once) {
        String guard =
            "CLACTOR_ONCE_"
                + UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8))
                    .toString()
                    .replace('-', '_');
        out.append("#ifndef ").append(guard).append("\n#define ").append(guard).append('\n');
        once = true;
        shifted = true;
      } else if (directive.group("header") != null && include(path, directive.group("header"))) {
        shifted = true;
      } else {
        out.append(text, directive.start(), directive.end()).append('\n');
      }
      if (directive.group("line") != null) {
        line = Integer.parseInt(directive.group("line"));
        file = directive.group("file");
      } else if (shifted) {
        // Also after each branch of a condition, since the compiler may have skipped the last mark.
        mark(line, file);
      }
    }
    // The empty line ends a last line that ends in a backslash.
    out.append(text, copied, text.length()).append(once ? "\n\n#endif\n" : "\n\n");
    open.remove(path);
  }

  private boolean include(String from, String name) {
    for (String candidate : List.of(folder(from) + name, folder(root) + name, name)) {
      String path = normalize(candidate);
      if (open.contains(path)) {
        return true; // Headers that include each other have guards, which would leave nothing.
      }
      Optional<String> text = headers.apply(path);
      if (text.isPresent()) {
        append(path, text.get());
        return true;
      }
    }
    return false;
  }

  private void mark(int line, String file) {
    out.append("#line ")
        .append(line)
        .append(" \"")
        .append(file.replaceAll("[\"\\\\?\\p{Cntrl}]", "_"))
        .append("\"\n");
  }

  private static String folder(String path) {
    return path.substring(0, path.lastIndexOf('/') + 1);
  }
}
