package io.clactor.testkit;

/** Java code that stands in for an OpenCL kernel on a {@link DeviceTestKit}. */
@FunctionalInterface
public interface JavaKernel {
  /**
   * Does the work of all the work-items of one launch, on the test device's one thread. If it
   * throws, the device is lost, as a GPU is when a kernel faults.
   */
  void run(KernelCall call) throws Exception;
}
