package io.clactor.remote;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import io.clactor.Clactor;
import io.clactor.Scope;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.kernel.NDRange;
import io.clactor.kernel.Program;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

/** A service with an isolated device, for tests that need its parent to be a process of its own. */
public final class IsolatedProgram {
  private IsolatedProgram() {}

  /** Takes the socket folder and, to stay alive under an endless kernel, any second argument. */
  public static void main(String[] args) throws Exception {
    Config config =
        ConfigFactory.parseMap(
            Map.of(
                "clactor.isolation",
                "process",
                "clactor.worker.socket-directory",
                args[0],
                "clactor.program-cache.enabled",
                false));
    try (Clactor clactor = Clactor.start(config);
        Scope scope = clactor.device().scope()) {
      Program program = clactor.device().build(Hazards.SOURCE).join();
      DeviceBuffer<int[]> x = scope.copyOf(ElementType.INT, new int[] {0, 21});
      scope.submit(Command.launch(program.kernel("twice"), NDRange.of(2), x));
      System.out.println("answer " + scope.read(x).join()[1]);
      System.out.println(
          "driver loaded "
              + Pattern.compile("libOpenCL|libJOCL")
                  .matcher(Files.readString(Path.of("/proc/self/maps")))
                  .find());
      System.out.println(
          "cluster present "
              + (Clactor.class.getResource("/org/apache/pekko/cluster/Cluster.class") != null));
      if (args.length > 1) {
        CompletableFuture<Event> endless =
            scope.submit(Command.launch(program.kernel("endless"), NDRange.of(1), x));
        System.out.println("status " + clactor.device().status(endless).join());
        endless.join();
      }
    }
    System.out.println("children left " + ProcessHandle.current().children().count());
  }
}
