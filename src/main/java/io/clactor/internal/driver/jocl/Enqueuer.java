package io.clactor.internal.driver.jocl;

import static io.clactor.internal.driver.jocl.NativeBlock.handleOf;

import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.Operation;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_command_queue;
import org.jocl.cl_event;
import org.jspecify.annotations.Nullable;

/** Turns operations into native enqueues that never block. Only the actor calls it. */
final class Enqueuer implements Operation.Visitor<Throwable> {
  private static final MethodHandle WRITE = Call.WRITE_BUFFER.handle();
  private static final MethodHandle READ = Call.READ_BUFFER.handle();
  private static final MethodHandle COPY = Call.COPY_BUFFER.handle();
  private static final MethodHandle FILL = Call.FILL_BUFFER.handle();
  private static final MethodHandle MARKER = Call.MARKER.handle();
  private static final MethodHandle FLUSH = Call.FLUSH.handle();

  private final Context context;
  private final Signals signals;
  private final Launcher launcher;
  private final ByteOrder byteOrder;
  private final Scratch scratch = new Scratch();
  private final Pointer host = new Pointer();
  private final cl_event made = new cl_event();

  // Every enqueue takes these four. They are those of the operation that is being enqueued.
  private cl_command_queue queue = new cl_command_queue();
  private int count;
  private cl_event @Nullable [] waits;
  private @Nullable cl_event event;

  Enqueuer(Context context, Signals signals) {
    this.context = context;
    this.signals = signals;
    this.launcher = new Launcher(context);
    this.byteOrder = context.info().byteOrder();
  }

  Driver.@Nullable Signal enqueue(
      cl_command_queue to, Operation operation, List<Driver.Signal> after, boolean signal) {
    queue = to;
    count = after.size();
    event = signal ? made : null;
    try {
      waits = signals.list(after);
      operation.accept(this);
    } catch (Throwable thrown) {
      throw Call.unchecked(thrown);
    }
    return signal ? Signals.of(made) : null;
  }

  @Override
  public void launch(Operation.Launch launch) throws Throwable {
    launcher.launch(queue, launch, count, waits, event);
  }

  @Override
  public void write(Operation.Write write) throws Throwable {
    Pointer from = host(write.from(), write.hostOffset(), write.bytes());
    Call.WRITE_BUFFER.check(
        (int)
            WRITE.invokeExact(
                queue,
                handleOf(write.to()),
                false,
                write.offset(),
                (long) write.bytes(),
                from,
                count,
                waits,
                event));
  }

  @Override
  public void read(Operation.Read read) throws Throwable {
    Pointer to = host(read.to(), read.hostOffset(), read.bytes());
    Call.READ_BUFFER.check(
        (int)
            READ.invokeExact(
                queue,
                handleOf(read.from()),
                false,
                read.offset(),
                (long) read.bytes(),
                to,
                count,
                waits,
                event));
  }

  @Override
  public void copy(Operation.Copy copy) throws Throwable {
    Call.COPY_BUFFER.check(
        (int)
            COPY.invokeExact(
                queue,
                handleOf(copy.from()),
                handleOf(copy.to()),
                copy.fromOffset(),
                copy.toOffset(),
                copy.bytes(),
                count,
                waits,
                event));
  }

  @Override
  public void fill(Operation.Fill fill) throws Throwable {
    Pointer pattern = scratch.holding(fill.pattern());
    Call.FILL_BUFFER.check(
        (int)
            FILL.invokeExact(
                queue,
                handleOf(fill.to()),
                pattern,
                (long) fill.pattern().length,
                fill.offset(),
                fill.bytes(),
                count,
                waits,
                event));
  }

  @Override
  public void marker(Operation.Marker marker) throws Throwable {
    Call.MARKER.check((int) MARKER.invokeExact(queue, count, waits, event));
  }

  @Override
  public void map(Operation.Mapped map) {
    long access = map.write() ? CL.CL_MAP_WRITE_INVALIDATE_REGION : CL.CL_MAP_READ;
    ByteBuffer view =
        Call.MAP_BUFFER.create(
            ByteBuffer.class,
            queue,
            handleOf(map.block()),
            false,
            access,
            0L,
            map.bytes(),
            count,
            waits,
            event);
    map.result().set(view.order(byteOrder));
  }

  @Override
  public void unmap(Operation.Unmapped unmap) {
    Call.UNMAP.run(queue, handleOf(unmap.block()), unmap.view(), count, waits, event);
  }

  @Override
  public void writeBox(Operation.WriteBox write) {
    box().transfer(true, write.to(), write.extent(), write.from(), write.hostOffset());
  }

  @Override
  public void readBox(Operation.ReadBox read) {
    box().transfer(false, read.from(), read.extent(), read.to(), read.hostOffset());
  }

  @Override
  public void copyBox(Operation.CopyBox copy) {
    box().copy(copy.from(), copy.to(), copy.extent());
  }

  @Override
  public void clearImage(Operation.ClearImage clear) {
    box().clear(clear.image());
  }

  private BoxEnqueue box() {
    return new BoxEnqueue(context, queue, count, waits, event);
  }

  static void flush(cl_command_queue queue) {
    try {
      Call.FLUSH.check((int) FLUSH.invokeExact(queue));
    } catch (Throwable thrown) {
      throw Call.unchecked(thrown);
    }
  }

  private Pointer host(Driver.Pinned pinned, int offset, int bytes) {
    return Addresses.aim(host, PinnedMemory.addressOf(pinned, offset, bytes));
  }
}
