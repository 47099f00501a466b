package io.clactor.internal.driver.jocl;

import com.typesafe.config.ConfigFactory;
import io.clactor.internal.driver.Connector;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.Driver.Block;
import io.clactor.internal.driver.Driver.Entry;
import io.clactor.internal.driver.Driver.Pinned;
import io.clactor.internal.driver.Driver.Signal;
import io.clactor.internal.driver.Operation;
import io.clactor.kernel.NDRange;
import io.clactor.kernel.ProgramSource;
import io.clactor.memory.MemoryFlag;
import io.clactor.platform.DeviceType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The real driver of a GPU, else of the first device, with a queue and blocking helpers. */
final class OpenDriver implements AutoCloseable, Connector.Events {
  static final Connector CONNECTOR =
      OpenCl.connectors().stream()
          .filter(each -> each.info().is(DeviceType.GPU))
          .findFirst()
          .orElse(OpenCl.connectors().get(0));
  final Driver driver;
  final Driver.Queue queue;
  final Pinned pinned;
  private final Deque<Block> blocks = new ArrayDeque<>();

  OpenDriver() {
    this(Map.of());
  }

  OpenDriver(Map<String, ?> settings) {
    this(CONNECTOR, settings);
  }

  OpenDriver(Connector connector, Map<String, ?> settings) {
    driver =
        connector.open(
            ConfigFactory.parseMap(settings)
                .withFallback(ConfigFactory.load().getConfig("clactor")),
            this);
    queue = driver.createQueue(false, true);
    pinned = driver.pin(4096);
  }

  Block own(Block block) {
    blocks.push(block);
    return block;
  }

  Block buffer(int... values) {
    Block block = own(driver.allocate(4L * values.length, Set.of(MemoryFlag.READ_WRITE), null));
    pinned.bytes().asIntBuffer().put(values);
    run(new Operation.Write(block, 0, pinned, 0, 4 * values.length));
    return block;
  }

  int[] read(Block block, int length) {
    run(new Operation.Read(block, 0, pinned, 0, 4 * length));
    return staged(length);
  }

  int[] staged(int length) {
    int[] values = new int[length];
    pinned.bytes().asIntBuffer().get(values);
    return values;
  }

  void run(Operation operation) {
    Signal signal = driver.enqueue(queue, operation, List.of(), true);
    driver.finish(queue);
    driver.confirm(List.of(signal));
    driver.release(signal);
  }

  void launch(Entry kernel, NDRange range, Object... args) {
    run(new Operation.Launch(kernel, range, args, new boolean[args.length]));
  }

  /** What the program's only kernel stores through its only parameter. */
  int result(Driver.Built program) {
    Block out = buffer(0);
    launch(program.kernels().get(0), NDRange.of(1), out);
    return read(out, 1)[0];
  }

  int result(ProgramSource source) {
    return result(driver.build(source));
  }

  static byte[] value(int value) {
    return ByteBuffer.allocate(4).order(ByteOrder.nativeOrder()).putInt(value).array();
  }

  @Override
  public void message(String text) {
    System.err.println(text);
  }

  @Override
  public void lost(String reason) {
    System.err.println(reason);
  }

  @Override
  public void close() {
    blocks.forEach(driver::release);
    pinned.release();
    driver.close();
  }
}
