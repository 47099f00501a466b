package io.clactor.internal.remote;

import com.google.protobuf.ByteString;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.KernelInfo;
import io.clactor.internal.driver.LaunchLimits;
import io.clactor.internal.driver.Operation;
import io.clactor.internal.remote.wire.Wire;
import io.clactor.kernel.NDRange;
import io.clactor.memory.Sampler;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes operations as steps of the protocol. */
final class StepEncoder implements Operation.Visitor<RuntimeException> {
  /**
   * A buffer, slice or image on the serving side. A transfer is cut only between pixels, and for a
   * buffer {@code pixelBytes} is 1.
   */
  record RemoteBlock(long id, int pixelBytes) implements Driver.Block {}

  record RemoteKernel(long program, KernelInfo info, LaunchLimits limits) implements Driver.Entry {}

  /** A step that is not yet numbered, with the host bytes that travel in a message for it. */
  record EncodedStep(Wire.Step.Builder step, Outbox.@Nullable HostBytes host) {}

  private final Driver.@Nullable Origin origin;
  private final List<EncodedStep> steps = new ArrayList<>(1);

  private StepEncoder(Driver.@Nullable Origin origin) {
    this.origin = origin;
  }

  static long id(Driver.Block block) {
    return ((RemoteBlock) block).id();
  }

  /** One step, or several for a transfer that is too large for a message. */
  static List<EncodedStep> of(Operation operation, Driver.@Nullable Origin origin) {
    StepEncoder encoder = new StepEncoder(origin);
    operation.accept(encoder);
    return encoder.steps;
  }

  @Override
  public void write(Operation.Write write) {
    transfer(
        at(write.to(), write.offset()),
        run(write.bytes()),
        write.from(),
        write.hostOffset(),
        false);
  }

  @Override
  public void read(Operation.Read read) {
    transfer(at(read.from(), read.offset()), run(read.bytes()), read.to(), read.hostOffset(), true);
  }

  @Override
  public void writeBox(Operation.WriteBox write) {
    transfer(write.to(), write.extent(), write.from(), write.hostOffset(), false);
  }

  @Override
  public void readBox(Operation.ReadBox read) {
    transfer(read.from(), read.extent(), read.to(), read.hostOffset(), true);
  }

  @Override
  public void launch(Operation.Launch launch) {
    add().setLaunch(encode(launch));
  }

  @Override
  public void copy(Operation.Copy copy) {
    add()
        .setCopy(
            encode(
                at(copy.from(), copy.fromOffset()),
                at(copy.to(), copy.toOffset()),
                run(copy.bytes())));
  }

  @Override
  public void copyBox(Operation.CopyBox copy) {
    add().setCopy(encode(copy.from(), copy.to(), copy.extent()));
  }

  @Override
  public void fill(Operation.Fill fill) {
    add()
        .setFill(
            Wire.Fill.newBuilder()
                .setBlock(id(fill.to()))
                .setOffset(fill.offset())
                .setBytes(fill.bytes())
                .setPattern(ByteString.copyFrom(fill.pattern())));
  }

  @Override
  public void clearImage(Operation.ClearImage clear) {
    add().setClearImage(id(clear.image()));
  }

  @Override
  public void marker(Operation.Marker marker) {
    add().setMarker(Codec.EMPTY);
  }

  @Override
  public void map(Operation.Mapped map) {
    throw RemoteDriver.localOnly("a mapping");
  }

  @Override
  public void unmap(Operation.Unmapped unmap) {
    throw RemoteDriver.localOnly("a mapping");
  }

  /** Adds a step that carries no host bytes, for the caller to fill in. */
  private Wire.Step.Builder add() {
    Wire.Step.Builder step = Wire.Step.newBuilder();
    steps.add(new EncodedStep(step, null));
    return step;
  }

  private static Operation.Corner at(Driver.Block block, long offset) {
    return new Operation.Corner(block, offset, 0, 0, 0, 0);
  }

  private static Operation.Extent run(long bytes) {
    return new Operation.Extent(bytes, 1, 1);
  }

