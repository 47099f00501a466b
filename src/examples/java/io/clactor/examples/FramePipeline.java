package io.clactor.examples;

import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.ScopeOptions;
import io.clactor.command.Command;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.stream.DeviceFlows;
import io.clactor.stream.DeviceStage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.pekko.NotUsed;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.stream.javadsl.FileIO;
import org.apache.pekko.stream.javadsl.Flow;
import org.apache.pekko.util.ByteString;

/**
 * Finds the edges in raw video, one byte a pixel. While one frame is on the device, the next is on
 * its way there and the last is on its way back.
 */
public final class FramePipeline {
  private static final String SOURCE =
      """
      #define AT(dx, dy) in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)]
      kernel void sobel(global const uchar *in, global uchar *out, int width, int height) {
        int x = get_global_id(0), y = get_global_id(1);
        int gx = AT(1, -1) + 2 * AT(1, 0) + AT(1, 1) - AT(-1, -1) - 2 * AT(-1, 0) - AT(-1, 1);
        int gy = AT(-1, 1) + 2 * AT(0, 1) + AT(1, 1) - AT(-1, -1) - 2 * AT(0, -1) - AT(1, -1);
        out[y * width + x] = convert_uchar_sat(abs(gx) + abs(gy));
      }
      """;

  private FramePipeline() {}

  /** A flow from bytes in pieces of any size to whole frames of edges, in order. */
  public static Flow<ByteString, ByteString, NotUsed> edges(Device device, int width, int height) {
    int pixels = Math.multiplyExact(width, height);
    Kernel sobel = device.build(SOURCE).join().kernel("sobel");
    DeviceStage<ByteString, byte[]> stage =
        DeviceStage.of(
            device,
            ScopeOptions.defaults().withReservation(3, 2L * pixels),
            (scope, frame) -> {
              DeviceBuffer<byte[]> in = scope.allocate(ElementType.UBYTE, pixels);
              DeviceBuffer<byte[]> out = scope.allocate(ElementType.UBYTE, pixels);
              scope.submit(DeviceFlows.write(in, frame));
              scope.submit(
                  Command.launch(sobel, NDRange.of(width, height), in, out, width, height));
              return scope.read(out);
            });
    return DeviceFlows.frames(pixels).via(DeviceFlows.of(stage)).map(ByteString::fromArrayUnsafe);
  }

  public static void main(String[] args) throws IOException {
    if (args.length != 4) {
      throw new IllegalArgumentException("usage: FramePipeline WIDTH HEIGHT INPUT OUTPUT");
    }
    Path input = Path.of(args[2]).toRealPath();
    Path output = Path.of(args[3]);
    if (Files.exists(output) && Files.isSameFile(input, output)) {
      throw new IllegalArgumentException("the output would overwrite the input, " + input);
    }
    ActorSystem<Void> system = ActorSystem.create(Behaviors.empty(), "frames");
    try {
      Device device = Clactor.get(system).device();
      FileIO.fromPath(input, 1 << 20)
          .via(edges(device, Integer.parseInt(args[0]), Integer.parseInt(args[1])))
          .runWith(FileIO.toPath(output), system)
          .toCompletableFuture()
          .join();
    } finally {
      system.terminate();
    }
  }
}
