package io.clactor.bench;

import static org.jocl.CL.CL_CONTEXT_PLATFORM;
import static org.jocl.CL.CL_DEVICE_MAX_COMPUTE_UNITS;
import static org.jocl.CL.CL_DEVICE_NAME;
import static org.jocl.CL.CL_DEVICE_TYPE_ALL;
import static org.jocl.CL.CL_SUCCESS;

import io.clactor.Clactor;
import io.clactor.platform.DeviceInfo;
import java.nio.charset.StandardCharsets;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.Sizeof;
import org.jocl.cl_context;
import org.jocl.cl_context_properties;
import org.jocl.cl_device_id;
import org.jocl.cl_platform_id;
import org.jocl.cl_program;

/** A context of its own on the device under test, for the baselines. */
final class Jocl implements AutoCloseable {
  private final cl_device_id device;
  private final cl_context context;
  private final cl_program program;

  private Jocl(cl_platform_id platform, cl_device_id device) {
    this.device = device;
    int[] status = new int[1];
    cl_context_properties properties = new cl_context_properties();
    properties.addProperty(CL_CONTEXT_PLATFORM, platform);
    context = CL.clCreateContext(properties, 1, new cl_device_id[] {device}, null, null, status);
    ok(status[0]);
    program = CL.clCreateProgramWithSource(context, 1, new String[] {Subject.SOURCE}, null, status);
    ok(status[0]);
    ok(CL.clBuildProgram(program, 0, null, "", null, null));
  }

  static Jocl open(DeviceInfo info) {
    // Before any call of ours, so that Clactor can guard the JVM's signal handlers.
    Clactor.platforms();
    int[] count = new int[1];
    ok(CL.clGetPlatformIDs(0, null, count));
    cl_platform_id[] platforms = new cl_platform_id[count[0]];
    ok(CL.clGetPlatformIDs(platforms.length, platforms, null));
    for (cl_platform_id platform : platforms) {
      if (CL.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, null, count) == CL_SUCCESS) {
        cl_device_id[] devices = new cl_device_id[count[0]];
        ok(CL.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.length, devices, null));
        for (cl_device_id device : devices) {
          if (name(device).equals(info.name().trim())) {
            return new Jocl(platform, device);
          }
        }
      }
    }
    throw new IllegalStateException("JOCL lists no device named " + info.name());
  }

  private static String name(cl_device_id device) {
    long[] size = new long[1];
    ok(CL.clGetDeviceInfo(device, CL_DEVICE_NAME, 0, null, size));
    byte[] name = new byte[(int) size[0]];
    ok(CL.clGetDeviceInfo(device, CL_DEVICE_NAME, name.length, Pointer.to(name), null));
    return new String(name, StandardCharsets.UTF_8).trim();
  }

  static void ok(int status) {
    if (status != CL_SUCCESS) {
      throw new IllegalStateException("a baseline got " + CL.stringFor_errorCode(status));
    }
  }

  int computeUnits() {
    int[] units = new int[1];
    ok(
        CL.clGetDeviceInfo(
            device, CL_DEVICE_MAX_COMPUTE_UNITS, Sizeof.cl_uint, Pointer.to(units), null));
    return units[0];
  }

  JoclQueue inOrderQueue() {
    return new JoclQueue(context, device, program, 0);
  }

  JoclQueue outOfOrderQueue() {
    return new JoclQueue(context, device, program, CL.CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  }

  @Override
  public void close() {
    ok(CL.clReleaseProgram(program));
    ok(CL.clReleaseContext(context));
  }
}
