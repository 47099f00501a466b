package io.clactor.internal.simulator;

import io.clactor.error.ClactorException;
import io.clactor.error.DriverException;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.KernelInfo;
import io.clactor.internal.driver.Operation;
import io.clactor.internal.support.Pools;
import io.clactor.kernel.ProgramSource;
import io.clactor.memory.ImageFormat;
import io.clactor.memory.ImageShape;
import io.clactor.memory.MemoryFlag;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.ReadOnlyBufferException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.pekko.actor.typed.Signal;
import org.jspecify.annotations.Nullable;

/**
 * A driver whose device is one thread. An operation runs when those that it waits for have ended,
 * so a held launch stops only what depends on it. A kernel that throws is a fault, as on a GPU.
 */
final class SimulatedDriver implements Driver {
  private static final int CL_INVALID_KERNEL = -48;
  private static final int CL_INVALID_OPERATION = -59;

  private static final class SimulatedQueue implements Queue {
    final boolean outOfOrder;
    final Set<SimulatedEvent> unfinished = ConcurrentHashMap.newKeySet();
    CompletableFuture<Void> last = CompletableFuture.completedFuture(null);

    SimulatedQueue(boolean outOfOrder) {
      this.outOfOrder = outOfOrder;
    }
  }

  private record SimulatedEntry(KernelInfo info, Map<String, String> macros) implements Entry {}

  private record SimulatedProgram(List<Entry> kernels, String log) implements Built {
    @Override
    public void release() {}
  }

  private record DirectMemory(ByteBuffer bytes) implements Pinned {
    @Override
    public void release() {}
  }

  private final Script script;
  private final Map<String, KernelBody> bodies;
  private final Map<String, KernelInfo> declared;
  private final ExecutorService engine = Pools.fixed("test-device", 1);
  private volatile @Nullable ClactorException fault;

  SimulatedDriver(Script script, Map<String, KernelBody> bodies, Map<String, KernelInfo> declared) {
    this.script = script;
    this.bodies = bodies;
    this.declared = declared;
  }

  @Override
  public Traits traits() {
    return new Traits(true, true, true, false, true);
  }

  @Override
  public Queue createQueue(boolean outOfOrder, boolean profiling) {
    return new SimulatedQueue(outOfOrder);
  }

  @Override
  public Block allocate(long bytes, Set<MemoryFlag> flags, @Nullable ByteBuffer host) {
    return host == null ? HeapBlock.allocate(bytes) : new HeapBlock(host.slice());
  }

  @Override
  public Block allocateImage(ImageFormat format, ImageShape shape, Set<MemoryFlag> flags) {
    throw new ClactorException("the test device has no images; test this on a real device");
  }

  @Override
  public Block subBuffer(Block parent, long offset, long bytes) {
    return new HeapBlock(HeapBlock.view(parent, offset, bytes));
  }

  @Override
  public void release(Block block) {}

  @Override
  public void release(Signal signal) {}

  @Override
  public Pinned pin(int bytes) {
    return new DirectMemory(ByteBuffer.allocateDirect(bytes).order(ByteOrder.LITTLE_ENDIAN));
  }

  @Override
  public Built build(ProgramSource source) {
    SimulatedCompiler.Result program = SimulatedCompiler.compile(source, declared);
    return new SimulatedProgram(
        program.kernels().stream()
            .<Entry>map(info -> new SimulatedEntry(info, program.macros()))
            .toList(),
        "");
  }

  @Override
  public Set<ImageFormat> imageFormats(ImageShape.Type type, Set<MemoryFlag> flags) {
    return Set.of();
  }

  @Override
  public @Nullable Signal enqueue(
      Queue queue, Operation operation, List<Signal> waits, boolean signal) {
    SimulatedEvent step = new SimulatedEvent();
    Preparation prepared = new Preparation(step);
    operation.accept(prepared);
    SimulatedQueue on = (SimulatedQueue) queue;
    List<CompletableFuture<Void>> before = new ArrayList<>();
    waits.forEach(wait -> before.add(((SimulatedEvent) wait).ended));
    if (!on.outOfOrder) {
      before.add(on.last);
      on.last = step.ended;
    }
    on.unfinished.add(step);
    step.ended.thenRun(() -> on.unfinished.remove(step));
    CompletableFuture.allOf(before.toArray(CompletableFuture<?>[]::new)).thenRun(prepared.start);
    return signal ? step : null;
  }

