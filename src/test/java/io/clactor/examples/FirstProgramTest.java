package io.clactor.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.testing.ChildJvm;
import org.junit.jupiter.api.Test;

class FirstProgramTest {
  @Test
  void printsTheSumAndEnds() throws Exception {
    ChildJvm.Result result = ChildJvm.of(FirstProgram.class).run();
    assertThat(result.output()).contains("[12.0, 24.0, 36.0, 48.0]");
    assertThat(result.exitCode()).isZero();
  }
}
