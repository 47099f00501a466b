package io.clactor.cli;

import io.clactor.platform.DeviceInfo;
import io.clactor.platform.PlatformInfo;
import java.nio.ByteOrder;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The typed properties of platforms and devices under their OpenCL names, in the order for showing.
 */
final class PropertyTable {
  private PropertyTable() {}

  static Map<String, Object> of(PlatformInfo platform) {
    Map<String, Object> table = new LinkedHashMap<>();
    table.put("CL_PLATFORM_NAME", platform.name());
    table.put("CL_PLATFORM_VENDOR", platform.vendor());
    table.put("CL_PLATFORM_VERSION", platform.version());
    table.put("CL_PLATFORM_PROFILE", platform.profile());
    table.put("CL_PLATFORM_EXTENSIONS", platform.extensions());
    return table;
  }

  static Map<String, Object> of(DeviceInfo device) {
    Map<String, Object> table = new LinkedHashMap<>();
    table.put("CL_DEVICE_NAME", device.name());
    table.put("CL_DEVICE_TYPE", device.type());
    table.put("CL_DEVICE_PLATFORM", device.platform().name());
    table.put("CL_DEVICE_VENDOR", device.vendor());
    table.put("CL_DEVICE_VENDOR_ID", device.vendorId());
    table.put("CL_DEVICE_VERSION", device.version());
    table.put("CL_DRIVER_VERSION", device.driverVersion());
    table.put("CL_DEVICE_OPENCL_C_VERSION", device.openClCVersion());
    table.put("CL_DEVICE_PROFILE", device.profile());
    table.put("CL_DEVICE_EXTENSIONS", device.extensions());
    table.put("CL_DEVICE_BUILT_IN_KERNELS", device.builtInKernels());
    table.put("CL_DEVICE_AVAILABLE", device.available());
    table.put("CL_DEVICE_COMPILER_AVAILABLE", device.compilerAvailable());
    table.put("CL_DEVICE_LINKER_AVAILABLE", device.linkerAvailable());
    table.put("CL_DEVICE_MAX_COMPUTE_UNITS", device.computeUnits());
    table.put("CL_DEVICE_MAX_CLOCK_FREQUENCY", device.maxClockMegahertz());
    table.put("CL_DEVICE_ADDRESS_BITS", device.addressBits());
    table.put("CL_DEVICE_ENDIAN_LITTLE", device.byteOrder().equals(ByteOrder.LITTLE_ENDIAN));
    table.put("CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS", device.maxWorkItemDimensions());
    table.put("CL_DEVICE_MAX_WORK_ITEM_SIZES", device.maxWorkItemSizes());
    table.put("CL_DEVICE_MAX_WORK_GROUP_SIZE", device.maxWorkGroupSize());
    for (DeviceInfo.Scalar scalar : DeviceInfo.Scalar.values()) {
      table.put("CL_DEVICE_PREFERRED_VECTOR_WIDTH_" + scalar, device.preferredVectorWidth(scalar));
      table.put("CL_DEVICE_NATIVE_VECTOR_WIDTH_" + scalar, device.nativeVectorWidth(scalar));
    }
    table.put("CL_DEVICE_HALF_FP_CONFIG", device.halfFpConfig());
    table.put("CL_DEVICE_SINGLE_FP_CONFIG", device.singleFpConfig());
    table.put("CL_DEVICE_DOUBLE_FP_CONFIG", device.doubleFpConfig());
    table.put("CL_DEVICE_GLOBAL_MEM_SIZE", device.globalMemoryBytes());
    table.put("CL_DEVICE_MAX_MEM_ALLOC_SIZE", device.maxAllocationBytes());
    table.put("CL_DEVICE_GLOBAL_MEM_CACHE_TYPE", device.globalCacheType());
    table.put("CL_DEVICE_GLOBAL_MEM_CACHE_SIZE", device.globalCacheBytes());
    table.put("CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE", device.globalCacheLineBytes());
    table.put("CL_DEVICE_LOCAL_MEM_TYPE", device.localMemoryType());
    table.put("CL_DEVICE_LOCAL_MEM_SIZE", device.localMemoryBytes());
    table.put("CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", device.maxConstantBufferBytes());
    table.put("CL_DEVICE_MAX_CONSTANT_ARGS", device.maxConstantArgs());
    table.put("CL_DEVICE_MAX_PARAMETER_SIZE", device.maxParameterBytes());
    table.put("CL_DEVICE_MEM_BASE_ADDR_ALIGN", device.baseAddressAlignmentBits());
    table.put("CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE", device.minDataTypeAlignmentBytes());
    table.put("CL_DEVICE_ERROR_CORRECTION_SUPPORT", device.errorCorrection());
    table.put("CL_DEVICE_HOST_UNIFIED_MEMORY", device.hostUnifiedMemory());
    table.put("CL_DEVICE_IMAGE_SUPPORT", device.imageSupport());
    table.put("CL_DEVICE_IMAGE2D_MAX_WIDTH", device.maxImage2dSize().get(0));
    table.put("CL_DEVICE_IMAGE2D_MAX_HEIGHT", device.maxImage2dSize().get(1));
    table.put("CL_DEVICE_IMAGE3D_MAX_WIDTH", device.maxImage3dSize().get(0));
    table.put("CL_DEVICE_IMAGE3D_MAX_HEIGHT", device.maxImage3dSize().get(1));
    table.put("CL_DEVICE_IMAGE3D_MAX_DEPTH", device.maxImage3dSize().get(2));
    table.put("CL_DEVICE_IMAGE_MAX_BUFFER_SIZE", device.maxImageBufferPixels());
    table.put("CL_DEVICE_IMAGE_MAX_ARRAY_SIZE", device.maxImageArrayLength());
    table.put("CL_DEVICE_MAX_READ_IMAGE_ARGS", device.maxReadImageArgs());
    table.put("CL_DEVICE_MAX_WRITE_IMAGE_ARGS", device.maxWriteImageArgs());
    table.put("CL_DEVICE_MAX_SAMPLERS", device.maxSamplers());
    table.put("CL_DEVICE_PROFILING_TIMER_RESOLUTION", device.timerResolutionNanos());
    table.put("CL_DEVICE_EXECUTION_CAPABILITIES", device.executionCapabilities());
    table.put("CL_DEVICE_QUEUE_PROPERTIES", device.queueProperties());
    table.put("CL_DEVICE_PRINTF_BUFFER_SIZE", device.printfBufferBytes());
    table.put("CL_DEVICE_PREFERRED_INTEROP_USER_SYNC", device.prefersInteropUserSync());
    table.put("CL_DEVICE_PARTITION_MAX_SUB_DEVICES", device.maxSubDevices());
    table.put("CL_DEVICE_PARTITION_PROPERTIES", device.partitionProperties());
    table.put("CL_DEVICE_PARTITION_AFFINITY_DOMAIN", device.partitionAffinityDomains());
    return table;
  }
}
