package io.clactor.internal.platform;

import io.clactor.platform.DeviceInfo;
import io.clactor.platform.DeviceType;
import io.clactor.platform.PlatformInfo;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A device as plain data. Immutable, and equal to another with the same {@link #properties}. */
public final class DeviceDescription implements DeviceInfo {
  /** The key of a device's place in its platform's list, which tells equal ones apart. */
  public static final String INDEX = "CL_DEVICE_INDEX";

  private static final long PARTITION_EQUALLY = 0x1086;

  private final PlatformInfo platform;
  private final PropertyValues values;
  private final List<Long> maxWorkItemSizes;

  DeviceDescription(PlatformInfo platform, PropertyValues values) {
    this.platform = platform;
    this.values = values;
    this.maxWorkItemSizes = values.numbers("CL_DEVICE_MAX_WORK_ITEM_SIZES");
  }

  /**
   * A device that is alone on its platform.
   *
   * @param properties the device's and the platform's, by their OpenCL names. A boolean, bit field
   *     or code is its number, and a list is a string with spaces between its items.
   */
  public static DeviceDescription of(Map<String, ?> properties) {
    return new PlatformDescription(properties, List.of(properties)).descriptions().get(0);
  }

  /** What {@link #of} takes to make an equal description. Each value is a String or a Long. */
  public Map<String, Object> properties() {
    return values.map();
  }

  @Override
  public DeviceType type() {
    return Stream.of(DeviceType.GPU, DeviceType.CPU, DeviceType.ACCELERATOR)
        .filter(this::is)
        .findFirst()
        .orElse(DeviceType.CUSTOM);
  }

  @Override
  public boolean is(DeviceType type) {
    long bits = values.number("CL_DEVICE_TYPE");
    return switch (type) {
      case DEFAULT -> (bits & 1) != 0;
      case CPU -> (bits & 2) != 0;
      case GPU -> (bits & 4) != 0;
      case ACCELERATOR -> (bits & 8) != 0;
      case CUSTOM -> (bits & 16) != 0;
      case ALL -> true;
    };
  }

  @Override
  public PlatformInfo platform() {
    return platform;
  }

  @Override
  public String name() {
    return values.text("CL_DEVICE_NAME");
  }

  @Override
  public String vendor() {
    return values.text("CL_DEVICE_VENDOR");
  }

  @Override
  public long vendorId() {
    return values.number("CL_DEVICE_VENDOR_ID");
  }

  @Override
  public String version() {
    return values.text("CL_DEVICE_VERSION");
  }

  @Override
  public String driverVersion() {
    return values.text("CL_DRIVER_VERSION");
  }

  @Override
  public String openClCVersion() {
    return values.text("CL_DEVICE_OPENCL_C_VERSION");
  }

  @Override
  public String profile() {
    return values.text("CL_DEVICE_PROFILE");
  }

  @Override
  public Set<String> extensions() {
    return values.names("CL_DEVICE_EXTENSIONS");
  }

  @Override
  public Set<String> builtInKernels() {
    return values.names("CL_DEVICE_BUILT_IN_KERNELS");
  }

  @Override
  public boolean available() {
    return values.number("CL_DEVICE_AVAILABLE") != 0;
  }

  @Override
  public boolean compilerAvailable() {
    return values.number("CL_DEVICE_COMPILER_AVAILABLE") != 0;
  }

  @Override
  public boolean linkerAvailable() {
    return values.number("CL_DEVICE_LINKER_AVAILABLE") != 0;
  }

  @Override
  public int computeUnits() {
    return (int) values.number("CL_DEVICE_MAX_COMPUTE_UNITS");
  }

  @Override
  public int maxClockMegahertz() {
    return (int) values.number("CL_DEVICE_MAX_CLOCK_FREQUENCY");
  }

  @Override
  public int addressBits() {
    return (int) values.number("CL_DEVICE_ADDRESS_BITS");
  }

  @Override
  public ByteOrder byteOrder() {
    return values.number("CL_DEVICE_ENDIAN_LITTLE") != 0
        ? ByteOrder.LITTLE_ENDIAN
        : ByteOrder.BIG_ENDIAN;
  }

  @Override
  public int maxWorkItemDimensions() {
    return (int) values.number("CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS");
  }

  @Override
  public List<Long> maxWorkItemSizes() {
    return maxWorkItemSizes;
  }

  @Override
  public long maxWorkGroupSize() {
    return values.number("CL_DEVICE_MAX_WORK_GROUP_SIZE");
  }

  @Override
  public int preferredVectorWidth(Scalar scalar) {
    return (int) values.number("CL_DEVICE_PREFERRED_VECTOR_WIDTH_" + scalar.name());
  }

  @Override
  public int nativeVectorWidth(Scalar scalar) {
    return (int) values.number("CL_DEVICE_NATIVE_VECTOR_WIDTH_" + scalar.name());
  }

  @Override
  public Set<FpCapability> halfFpConfig() {
    return values.flags("CL_DEVICE_HALF_FP_CONFIG", FpCapability.class);
  }

  @Override
  public Set<FpCapability> singleFpConfig() {
    return values.flags("CL_DEVICE_SINGLE_FP_CONFIG", FpCapability.class);
  }

  @Override
  public Set<FpCapability> doubleFpConfig() {
    return values.flags("CL_DEVICE_DOUBLE_FP_CONFIG", FpCapability.class);
  }

  @Override
  public long globalMemoryBytes() {
    return values.number("CL_DEVICE_GLOBAL_MEM_SIZE");
  }

  @Override
  public long maxAllocationBytes() {
    return values.number("CL_DEVICE_MAX_MEM_ALLOC_SIZE");
  }

  @Override
  public CacheType globalCacheType() {
    return values.choice("CL_DEVICE_GLOBAL_MEM_CACHE_TYPE", CacheType.class);
  }

  @Override
  public long globalCacheBytes() {
    return values.number("CL_DEVICE_GLOBAL_MEM_CACHE_SIZE");
  }

  @Override
  public int globalCacheLineBytes() {
    return (int) values.number("CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE");
  }

  @Override
  public LocalMemoryType localMemoryType() {
    return values.choice("CL_DEVICE_LOCAL_MEM_TYPE", LocalMemoryType.class);
  }

  @Override
  public long localMemoryBytes() {
    return values.number("CL_DEVICE_LOCAL_MEM_SIZE");
  }

  @Override
  public long maxConstantBufferBytes() {
    return values.number("CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE");
  }

  @Override
  public int maxConstantArgs() {
    return (int) values.number("CL_DEVICE_MAX_CONSTANT_ARGS");
  }

  @Override
  public long maxParameterBytes() {
    return values.number("CL_DEVICE_MAX_PARAMETER_SIZE");
  }

  @Override
  public int baseAddressAlignmentBits() {
    return (int) values.number("CL_DEVICE_MEM_BASE_ADDR_ALIGN");
  }

  @Override
  public int minDataTypeAlignmentBytes() {
    return (int) values.number("CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE");
  }

  @Override
  public boolean errorCorrection() {
    return values.number("CL_DEVICE_ERROR_CORRECTION_SUPPORT") != 0;
  }

  @Override
  public boolean hostUnifiedMemory() {
    return values.number("CL_DEVICE_HOST_UNIFIED_MEMORY") != 0;
  }

  @Override
  public boolean imageSupport() {
    return values.number("CL_DEVICE_IMAGE_SUPPORT") != 0;
  }

  @Override
  public List<Long> maxImage2dSize() {
    return List.of(
        values.number("CL_DEVICE_IMAGE2D_MAX_WIDTH"),
        values.number("CL_DEVICE_IMAGE2D_MAX_HEIGHT"));
  }

  @Override
  public List<Long> maxImage3dSize() {
    return List.of(
        values.number("CL_DEVICE_IMAGE3D_MAX_WIDTH"),
        values.number("CL_DEVICE_IMAGE3D_MAX_HEIGHT"),
        values.number("CL_DEVICE_IMAGE3D_MAX_DEPTH"));
  }

  @Override
  public long maxImageBufferPixels() {
    return values.number("CL_DEVICE_IMAGE_MAX_BUFFER_SIZE");
  }

  @Override
  public long maxImageArrayLength() {
    return values.number("CL_DEVICE_IMAGE_MAX_ARRAY_SIZE");
  }

  @Override
  public int maxReadImageArgs() {
    return (int) values.number("CL_DEVICE_MAX_READ_IMAGE_ARGS");
  }

  @Override
  public int maxWriteImageArgs() {
    return (int) values.number("CL_DEVICE_MAX_WRITE_IMAGE_ARGS");
  }

  @Override
  public int maxSamplers() {
    return (int) values.number("CL_DEVICE_MAX_SAMPLERS");
  }

  @Override
  public long timerResolutionNanos() {
    return values.number("CL_DEVICE_PROFILING_TIMER_RESOLUTION");
  }

  @Override
  public Set<ExecutionCapability> executionCapabilities() {
    return values.flags("CL_DEVICE_EXECUTION_CAPABILITIES", ExecutionCapability.class);
  }

  @Override
  public Set<QueueProperty> queueProperties() {
    return values.flags("CL_DEVICE_QUEUE_PROPERTIES", QueueProperty.class);
  }

  @Override
  public long printfBufferBytes() {
    return values.number("CL_DEVICE_PRINTF_BUFFER_SIZE");
  }

  @Override
  public boolean prefersInteropUserSync() {
    return values.number("CL_DEVICE_PREFERRED_INTEROP_USER_SYNC") != 0;
  }

  @Override
  public int maxSubDevices() {
    return (int) values.number("CL_DEVICE_PARTITION_MAX_SUB_DEVICES");
  }

  @Override
  public Set<Partition> partitionProperties() {
    return values.codes("CL_DEVICE_PARTITION_PROPERTIES", Partition.class, PARTITION_EQUALLY);
  }

  @Override
  public Set<AffinityDomain> partitionAffinityDomains() {
    return values.flags("CL_DEVICE_PARTITION_AFFINITY_DOMAIN", AffinityDomain.class);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DeviceDescription device && values.equals(device.values);
  }

  @Override
  public int hashCode() {
    return values.hashCode();
  }

  @Override
  public String toString() {
    return name() + " (" + platform.name() + ")";
  }
}
