package io.clactor.bench;

import io.clactor.Device;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jocl.Pointer;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;

/** Independent kernels of one work-group each, which a large device could run all at once. */
final class NarrowKernels implements Workload {
  private static final Target TARGET =
      Target.speed(
          "narrow-kernels",
          "32 narrow kernels: speed against the out-of-order queue",
          20,
          Target.Where.GPU);
  private static final int KERNELS = 32;

  @Override
  public List<Target> targets() {
    return List.of(TARGET);
  }

  @Override
  public void run(Rig rig) throws Exception {
    Spin spin = Spin.narrow(rig, Duration.ofMillis(5).dividedBy(rig.scale().shrink()));
    Device device = rig.subject().device();
    Spinners spinners = new Spinners(rig, rig.subject(), spin, KERNELS);

    JoclQueue queue = rig.own(rig.jocl().outOfOrderQueue());
    int[] seeds = rig.random().ints(spin.items()).toArray();
    long bytes = (long) seeds.length * Integer.BYTES;
    long[] items = {seeds.length};
    List<cl_mem> buffers = Stream.generate(() -> queue.buffer(bytes)).limit(KERNELS).toList();
    buffers.forEach(buffer -> queue.write(buffer, bytes, Pointer.to(seeds)));
    List<cl_kernel> kernels = buffers.stream().map(buffer -> queue.kernel("spin", buffer)).toList();
    kernels.forEach(spin::setArguments);
    queue.finish();
    AtomicLong launches = new AtomicLong();

    List<Sample> samples =
        rig.interleave(
            Contender.repeating(
                "clactor",
                1,
                () ->
                    IntStream.range(0, KERNELS)
                        .mapToObj(i -> device.submit(spinners.next(i)))
                        .toList()
                        .forEach(CompletableFuture::join)),
            Contender.repeating(
                "jocl",
                1,
                () -> {
                  kernels.forEach(kernel -> queue.launch(kernel, items));
                  queue.finish();
                  launches.incrementAndGet();
                }));
    spinners.verify();
    for (cl_mem buffer : buffers) {
      int[] actual = new int[seeds.length];
      queue.read(buffer, bytes, Pointer.to(actual));
      spin.verify(seeds, launches.get(), actual);
    }
    rig.compare(TARGET, samples.get(0), samples.get(1));
  }
}
