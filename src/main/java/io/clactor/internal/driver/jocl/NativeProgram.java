package io.clactor.internal.driver.jocl;

import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.KernelInfo;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.jocl.cl_kernel;
import org.jocl.cl_program;

/** A native program and its kernels. One thread makes it; then any may use it. */
final class NativeProgram implements Driver.Built, Context.Resource {
  private final Context context;
  private final cl_program handle;
  private final List<cl_kernel> handles = new ArrayList<>();
  private final List<Driver.Entry> kernels = new ArrayList<>();
  private String log = "";

  NativeProgram(Context context, cl_program handle) {
    this.context = context;
    this.handle = handle;
  }

  cl_program handle() {
    return handle;
  }

  void addKernel(String name, Function<cl_kernel, List<KernelInfo.Param>> parameters) {
    cl_kernel kernel = Call.CREATE_KERNEL.create(cl_kernel.class, handle, name);
    handles.add(kernel);
    kernels.add(
        new NativeKernel(
            kernel, Signatures.describe(kernel, context.device(), name, parameters.apply(kernel))));
  }

  void setLog(String log) {
    this.log = log;
  }

  @Override
  public List<Driver.Entry> kernels() {
    return Collections.unmodifiableList(kernels);
  }

  @Override
  public String log() {
    return log;
  }

  @Override
  public void release() {
    context.free(this);
  }

  @Override
  public void free() {
    for (cl_kernel kernel : handles) {
      Call.RELEASE_KERNEL.code(kernel);
      Addresses.aim(kernel, 0); // A later launch is then an error, not a wild access.
    }
    Call.RELEASE_PROGRAM.run(handle);
  }
}
