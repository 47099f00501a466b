package io.clactor.internal.driver;

import io.clactor.internal.driver.Driver.Block;
import io.clactor.internal.driver.Driver.Entry;
import io.clactor.internal.driver.Driver.Pinned;
import io.clactor.kernel.NDRange;
import io.clactor.memory.Sampler;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One native enqueue. It is checked already: in range, never empty, and with no overlap in a copy.
 */
@SuppressWarnings(
    "ArrayRecordComponent") // Operations are never compared, and nothing changes their arrays.
public sealed interface Operation {
  /**
   * Does something for each kind of operation. Every driver has one, so none can miss a new kind.
   *
   * @param <X> what it may throw
   */
  interface Visitor<X extends Throwable> {
    void write(Write write) throws X;

    void read(Read read) throws X;

    void copy(Copy copy) throws X;

    void fill(Fill fill) throws X;

    void launch(Launch launch) throws X;

    void marker(Marker marker) throws X;

    void writeBox(WriteBox write) throws X;

    void readBox(ReadBox read) throws X;

    void copyBox(CopyBox copy) throws X;

    void clearImage(ClearImage clear) throws X;

    void map(Mapped map) throws X;

    void unmap(Unmapped unmap) throws X;
  }

  <X extends Throwable> void accept(Visitor<X> visitor) throws X;

  record Write(Block to, long offset, Pinned from, int hostOffset, int bytes) implements Operation {
    @Override
    public <X extends Throwable> void accept(Visitor<X> visitor) throws X {
      visitor.write(this);
    }
  }

  record Read(Block from, long offset, Pinned to, int hostOffset, int bytes) implements Operation {
    @Override
    public <X extends Throwable> void accept(Visitor<X> visitor) throws X {
      visitor.read(this);
    }
  }

  record Copy(Block from, long fromOffset, Block to, long toOffset, long bytes)
      implements Operation {
    @Override
    public <X extends Throwable> void accept(Visitor<X> visitor) throws X {
      visitor.copy(this);
    }
  }

  /** Repeats a pattern of 1, 2, 4 ... 128 bytes, whose length divides the offset and the size. */
  record Fill(Block to, long offset, long bytes, byte[] pattern) implements Operation {
    @Override
    public <X extends Throwable> void accept(Visitor<X> visitor) throws X {
      visitor.fill(this);
    }
  }

  /**
   * Runs a kernel.
   *
   * @param args for each parameter a {@code byte[]} with its value, a {@link Block}, a {@link Long}
   *     with the size of local memory, a {@link Sampler}, or null for a null buffer
   * @param written for each parameter, whether the kernel may write its block
   * @param instance which native copy of the kernel to use, if the driver has such; each keeps its
   *     own arguments, so the steps of a graph need not set theirs again
   */
  record Launch(
      Entry kernel, NDRange range, @Nullable Object[] args, boolean[] written, int instance)
      implements Operation {
    public Launch(Entry kernel, NDRange range, @Nullable Object[] args, boolean[] written) {
      this(kernel, range, args, written, 0);
    }

    @Override
    public <X extends Throwable> void accept(Visitor<X> visitor) throws X {
      visitor.launch(this);
    }
  }

  /** Does nothing, for the sake of its event. */
  record Marker() implements Operation {
    @Override
    public <X extends Throwable> void accept(Visitor<X> visitor) throws X {
      visitor.marker(this);
    }
  }

  /**
   * The corner of a box. {@code x} counts bytes, in an image too. In a buffer {@code y} and {@code
   * z} are 0, {@code x} is the whole offset, and the slice pitch is a multiple of the row pitch. In
   * an image the pitches mean nothing.
   */
  record Corner(Block block, long x, long y, long z, long rowPitch, long slicePitch) {}

  /** The size of a box. */
  record Extent(long rowBytes, long rows, long slices) {}

  /** Fills a box of a buffer or image from host bytes that have no gaps. */
  record WriteBox(Corner to, Extent extent, Pinned from, int hostOffset) implements Operation {
    @Override
    public <X extends Throwable> void accept(Visitor<X> visitor) throws X {
      visitor.writeBox(this);
    }
  }

  /** Reads a box of a buffer or image into host bytes that have no gaps. */
  record ReadBox(Corner from, Extent extent, Pinned to, int hostOffset) implements Operation {
    @Override
    public <X extends Throwable> void accept(Visitor<X> visitor) throws X {
      visitor.readBox(this);
    }
  }

  /**
   * Copies a box between two different blocks. If just one is an image, the other side has no gaps.
   */
  record CopyBox(Corner from, Corner to, Extent extent) implements Operation {
    @Override
    public <X extends Throwable> void accept(Visitor<X> visitor) throws X {
      visitor.copyBox(this);
    }
  }

  /** Sets a whole image to zero bytes. */
  record ClearImage(Block image) implements Operation {
    @Override
    public <X extends Throwable> void accept(Visitor<X> visitor) throws X {
      visitor.clearImage(this);
    }
  }

  /**
   * Maps the first bytes of a buffer, to read or to overwrite. The driver puts the view in {@code
   * result} as it enqueues.
   */
  record Mapped(Block block, int bytes, boolean write, AtomicReference<ByteBuffer> result)
      implements Operation {
    @Override
    public <X extends Throwable> void accept(Visitor<X> visitor) throws X {
      visitor.map(this);
    }
  }

  record Unmapped(Block block, ByteBuffer view) implements Operation {
    @Override
    public <X extends Throwable> void accept(Visitor<X> visitor) throws X {
      visitor.unmap(this);
    }
  }
}
