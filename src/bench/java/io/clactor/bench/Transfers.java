package io.clactor.bench;

import io.clactor.Device;
import io.clactor.command.Command;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.memory.HostBuffer;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jocl.Pointer;
import org.jocl.cl_mem;

/** One large copy at a time, each way, from arrays and from pinned memory. */
final class Transfers implements Workload {
  private static final Target ARRAY_UP =
      Target.speed(
          "array-up", "256 MiB float[] up: speed against blocking JOCL", 2, Target.Where.GPU);
  private static final Target ARRAY_DOWN =
      Target.speed(
          "array-down", "256 MiB float[] down: speed against blocking JOCL", 1.5, Target.Where.GPU);
  private static final Target PINNED_UP =
      Target.speed(
          "pinned-up", "256 MiB pinned up: speed against pinned JOCL", 0.95, Target.Where.GPU);
  private static final Target PINNED_DOWN =
      Target.speed(
          "pinned-down", "256 MiB pinned down: speed against pinned JOCL", 0.95, Target.Where.GPU);

  @Override
  public List<Target> targets() {
    return List.of(ARRAY_UP, ARRAY_DOWN, PINNED_UP, PINNED_DOWN);
  }

  @Override
  public void run(Rig rig) throws Exception {
    int bytes = rig.scale().of(256 << 20);
    float[] data = rig.randomFloats(bytes / Float.BYTES);
    float[] back = new float[data.length];
    Device device = rig.subject().device();
    DeviceBuffer<float[]> buffer = rig.own(device.allocate(ElementType.FLOAT, data.length));
    JoclQueue queue = rig.own(rig.jocl().inOrderQueue());
    cl_mem memory = queue.buffer(bytes);

    List<Sample> arrays =
        rig.interleave(
            Contender.repeating(
                "clactor", 1, () -> device.submit(Command.write(buffer, data)).join()),
            Contender.repeating("jocl", 1, () -> upload(queue, memory, bytes, Pointer.to(data))),
            Contender.repeating(
                "clactor", 1, () -> device.submit(Command.read(buffer, back)).join()),
            Contender.repeating("jocl", 1, () -> queue.read(memory, bytes, Pointer.to(back))));
    verify(data, back, () -> device.submit(Command.read(buffer, back)).join());
    verify(data, back, () -> queue.read(memory, bytes, Pointer.to(back)));
    compare(rig, ARRAY_UP, bytes, arrays.subList(0, 2));
    compare(rig, ARRAY_DOWN, bytes, arrays.subList(2, 4));

    // Other data than the device holds, so that an upload that did nothing would show.
    for (int i = 0; i < data.length; i++) {
      data[i] = -data[i];
    }
    HostBuffer<float[]> host = rig.own(device.allocateHost(ElementType.FLOAT, data.length).join());
    host.put(data);
    ByteBuffer mapped = queue.pinned(bytes);
    FloatBuffer floats = mapped.asFloatBuffer().put(0, data);
    List<Sample> pinned =
        rig.interleave(
            Contender.repeating(
                "clactor", 1, () -> device.submit(Command.copy(host, buffer)).join()),
            Contender.repeating("jocl", 1, () -> upload(queue, memory, bytes, Pointer.to(mapped))),
            Contender.repeating(
                "clactor", 1, () -> device.submit(Command.copy(buffer, host)).join()),
            Contender.repeating("jocl", 1, () -> queue.read(memory, bytes, Pointer.to(mapped))));
    verify(
        data,
        back,
        () -> {
          host.put(back);
          device.submit(Command.copy(buffer, host)).join();
          host.get(back);
        });
    verify(
        data,
        back,
        () -> {
          floats.put(0, back);
          queue.read(memory, bytes, Pointer.to(mapped));
          floats.get(0, back);
        });
    compare(rig, PINNED_UP, bytes, pinned.subList(0, 2));
    compare(rig, PINNED_DOWN, bytes, pinned.subList(2, 4));
  }

  /** A blocking write may return once the host's memory is free, before the device has the data. */
  private static void upload(JoclQueue queue, cl_mem memory, int bytes, Pointer from) {
    queue.write(memory, bytes, from);
    queue.finish();
  }

  private static void verify(float[] data, float[] back, Runnable download) {
    Arrays.fill(back, 0);
    download.run();
    Rig.check(Arrays.equals(data, back), "the data came back changed");
  }

  private static void compare(Rig rig, Target target, int bytes, List<Sample> pair) {
    double ours = bytes / pair.get(0).micros() / 1e3;
    double theirs = bytes / pair.get(1).micros() / 1e3;
    rig.report(
        target,
        ours / theirs,
        pair,
        String.format(Locale.ROOT, "%.1f against %.1f GB/s", ours, theirs));
  }
}
