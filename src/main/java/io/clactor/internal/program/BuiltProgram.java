package io.clactor.internal.program;

import io.clactor.internal.driver.Driver;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.Program;
import io.clactor.kernel.ProgramSource;
import io.clactor.platform.DeviceInfo;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The implementation of {@link Program}: one build, on one open device. It is released once
 * unreachable.
 */
public final class BuiltProgram implements Program {
  final Programs cache;
  final ProgramSource source;
  final DeviceInfo device;
  private final String log;
  private final Map<String, TimedKernel> kernels = new TreeMap<>();

  BuiltProgram(Programs cache, ProgramSource source, DeviceInfo device, Driver.Built built) {
    this.cache = cache;
    this.source = source;
    this.device = device;
    this.log = built.log();
    built
        .kernels()
        .forEach(entry -> kernels.put(entry.info().name(), new TimedKernel(this, entry)));
  }

  @Override
  public Kernel kernel(String name) {
    return new KernelRef(find(name));
  }

  TimedKernel find(String name) {
    TimedKernel kernel = kernels.get(name);
    if (kernel == null) {
      throw new IllegalArgumentException(
          "the program has no kernel " + name + "; its kernels are " + kernelNames());
    }
    return kernel;
  }

  @Override
  public List<String> kernelNames() {
    return List.copyOf(kernels.keySet());
  }

  @Override
  public String log() {
    return log;
  }

  @Override
  public String toString() {
    return "Program " + kernelNames();
  }
}
