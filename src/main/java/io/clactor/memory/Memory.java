package io.clactor.memory;

/** Bytes that a command can copy from or to. Not for users to implement. */
public interface Memory {
  /** The size in bytes. An image counts its pixels with no padding. */
  long byteSize();
}
