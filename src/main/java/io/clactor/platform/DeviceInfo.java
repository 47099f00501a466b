package io.clactor.platform;

import java.nio.ByteOrder;
import java.util.List;
import java.util.Set;

/**
 * What a device says of itself: the device properties of OpenCL 1.2. It is always a root device, so
 * it has no parent, partition type or reference count to tell. A property that the driver does not
 * report is 0, false or empty. An immutable value, not for users to implement.
 */
public interface DeviceInfo {
  /** A scalar type of OpenCL C, signed or not. */
  enum Scalar {
    CHAR,
    SHORT,
    INT,
    LONG,
    HALF,
    FLOAT,
    DOUBLE
  }

  /** The bits of {@code cl_device_fp_config}, in order. */
  enum FpCapability {
    DENORM,
    INF_NAN,
    ROUND_TO_NEAREST,
    ROUND_TO_ZERO,
    ROUND_TO_INF,
    FMA,
    SOFT_FLOAT,
    CORRECTLY_ROUNDED_DIVIDE_SQRT
  }

  /** The values of {@code cl_device_mem_cache_type}, in order. */
  enum CacheType {
    NONE,
    READ_ONLY,
    READ_WRITE
  }

  /** The values of {@code cl_device_local_mem_type}, in order. */
  enum LocalMemoryType {
    NONE,
    LOCAL,
    GLOBAL
  }

  /** The bits of {@code cl_device_exec_capabilities}, in order. */
  enum ExecutionCapability {
    KERNEL,
    NATIVE_KERNEL
  }

  /** The bits of {@code cl_command_queue_properties}, in order. */
  enum QueueProperty {
    OUT_OF_ORDER,
    PROFILING
  }

  /** The ways to divide a device: the values of {@code cl_device_partition_property}, in order. */
  enum Partition {
    EQUALLY,
    BY_COUNTS,
    BY_AFFINITY_DOMAIN
  }

  /** The bits of {@code cl_device_affinity_domain}, in order. */
  enum AffinityDomain {
    NUMA,
    L4_CACHE,
    L3_CACHE,
    L2_CACHE,
    L1_CACHE,
    NEXT_PARTITIONABLE
  }

  /** {@code CL_DEVICE_TYPE}. */
  DeviceType type();

  /** Whether selecting by {@code type} selects this device. */
  boolean is(DeviceType type);

  /** {@code CL_DEVICE_PLATFORM}. */
  PlatformInfo platform();

  /** {@code CL_DEVICE_NAME}. */
  String name();

  /** {@code CL_DEVICE_VENDOR}. */
  String vendor();

  /** {@code CL_DEVICE_VENDOR_ID}. */
  long vendorId();

  /** {@code CL_DEVICE_VERSION}. */
  String version();

  /** {@code CL_DRIVER_VERSION}. */
  String driverVersion();

  /** {@code CL_DEVICE_OPENCL_C_VERSION}. */
  String openClCVersion();

  /** {@code CL_DEVICE_PROFILE}. */
  String profile();

  /** {@code CL_DEVICE_EXTENSIONS}. */
  Set<String> extensions();

  /** {@code CL_DEVICE_BUILT_IN_KERNELS}. */
  Set<String> builtInKernels();

  /** {@code CL_DEVICE_AVAILABLE}. */
  boolean available();

  /** {@code CL_DEVICE_COMPILER_AVAILABLE}. */
  boolean compilerAvailable();

  /** {@code CL_DEVICE_LINKER_AVAILABLE}. */
  boolean linkerAvailable();

  /** {@code CL_DEVICE_MAX_COMPUTE_UNITS}. */
  int computeUnits();

  /** {@code CL_DEVICE_MAX_CLOCK_FREQUENCY}. */
  int maxClockMegahertz();

  /** {@code CL_DEVICE_ADDRESS_BITS}. */
  int addressBits();

  /** {@code CL_DEVICE_ENDIAN_LITTLE}. */
  ByteOrder byteOrder();

  /** {@code CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS}. */
  int maxWorkItemDimensions();

  /** {@code CL_DEVICE_MAX_WORK_ITEM_SIZES}. */
  List<Long> maxWorkItemSizes();

  /** {@code CL_DEVICE_MAX_WORK_GROUP_SIZE}. */
  long maxWorkGroupSize();