  /** Cuts a box into whole slices if they fit a message, else whole rows, else parts of rows. */
  private void transfer(
      Operation.Corner corner,
      Operation.Extent box,
      Driver.Pinned pinned,
      int hostOffset,
      boolean read) {
    TransferMemory memory = (TransferMemory) pinned;
    long limit = memory.sharedId() == 0 ? Frames.MAX_TRANSFER_BYTES : Integer.MAX_VALUE;
    long width = limit - limit % ((RemoteBlock) corner.block()).pixelBytes();
    long rows = Math.max(1, limit / box.rowBytes());
    long slices = Math.max(1, limit / (box.rowBytes() * box.rows()));
    long rowPitch = corner.rowPitch() == 0 ? box.rowBytes() : corner.rowPitch();
    long slicePitch = corner.slicePitch() == 0 ? rowPitch * box.rows() : corner.slicePitch();
    int offset = hostOffset;
    for (long z = 0; z < box.slices(); z += slices) {
      for (long y = 0; y < box.rows(); y += rows) {
        for (long x = 0; x < box.rowBytes(); x += width) {
          Operation.Corner start =
              new Operation.Corner(
                  corner.block(),
                  corner.x() + x,
                  corner.y() + y,
                  corner.z() + z,
                  rowPitch,
                  slicePitch);
          Operation.Extent part =
              new Operation.Extent(
                  Math.min(width, box.rowBytes() - x),
                  Math.min(rows, box.rows() - y),
                  Math.min(slices, box.slices() - z));
          Wire.Transfer.Builder transfer =
              Wire.Transfer.newBuilder()
                  .setCorner(corner(start))
                  .setExtent(extent(part))
                  .setShared(memory.sharedId())
                  .setSharedOffset(offset);
          int length = Math.toIntExact(part.rowBytes() * part.rows() * part.slices());
          Wire.Step.Builder step = Wire.Step.newBuilder();
          steps.add(
              new EncodedStep(
                  read ? step.setRead(transfer) : step.setWrite(transfer),
                  memory.sharedId() == 0
                      ? new Outbox.HostBytes(memory, offset, length, read)
                      : null));
          offset += length;
        }
      }
    }
  }

  private static Wire.Copy.Builder encode(
      Operation.Corner from, Operation.Corner to, Operation.Extent extent) {
    return Wire.Copy.newBuilder().setFrom(corner(from)).setTo(corner(to)).setExtent(extent(extent));
  }

  private static Wire.Corner.Builder corner(Operation.Corner corner) {
    return Wire.Corner.newBuilder()
        .setBlock(id(corner.block()))
        .setX(corner.x())
        .setY(corner.y())
        .setZ(corner.z())
        .setRowPitch(corner.rowPitch())
        .setSlicePitch(corner.slicePitch());
  }

  private static Wire.Extent.Builder extent(Operation.Extent extent) {
    return Wire.Extent.newBuilder()
        .setRowBytes(extent.rowBytes())
        .setRows(extent.rows())
        .setSlices(extent.slices());
  }

  private Wire.Launch.Builder encode(Operation.Launch launch) {
    RemoteKernel kernel = (RemoteKernel) launch.kernel();
    Wire.Launch.Builder message =
        Wire.Launch.newBuilder().setProgram(kernel.program()).setKernel(kernel.info().name());
    // A step that the other side refused would cost the whole session.
    NDRange range = kernel.limits().fit(launch.range(), launch.args());
    boolean shifted = false;
    for (int d = 0; d < range.dimensions(); d++) {
      message.addGlobal(range.globalSize(d)).addOffset(range.globalOffset(d));
      shifted |= range.globalOffset(d) != 0;
      if (range.localSize(d) != 0) {
        message.addLocal(range.localSize(d));
      }
    }
    if (!shifted) {
      message.clearOffset();
    }
    for (int i = 0; i < launch.args().length; i++) {
      Wire.Argument.Builder argument = argument(launch.args()[i], launch.written()[i]);
      if (origin != null && launch.args()[i] instanceof RemoteBlock) {
        argument.setUsedBytes(origin.usedBytes(i)).setOverwritten(origin.overwrites(i));
      }
      message.addArguments(argument);
    }
    return message;
  }

  private static Wire.Argument.Builder argument(@Nullable Object value, boolean written) {
    Wire.Argument.Builder argument = Wire.Argument.newBuilder();
    if (value == null) {
      return argument.setNullBuffer(Codec.EMPTY);
    } else if (value instanceof RemoteBlock block) {
      return written ? argument.setWrittenBlock(block.id()) : argument.setReadBlock(block.id());
    } else if (value instanceof Long bytes) {
      return argument.setLocalBytes(bytes);
    } else if (value instanceof Sampler sampler) {
      return argument.setSampler(Codec.encode(sampler));
    }
    return argument.setValue(ByteString.copyFrom((byte[]) value));
  }
}
