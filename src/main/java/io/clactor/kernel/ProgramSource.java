package io.clactor.kernel;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a program is built from: sources, headers and options. An immutable value. */
public final class ProgramSource {
  private final List<String> sources;
  private final Map<String, String> headers;
  private final String options;

  private ProgramSource(List<String> sources, Map<String, String> headers, String options) {
    this.sources = sources;
    this.headers = headers;
    this.options = options;
  }

  /** OpenCL C text. */
  public static ProgramSource of(String text) {
    return new ProgramSource(List.of(text), Map.of(), "");
  }

  /** The sources, in order. */
  public List<String> sources() {
    return sources;
  }

  /** The text of each header, by the name that {@code #include} gives it. */
  public Map<String, String> headers() {
    return headers;
  }

  /** This source with more compiler options. */
  public ProgramSource withOptions(String more) {
    return new ProgramSource(sources, headers, (options + " " + more).strip());
  }

  /** The compiler options. */
  public String options() {
    return options;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ProgramSource source
        && sources.equals(source.sources)
        && headers.equals(source.headers)
        && options.equals(source.options);
  }

  @Override
  public int hashCode() {
    return Objects.hash(sources, headers, options);
  }
}
