package io.clactor.internal.simulator;

import io.clactor.internal.driver.KernelInfo;
import io.clactor.kernel.NDRange;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The Java code of a simulated kernel. */
@FunctionalInterface
public interface KernelBody {
  /**
   * One launch.
   *
   * @param macros the values of the program's macros
   * @param args the bytes of each value or buffer, read-only unless the kernel may write them; null
   *     for a null buffer, local memory or a sampler
   */
  record Call(
      KernelInfo kernel,
      Map<String, String> macros,
      NDRange range,
      List<@Nullable ByteBuffer> args) {}

  /** Does the work of all work-items. */
  void run(Call call) throws Exception;
}
