package io.clactor.platform;

/**
 * A kind of device. {@link #DEFAULT} and {@link #ALL} only select; no device has them as its type.
 */
public enum DeviceType {
  CPU,
  GPU,
  ACCELERATOR,
  CUSTOM,
  /** Each platform's default device. */
  DEFAULT,
  ALL
}
