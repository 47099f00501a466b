package io.clactor.internal.driver.jocl;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jocl.Pointer;

/** Native bytes that carry one small value at a time to or from the driver. For one thread. */
final class Scratch {
  private static final int BYTES = 4096;

  private final ByteBuffer bytes = ByteBuffer.allocateDirect(BYTES).order(ByteOrder.nativeOrder());
  private final Pointer pointer = Addresses.aim(new Pointer(), Addresses.of(bytes));

  Pointer pointer() {
    return pointer;
  }

  Pointer holding(byte[] value) {
    if (value.length > BYTES) {
      return Pointer.to(value);
    }
    bytes.put(0, value);
    return pointer;
  }

  Pointer holding(long value) {
    bytes.putLong(0, value);
    return pointer;
  }

  int intValue() {
    return bytes.getInt(0);
  }

  long longValue() {
    return bytes.getLong(0);
  }
}
