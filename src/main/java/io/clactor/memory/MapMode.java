package io.clactor.memory;

/** What the host does with a mapping. */
public enum MapMode {
  /** Reads it. */
  READ,
  /** Reads and writes it. */
  READ_WRITE,
  /** Replaces all of it without reading: bytes that it leaves out become unspecified. */
  WRITE
}
