package io.clactor.memory;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How a kernel reads an image: the argument for a {@code sampler_t}. A value that needs no closing.
 */
public final class Sampler {
  /**
   * What a coordinate outside the image reads: {@code cl_addressing_mode}, in the order of its
   * codes.
   */
  public enum Addressing {
    NONE,
    CLAMP_TO_EDGE,
    CLAMP,
    REPEAT,
    MIRRORED_REPEAT
  }

  /** What a coordinate between pixels reads: {@code cl_filter_mode}, in the order of its codes. */
  public enum Filter {
    NEAREST,
    LINEAR
  }

  private final boolean normalized;
  private final Addressing addressing;
  private final Filter filter;

  private Sampler(boolean normalized, Addressing addressing, Filter filter) {
    this.normalized = normalized;
    this.addressing = Objects.requireNonNull(addressing, "addressing");
    this.filter = Objects.requireNonNull(filter, "filter");
  }

  /** A sampler whose coordinates count pixels. */
  public static Sampler ofPixels(Addressing addressing, Filter filter) {
    if (addressing == Addressing.REPEAT || addressing == Addressing.MIRRORED_REPEAT) {
      throw new IllegalArgumentException(
          addressing + " needs normalized coordinates: use Sampler.ofNormalized");
    }
    return new Sampler(false, addressing, filter);
  }

  /** A sampler whose coordinates run from 0 to 1. */
  public static Sampler ofNormalized(Addressing addressing, Filter filter) {
    return new Sampler(true, addressing, filter);
  }

  /** Whether coordinates run from 0 to 1. */
  public boolean isNormalized() {
    return normalized;
  }

  /** What a coordinate outside the image reads. */
  public Addressing addressing() {
    return addressing;
  }

  /** What a coordinate between pixels reads. */
  public Filter filter() {
    return filter;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Sampler sampler
        && normalized == sampler.normalized
        && addressing == sampler.addressing
        && filter == sampler.filter;
  }

  @Override
  public int hashCode() {
    return Objects.hash(normalized, addressing, filter);
  }

  @Override
  public String toString() {
    return "Sampler["
        + (normalized ? "normalized" : "pixels")
        + ", "
        + addressing
        + ", "
        + filter
        + "]";
  }
}
