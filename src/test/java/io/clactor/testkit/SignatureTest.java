package io.clactor.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Device;
import io.clactor.kernel.Program;
import io.clactor.kernel.ProgramSource;
import io.clactor.testing.DeviceFixture;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The test device must read a source as the real driver does. */
class SignatureTest extends DeviceFixture {
  private static final String SOURCE =
      """
      // kernel void commented(int a) {}
      /* kernel void also_commented(int a) {} */
      #include "words.h"
      #define KERNEL __kernel
      #ifndef REAL
      #define REAL double
      #endif
      typedef struct { float x, y; } point;
      int helper(int kernel_size) { return kernel_size + '"'; }
      KERNEL void macros(IN REAL *restrict a, \\
          __global REAL *const b /* , int no */, const unsigned int n) {}
      __kernel __attribute__((reqd_work_group_size(N, 1, 1)))
      void spaces(__constant uchar4* a, local float *b, global unsigned char *c,
                  volatile global int *d, unsigned e, unsigned long f, float4 g) {}
      __attribute__((reqd_work_group_size(2, 2, 1))) kernel void none(void) {}
      kernel void structs(global const point *from, point p, float const global *late) {}
      #if N == 4
      kernel void chosen(global int *four) {}
      #elif defined(N)
      kernel void chosen(global float *other) {}
      #else
      kernel void absent() {}
      #endif
      #if 0
      kernel void dead() {}
      #endif
      """;

  private static List<String> signatures(Device device, String source) {
    Program program =
        device
            .build(
                ProgramSource.of(source)
                    .withHeader("words.h", "#pragma once\n#define IN global const")
                    .withOptions("-DREAL=float -D N=4"))
            .join();
    return program.kernelNames().stream()
        .map(program::kernel)
        .map(
            kernel ->
                kernel.name()
                    + kernel.requiredWorkGroupSize()
                    + kernel.parameters().stream()
                        .map(p -> List.of(p.kind(), p.typeName(), p.name(), p.isReadOnly()))
                        .toList())
        .toList();
  }

  @Test
  void agreesWithTheDriver() {
    List<String> real = signatures(device(), SOURCE);
    Device simulated = closeLater(DeviceTestKit.builder().start()).device();
    assertThat(signatures(simulated, SOURCE)).hasSize(5).isEqualTo(real);
    assertThat(signatures(simulated, "\uFEFF" + SOURCE.replace("\n", "\r\n"))).isEqualTo(real);
  }
}