  /** Finds what starts one operation, unless the script refuses it. */
  private final class Preparation extends HeapOperations {
    private final SimulatedEvent step;
    Runnable start = () -> {};

    Preparation(SimulatedEvent step) {
      this.step = step;
    }

    @Override
    public void launch(Operation.Launch launch) {
      start = startOf(step, launch);
    }

    @Override
    void move(Runnable code) {
      start = () -> execute(step, "a copy", Executors.callable(code));
    }

    @Override
    void transfer(Runnable code) {
      if (script.takeTransferFailure()) {
        throw injected("a transfer");
      }
      move(code);
    }
  }

  private Runnable startOf(SimulatedEvent step, Operation.Launch launch) {
    SimulatedEntry entry = (SimulatedEntry) launch.kernel();
    String name = entry.info().name();
    KernelBody body = bodies.get(name);
    if (body == null) {
      throw new DriverException(
          "CL_INVALID_KERNEL: the test device has no Java code for kernel "
              + name
              + ", only for "
              + new TreeSet<>(bodies.keySet())
              + "; add it with DeviceTestKit.Builder.withKernel",
          CL_INVALID_KERNEL);
    }
    if (script.takeLaunchFailure(name)) {
      throw injected("a launch of " + name);
    }
    KernelBody.Call call =
        new KernelBody.Call(entry.info(), entry.macros(), launch.range(), arguments(launch));
    Callable<Boolean> work =
        () -> {
          body.run(call);
          return true;
        };
    return () -> {
      step.status = RUNNING;
      script.offer(
          new Script.Hold(name, launch.range(), () -> execute(step, "kernel " + name, work)));
    };
  }

  private static List<@Nullable ByteBuffer> arguments(Operation.Launch launch) {
    List<@Nullable ByteBuffer> args = new ArrayList<>();
    for (int i = 0; i < launch.args().length; i++) {
      Object arg = launch.args()[i];
      if (arg instanceof Block block) {
        args.add(
            launch.written()[i] ? HeapBlock.view(block) : HeapBlock.view(block).asReadOnlyBuffer());
      } else {
        args.add(arg instanceof byte[] value ? ByteBuffer.wrap(value).asReadOnlyBuffer() : null);
      }
    }
    return args;
  }

  private static DriverException injected(String what) {
    return new DriverException(
        "CL_INVALID_OPERATION: the test asked for " + what + " to fail", CL_INVALID_OPERATION);
  }

  private synchronized void execute(SimulatedEvent step, String what, Callable<?> work) {
    if (!engine.isShutdown()) {
      engine.execute(() -> run(step, what, work));
    }
  }

  private void run(SimulatedEvent step, String what, Callable<?> work) {
    step.status = RUNNING;
    step.startNanos = System.nanoTime();
    try {
      if (fault == null) {
        work.call();
      }
    } catch (ReadOnlyBufferException e) {
      fault =
          new ClactorException(
              what
                  + " wrote to an argument that it may only read: a resident, a read-only buffer or a const parameter",
              e,
              true);
    } catch (Throwable e) {
      fault = new ClactorException(what + " threw " + e, e, true);
    }
    step.endNanos = System.nanoTime();
    step.status = COMPLETE;
    step.ended.complete(null);
  }

  @Override
  public void flush(Queue queue) {}

  @Override
  public void finish(Queue queue) {
    ((SimulatedQueue) queue).unfinished.forEach(step -> step.ended.join());
  }

  @Override
  public int status(Signal signal) {
    return ((SimulatedEvent) signal).status;
  }

  @Override
  public void confirm(List<Signal> signals) {
    ClactorException thrown = fault;
    if (thrown != null) {
      throw thrown;
    }
  }

  @Override
  public void onEnd(Signal signal, Runnable callback) {
    ((SimulatedEvent) signal).ended.thenRun(callback);
  }

  @Override
  public long[] profile(Signal signal) {
    SimulatedEvent step = (SimulatedEvent) signal;
    return new long[] {step.queuedNanos, step.queuedNanos, step.startNanos, step.endNanos};
  }

  @Override
  public void lend(Borrower borrower) {
    throw new ClactorException("the test device has no native handles; test this on a real device");
  }

  @Override
  public void close() {
    abandon();
  }

  @Override
  public boolean abandon() {
    synchronized (this) {
      engine.shutdownNow();
    }
    script.dropHolds();
    // Its memory is the garbage collector's, so work that still runs can harm nothing.
    return true;
  }
}
