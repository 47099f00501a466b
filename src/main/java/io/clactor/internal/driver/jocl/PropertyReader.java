package io.clactor.internal.driver.jocl;

import io.clactor.internal.platform.DeviceDescription;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jocl.CL;
import org.jocl.cl_device_id;
import org.jocl.cl_platform_id;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the OpenCL 1.2 properties of a platform or device, in the form that {@link
 * DeviceDescription} takes.
 */
final class PropertyReader {
  private static final Logger LOG = LoggerFactory.getLogger(PropertyReader.class);

  private static final String DEVICE_TEXTS =
      "NAME VENDOR VERSION OPENCL_C_VERSION PROFILE EXTENSIONS BUILT_IN_KERNELS";
  private static final String DEVICE_LISTS = "MAX_WORK_ITEM_SIZES PARTITION_PROPERTIES";
  private static final String DEVICE_NUMBERS =
      """
      TYPE VENDOR_ID AVAILABLE COMPILER_AVAILABLE LINKER_AVAILABLE MAX_COMPUTE_UNITS
      MAX_CLOCK_FREQUENCY ADDRESS_BITS ENDIAN_LITTLE MAX_WORK_ITEM_DIMENSIONS MAX_WORK_GROUP_SIZE
      SINGLE_FP_CONFIG DOUBLE_FP_CONFIG GLOBAL_MEM_SIZE MAX_MEM_ALLOC_SIZE GLOBAL_MEM_CACHE_TYPE
      GLOBAL_MEM_CACHE_SIZE GLOBAL_MEM_CACHELINE_SIZE LOCAL_MEM_TYPE LOCAL_MEM_SIZE
      MAX_CONSTANT_BUFFER_SIZE MAX_CONSTANT_ARGS MAX_PARAMETER_SIZE MEM_BASE_ADDR_ALIGN
      MIN_DATA_TYPE_ALIGN_SIZE ERROR_CORRECTION_SUPPORT HOST_UNIFIED_MEMORY IMAGE_SUPPORT
      IMAGE2D_MAX_WIDTH IMAGE2D_MAX_HEIGHT IMAGE3D_MAX_WIDTH IMAGE3D_MAX_HEIGHT IMAGE3D_MAX_DEPTH
      IMAGE_MAX_BUFFER_SIZE IMAGE_MAX_ARRAY_SIZE MAX_READ_IMAGE_ARGS MAX_WRITE_IMAGE_ARGS
      MAX_SAMPLERS PROFILING_TIMER_RESOLUTION EXECUTION_CAPABILITIES QUEUE_PROPERTIES
      PRINTF_BUFFER_SIZE PREFERRED_INTEROP_USER_SYNC PARTITION_MAX_SUB_DEVICES
      PARTITION_AFFINITY_DOMAIN
      """;
  private static final String SCALARS = "CHAR SHORT INT LONG HALF FLOAT DOUBLE";

  private final Map<String, Object> properties = new HashMap<>();
  private final Call call;
  private final Object subject;

  private PropertyReader(Call call, Object subject) {
    this.call = call;
    this.subject = subject;
  }

  static Map<String, Object> platform(cl_platform_id id) {
    PropertyReader reader = new PropertyReader(Call.PLATFORM_INFO, id);
    reader.read("CL_PLATFORM_", "NAME VENDOR VERSION PROFILE EXTENSIONS", Answer::text);
    return reader.properties;
  }

  static Map<String, Object> device(cl_device_id id) {
    PropertyReader reader = new PropertyReader(Call.DEVICE_INFO, id);
    reader.read("CL_DRIVER_", "VERSION", Answer::text);
    reader.read("CL_DEVICE_", DEVICE_TEXTS, Answer::text);
    reader.read("CL_DEVICE_", DEVICE_NUMBERS, Answer::number);
    reader.read("CL_DEVICE_PREFERRED_VECTOR_WIDTH_", SCALARS, Answer::number);
    reader.read("CL_DEVICE_NATIVE_VECTOR_WIDTH_", SCALARS, Answer::number);
    reader.read(
        "CL_DEVICE_",
        DEVICE_LISTS,
        answer -> answer.sizes().stream().map(String::valueOf).collect(Collectors.joining(" ")));
    if (String.valueOf(reader.properties.get("CL_DEVICE_EXTENSIONS")).contains("cl_khr_fp16")) {
      reader.read("CL_DEVICE_", "HALF_FP_CONFIG", Answer::number);
    }
    return reader.properties;
  }

  private void read(String prefix, String suffixes, Function<Answer, Object> decode) {
    for (String suffix : suffixes.strip().split("\\s+", -1)) {
      String name = prefix + suffix;
      int code = codeOf(name);
      try {
        properties.put(name, decode.apply(call.query(subject, code)));
      } catch (RuntimeException e) {
        LOG.debug("{} does not report {}", subject, name, e);
      }
    }
  }

  private static int codeOf(String name) {
    try {
      return CL.class.getField(name).getInt(null);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("JOCL has no " + name + "; Clactor needs JOCL 2.0.6", e);
    }
  }
}
