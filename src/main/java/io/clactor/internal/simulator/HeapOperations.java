package io.clactor.internal.simulator;

import static io.clactor.internal.simulator.HeapBlock.view;

import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.Operation;
import io.clactor.internal.driver.Operation.Corner;
import io.clactor.internal.driver.Operation.Extent;
import java.nio.ByteBuffer;

/** Turns each operation that moves bytes into Java code, which a subclass runs in its turn. */
abstract class HeapOperations implements Operation.Visitor<RuntimeException> {
  /** Takes the code of an operation that stays within the device. */
  abstract void move(Runnable code);

  /** Takes the code of an operation between the device and the host. */
  abstract void transfer(Runnable code);

  @Override
  public void write(Operation.Write write) {
    transfer(
        () ->
            view(write.to())
                .put(
                    (int) write.offset(), write.from().bytes(), write.hostOffset(), write.bytes()));
  }

  @Override
  public void read(Operation.Read read) {
    transfer(
        () ->
            read.to()
                .bytes()
                .put(read.hostOffset(), view(read.from()), (int) read.offset(), read.bytes()));
  }

  @Override
  public void copy(Operation.Copy copy) {
    move(
        () ->
            view(copy.to(), copy.toOffset(), copy.bytes())
                .put(view(copy.from(), copy.fromOffset(), copy.bytes())));
  }

  @Override
  public void fill(Operation.Fill fill) {
    move(
        () -> {
          ByteBuffer to = view(fill.to(), fill.offset(), fill.bytes()).put(fill.pattern());
          while (to.hasRemaining()) {
            to.put(to.slice(0, Math.min(to.position(), to.remaining())));
          }
        });
  }

  @Override
  public void writeBox(Operation.WriteBox write) {
    transfer(
        () ->
            copyBox(
                packed(write.from(), write.hostOffset(), write.extent()),
                write.to(),
                write.extent()));
  }

  @Override
  public void readBox(Operation.ReadBox read) {
    transfer(
        () ->
            copyBox(
                read.from(), packed(read.to(), read.hostOffset(), read.extent()), read.extent()));
  }

  @Override
  public void copyBox(Operation.CopyBox copy) {
    move(() -> copyBox(copy.from(), copy.to(), copy.extent()));
  }

  @Override
  public void marker(Operation.Marker marker) {
    move(() -> {});
  }

  @Override
  public void clearImage(Operation.ClearImage clear) {
    throw notOffered(clear);
  }

  @Override
  public void map(Operation.Mapped map) {
    throw notOffered(map);
  }

  @Override
  public void unmap(Operation.Unmapped unmap) {
    throw notOffered(unmap);
  }

  private static IllegalStateException notOffered(Operation operation) {
    return new IllegalStateException("the test device offers no " + operation);
  }

  private static Corner packed(Driver.Pinned host, int offset, Extent extent) {
    return new Corner(
        new HeapBlock(host.bytes()),
        offset,
        0,
        0,
        extent.rowBytes(),
        extent.rowBytes() * extent.rows());
  }

  private static void copyBox(Corner from, Corner to, Extent extent) {
    for (long z = 0; z < extent.slices(); z++) {
      for (long y = 0; y < extent.rows(); y++) {
        row(to, y, z, extent).put(row(from, y, z, extent));
      }
    }
  }

  private static ByteBuffer row(Corner corner, long y, long z, Extent extent) {
    long offset = corner.x() + y * corner.rowPitch() + z * corner.slicePitch();
    return view(corner.block(), offset, extent.rowBytes());
  }
}
