package io.clactor.bench;

import io.clactor.platform.DeviceType;
import java.math.BigDecimal;
import java.math.MathContext;

/**
 * What a row should reach.
 *
 * @param unit of the row's value: "x" for a ratio
 * @param where the devices that the bound is set for
 */
record Target(
    String name, String description, String unit, boolean atLeast, double bound, Where where) {
  enum Where {
    GPU,
    CPU,
    EVERYWHERE;

    boolean includes(DeviceType type) {
      return this == EVERYWHERE || (type == DeviceType.CPU) == (this == CPU);
    }
  }

  /** Clactor's time over the baseline's, at most. */
  static Target time(String name, String description, double bound, Where where) {
    return new Target(name, description, "x", false, bound, where);
  }

  /** Clactor's speed over the baseline's, at least. */
  static Target speed(String name, String description, double bound, Where where) {
    return new Target(name, description, "x", true, bound, where);
  }

  /** A figure of its own, at most. */
  static Target limit(String name, String description, double bound, String unit, Where where) {
    return new Target(name, description, unit, false, bound, where);
  }

  boolean isMetBy(double value) {
    return atLeast ? value >= bound : value <= bound;
  }

  String format(double value) {
    String digits =
        new BigDecimal(value).round(new MathContext(4)).stripTrailingZeros().toPlainString();
    return digits + (unit.length() > 1 ? " " : "") + unit;
  }

  String boundText() {
    return (atLeast ? ">= " : "<= ") + format(bound);
  }
}