  /** {@code CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR} and its kin; 0 for a type that it lacks. */
  int preferredVectorWidth(Scalar scalar);

  /** {@code CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR} and its kin; 0 for a type that it lacks. */
  int nativeVectorWidth(Scalar scalar);

  /** {@code CL_DEVICE_HALF_FP_CONFIG}; empty without half precision. */
  Set<FpCapability> halfFpConfig();

  /** {@code CL_DEVICE_SINGLE_FP_CONFIG}. */
  Set<FpCapability> singleFpConfig();

  /** {@code CL_DEVICE_DOUBLE_FP_CONFIG}; empty without double precision. */
  Set<FpCapability> doubleFpConfig();

  /** {@code CL_DEVICE_GLOBAL_MEM_SIZE}. */
  long globalMemoryBytes();

  /** {@code CL_DEVICE_MAX_MEM_ALLOC_SIZE}. */
  long maxAllocationBytes();

  /** {@code CL_DEVICE_GLOBAL_MEM_CACHE_TYPE}. */
  CacheType globalCacheType();

  /** {@code CL_DEVICE_GLOBAL_MEM_CACHE_SIZE}. */
  long globalCacheBytes();

  /** {@code CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE}. */
  int globalCacheLineBytes();

  /** {@code CL_DEVICE_LOCAL_MEM_TYPE}. */
  LocalMemoryType localMemoryType();

  /** {@code CL_DEVICE_LOCAL_MEM_SIZE}. */
  long localMemoryBytes();

  /** {@code CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE}. */
  long maxConstantBufferBytes();

  /** {@code CL_DEVICE_MAX_CONSTANT_ARGS}. */
  int maxConstantArgs();

  /** {@code CL_DEVICE_MAX_PARAMETER_SIZE}. */
  long maxParameterBytes();

  /** {@code CL_DEVICE_MEM_BASE_ADDR_ALIGN}. */
  int baseAddressAlignmentBits();

  /** {@code CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE}. */
  int minDataTypeAlignmentBytes();

  /** {@code CL_DEVICE_ERROR_CORRECTION_SUPPORT}. */
  boolean errorCorrection();

  /** {@code CL_DEVICE_HOST_UNIFIED_MEMORY}. */
  boolean hostUnifiedMemory();

  /** {@code CL_DEVICE_IMAGE_SUPPORT}. */
  boolean imageSupport();

  /** {@code CL_DEVICE_IMAGE2D_MAX_WIDTH} and {@code HEIGHT}. */
  List<Long> maxImage2dSize();

  /** {@code CL_DEVICE_IMAGE3D_MAX_WIDTH}, {@code HEIGHT} and {@code DEPTH}. */
  List<Long> maxImage3dSize();

  /** {@code CL_DEVICE_IMAGE_MAX_BUFFER_SIZE}. */
  long maxImageBufferPixels();

  /** {@code CL_DEVICE_IMAGE_MAX_ARRAY_SIZE}. */
  long maxImageArrayLength();

  /** {@code CL_DEVICE_MAX_READ_IMAGE_ARGS}. */
  int maxReadImageArgs();

  /** {@code CL_DEVICE_MAX_WRITE_IMAGE_ARGS}. */
  int maxWriteImageArgs();

  /** {@code CL_DEVICE_MAX_SAMPLERS}. */
  int maxSamplers();

  /** {@code CL_DEVICE_PROFILING_TIMER_RESOLUTION}. */
  long timerResolutionNanos();

  /** {@code CL_DEVICE_EXECUTION_CAPABILITIES}. */
  Set<ExecutionCapability> executionCapabilities();

  /** {@code CL_DEVICE_QUEUE_PROPERTIES}. */
  Set<QueueProperty> queueProperties();

  /** {@code CL_DEVICE_PRINTF_BUFFER_SIZE}. */
  long printfBufferBytes();

  /** {@code CL_DEVICE_PREFERRED_INTEROP_USER_SYNC}. */
  boolean prefersInteropUserSync();

  /** {@code CL_DEVICE_PARTITION_MAX_SUB_DEVICES}. */
  int maxSubDevices();

  /** {@code CL_DEVICE_PARTITION_PROPERTIES}. */
  Set<Partition> partitionProperties();

  /** {@code CL_DEVICE_PARTITION_AFFINITY_DOMAIN}. */
  Set<AffinityDomain> partitionAffinityDomains();
}
