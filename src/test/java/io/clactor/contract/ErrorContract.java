package io.clactor.contract;

import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.error.BuildException;
import io.clactor.error.ClactorException;
import io.clactor.error.SpoiledException;
import io.clactor.kernel.Arg;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.testing.Fixture;
import io.clactor.testing.Kernels;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Errors name the cause. A malformed command throws where it is made; the rest fail the future. */
public interface ErrorContract extends Fixture {
  @Test
  default void aFailedBuildGivesTheWholeLog() {
    String source =
        "kernel void broken(global int* x) { x[0] = first_unknown; x[1] = second_unknown; }";
    BuildException failure = failure(device().build(source), BuildException.class);
    assertThat(failure.log()).contains("first_unknown", "second_unknown");
    assertThat(failure).hasMessageContaining(failure.log());
  }

  @Test
  default void anUnknownKernelListsThoseThatExist() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> kernels().named("saxby"))
        .withMessageContainingAll("saxby", "saxpy", "affine");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> kernels().named("add").readOnly("source"))
        .withMessageContainingAll("source", "from");
  }

  @Test
  default void argumentsAreCheckedAgainstTheSignature() {
    Kernel affine = kernels().named("affine");
    NDRange range = Kernels.over(4);
    DeviceBuffer<int[]> x = ints(4);
    DeviceBuffer<float[]> floats = closeLater(device().allocate(ElementType.FLOAT, 4));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.launch(affine, range, x, 1))
        .withMessageContainingAll("affine", "4", "2");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.launch(affine, range, floats, 1, 1, 4))
        .withMessageContainingAll("affine", "x", "int", "float");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.launch(affine, range, x, 1.5, 1, 4))
        .withMessageContainingAll("affine", "int", "1.5");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.launch(affine, range, x, 1, 1L << 40, 4))
        .withMessageContainingAll("affine", "1099511627776");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.launch(kernels().named("add"), range, 7, x, 4))
        .withMessageContainingAll("add", "from");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.launch(affine, range, Arg.local(16), 1, 1, 4))
        .withMessageContainingAll("affine", "local");
  }

  @Test
  default void aRangeThatTheKernelCannotRunIsMalformed() {
    Kernel affine = kernels().named("affine");
    DeviceBuffer<int[]> x = ints(4);
    long tooLarge = 2 * affine.maxWorkGroupSize();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.launch(affine, NDRange.of(100).local(32), x, 1, 1, 4))
        .withMessageContainingAll("100", "32");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.launch(affine, NDRange.of(tooLarge).local(tooLarge), x, 1, 1, 4))
        .withMessageContainingAll("affine", Long.toString(affine.maxWorkGroupSize()));
  }

  @Test
  default void sizesThatDoNotFitAreNamed() {
    DeviceBuffer<byte[]> x = closeLater(device().allocate(ElementType.BYTE, 17));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.write(x, new byte[23]))
        .withMessageContainingAll("17", "23");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.read(x, new byte[13]))
        .withMessageContainingAll("17", "13");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.copy(x, x.slice(0, 11)))
        .withMessageContainingAll("17", "11");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> x.cast(ElementType.INT))
        .withMessageContainingAll("17", "int");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> x.slice(9, 12))
        .withMessageContaining("17");
    assertThatIllegalArgumentException().isThrownBy(() -> x.slice(-1, 2));
    assertThatIllegalArgumentException().isThrownBy(() -> x.slice(2, Long.MAX_VALUE));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> device().allocate(ElementType.INT, -5))
        .withMessageContaining("-5");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> device().allocate(ElementType.LONG, (1L << 61) + 1));
  }

  @Test
  default void aReadOnlyViewCannotBeWritten() {
    DeviceBuffer<int[]> view = ints(4).readOnly();
    assertThatIllegalArgumentException().isThrownBy(() -> Command.fill(view, 1));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.write(view.slice(0, 2), new int[2]));
    assertThatIllegalArgumentException().isThrownBy(() -> kernels().iota(view, 0));
  }

  @Test
  default void aFailureNamesItsCommand() {
    DeviceBuffer<int[]> x = ints(4);
    CompletableFuture<Event> labelled =
        submit(
            Command.fill(x, 1)
                .withLabel("reset scores")
                .after(CompletableFuture.failedFuture(new IOException("no input"))));
    assertThat(failure(labelled, ClactorException.class))
        .hasMessageContainingAll("reset scores", "no input");
    assertThat(failure(submit(kernels().affine(x, 1, 1)), SpoiledException.class))
        .hasMessageContainingAll("affine", "reset scores", "clearMark");
  }
}
