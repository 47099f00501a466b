package io.clactor.platform;

import java.nio.ByteOrder;
import java.util.List;

/** What a device says of itself. An immutable value, not for users to implement. */
public interface DeviceInfo {
  /** {@code CL_DEVICE_NAME}. */
  String name();

  /** {@code CL_DEVICE_TYPE}. */
  DeviceType type();

  /** Whether selecting by {@code type} selects this device. */
  boolean is(DeviceType type);

  /** {@code CL_DEVICE_PLATFORM}. */
  PlatformInfo platform();

  /** {@code CL_DEVICE_GLOBAL_MEM_SIZE}. */
  long globalMemoryBytes();

  /** {@code CL_DEVICE_MAX_MEM_ALLOC_SIZE}. */
  long maxAllocationBytes();

  /** {@code CL_DEVICE_LOCAL_MEM_SIZE}. */
  long localMemoryBytes();

  /** {@code CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE}. */
  long maxConstantBufferBytes();

  /** {@code CL_DEVICE_MEM_BASE_ADDR_ALIGN}. */
  int baseAddressAlignmentBits();

  /** {@code CL_DEVICE_MAX_WORK_ITEM_SIZES}. */
  List<Long> maxWorkItemSizes();

  /** {@code CL_DEVICE_ENDIAN_LITTLE}. */
  ByteOrder byteOrder();

  /** {@code CL_DEVICE_IMAGE_SUPPORT}. */
  boolean imageSupport();

  /** {@code CL_DEVICE_IMAGE2D_MAX_WIDTH} and {@code HEIGHT}. */
  List<Long> maxImage2dSize();

  /** {@code CL_DEVICE_IMAGE3D_MAX_WIDTH}, {@code HEIGHT} and {@code DEPTH}. */
  List<Long> maxImage3dSize();
}
