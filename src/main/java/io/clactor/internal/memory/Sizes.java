package io.clactor.internal.memory;

import io.clactor.memory.ElementType;
import io.clactor.platform.DeviceInfo;
import java.util.List;

/** Works out the size of new memory, and checks it against what a device can make. */
final class Sizes {
  private Sizes() {}

  /** The bytes of a buffer. */
  static long ofBuffer(DeviceInfo device, ElementType<?> type, long length) {
    if (length < 0) {
      throw new IllegalArgumentException("a buffer cannot have " + length + " elements");
    }
    checkFits(device, type, length);
    return length * type.byteSize();
  }

  /** Where the pixels of an image lie, as if it had no padding. */
  static Layout ofImage(DeviceInfo device, Allocation.Shape shape) {
    List<Long> most = shape.depth() == 0 ? device.maxImage2dSize() : device.maxImage3dSize();
    List<Long> size = List.of(shape.width(), shape.height(), shape.depth()).subList(0, most.size());
    if (!device.imageSupport()) {
      throw new IllegalArgumentException(device.name() + " has no images");
    }
    for (int i = 0; i < size.size(); i++) {
      if (size.get(i) < 1 || size.get(i) > most.get(i)) {
        throw new IllegalArgumentException(
            "an image of "
                + size
                + " pixels must be at least 1 and at most "
                + most
                + " each way on "
                + device.name());
      }
    }
    long row = shape.width() * shape.format().pixelBytes();
    Layout layout =
        new Layout(0, row, shape.height(), Math.max(1, shape.depth()), row, row * shape.height());
    checkFits(device, ElementType.BYTE, layout.bytes());
    return layout;
  }

  private static void checkFits(DeviceInfo device, ElementType<?> type, long length) {
    if (length > device.maxAllocationBytes() / type.byteSize()) {
      throw new IllegalArgumentException(
          length
              + " elements of "
              + type
              + " pass the largest allocation of "
              + device.name()
              + ", "
              + device.maxAllocationBytes()
              + " bytes; use several buffers");
    }
  }
}
