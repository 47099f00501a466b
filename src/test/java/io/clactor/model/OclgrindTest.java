package io.clactor.model;

import static io.clactor.memory.ElementType.BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.command.Command;
import io.clactor.command.NativeTask;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.memory.DeviceBuffer;
import io.clactor.platform.PlatformInfo;
import io.clactor.testing.ChildJvm;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.jocl.CL;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/**
 * Runs tests on Oclgrind, a simulator that reports every misuse of the API and every access out of
 * bounds. It writes a kernel's faults to its log, and the API's to standard error.
 */
@Tag("tools")
class OclgrindTest {
  private static final String API_ERROR = "Oclgrind - ";

  @TempDir Path folder;

  private record Run(String output, String log) {}

  @Test
  void partOfTheSuiteLeavesAnEmptyErrorLog() throws Exception {
    Run run =
        underOclgrind(
            Suite.class,
            "QueueTest",
            "KernelTest",
            "PointerTest",
            "BufferTest#emptyBuffersWorkEverywhere",
            "BufferTest#kernelsReadAReadOnlyBufferAndWriteAWriteOnlyOne",
            "ElementTest#fillsWithScalarsAndVectors",
            "EventTest#saysWhatEachCommandDid",
            "ImageTest#aKernelWritesAnImageThatAnotherSamples",
            "ImageTest#isMappedAndGivenToHostTasks",
            "MappingTest#conflictingCommandsWaitUntilItIsUnmappedAndOthersDoNot",
            "TransferTest#anArraysOffsetAndLengthCountEntries(int)",
            "TransferTest#boxesMayOverlapAndDifferInPitch(io.clactor.model.TransferTest$Kind)");
    assertThat(run.output())
        .contains("platforms: [Oclgrind]")
        .containsPattern("[1-9]\\d+ passed, 0 failed");
    assertThat(run.output()).doesNotContain(API_ERROR);
    assertThat(run.log()).isEmpty();
  }

  @Test
  void theLogCatchesPlantedFaults() throws Exception {
    Run run = underOclgrind(PlantedFaults.class);
    assertThat(run.log()).contains("Invalid write of size 1", "poke");
    assertThat(run.output()).contains(API_ERROR, "CL_INVALID_VALUE");
  }

  private Run underOclgrind(Class<?> main, String... args) throws Exception {
    Path vendors = Files.createDirectory(folder.resolve("vendors"));
    Files.writeString(vendors.resolve("oclgrind.icd"), library() + "\n");
    Path log = Files.createFile(folder.resolve("oclgrind.log"));
    ChildJvm.Result result =
        ChildJvm.of(main)
            .env("OCL_ICD_VENDORS", vendors.toString())
            .env("CLACTOR_DEVICE", "")
            .env("OCLGRIND_CHECK_API", "1")
            .env("OCLGRIND_LOG", log.toString())
            .run(args);
    assertThat(result.exitCode()).as(result.output()).isZero();
    return new Run(result.output(), Files.readString(log));
  }

  private static Path library() {
    return Stream.of("/usr/lib/oclgrind", "/usr/lib", "/usr/lib64", "/usr/local/lib")
        .map(directory -> Path.of(directory, "liboclgrind-rt-icd.so"))
        .filter(Files::exists)
        .findFirst()
        .orElseThrow(
            () ->
                new AssertionError(
                    "Oclgrind is missing (Debian and Ubuntu: sudo apt-get install oclgrind)"));
  }

  /** Runs the named classes and methods of this package. */
  static final class Suite {
    public static void main(String[] tests) {
      System.out.println(
          "platforms: " + Clactor.platforms().stream().map(PlatformInfo::name).toList());
      LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request();
      for (String test : tests) {
        String name = Suite.class.getPackageName() + "." + test;
        request.selectors(
            test.contains("#")
                ? DiscoverySelectors.selectMethod(name)
                : DiscoverySelectors.selectClass(name));
      }
      SummaryGeneratingListener listener = new SummaryGeneratingListener();
      LauncherFactory.create().execute(request.build(), listener);
      listener
          .getSummary()
          .printFailuresTo(new PrintWriter(System.out, true, StandardCharsets.UTF_8), 10);
      System.out.println(
          listener.getSummary().getTestsSucceededCount()
              + " passed, "
              + listener.getSummary().getTotalFailureCount()
              + " failed");
    }
  }

  /** Writes past the end of a buffer, from a kernel and through the API. */
  static final class PlantedFaults {
    public static void main(String[] args) {
      try (Clactor clactor = Clactor.start();
          DeviceBuffer<byte[]> buffer = clactor.device().allocate(BYTE, 16)) {
        Device device = clactor.device();
        Kernel poke = device.build(ModelFixture.SOURCE).join().kernel("poke");
        NativeTask overrun =
            handles ->
                CL.clEnqueueCopyBuffer(
                    handles.queue(),
                    handles.memory(buffer),
                    handles.memory(buffer),
                    0,
                    1 << 20,
                    4,
                    0,
                    null,
                    null);
        device.submit(Command.launch(poke, NDRange.of(1), buffer, 1 << 20, 1));
        device.submit(Command.lend(overrun, buffer)).join();
      }
    }
  }
}
