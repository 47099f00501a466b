package io.clactor.internal.remote;

import io.clactor.platform.DeviceInfo;
import io.clactor.platform.DeviceType;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A link on a Unix domain socket. Senders write to it themselves. One thread reads it and runs the
 * tasks, and stays awake briefly after each, because waking a thread costs more than a message.
 */
final class SocketLink implements Link {
  private static final int READ_BYTES = 64 << 10;
  private static final int CORES_TO_SPIN = 8;

  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean asleep = new AtomicBoolean();
  private final Deque<ByteBuffer> unsent = new ArrayDeque<>(); // Also the lock for writing.
  private volatile @Nullable SocketChannel socket;
  private volatile @Nullable Selector selector;
  private volatile boolean backlog;
  private volatile boolean closed;
  private volatile long spinNanos;

  /** Spins for this long from now on, unless that would take a core from the device's kernels. */
  void spinFor(Duration spin, DeviceInfo device) {
    boolean spareCores = Runtime.getRuntime().availableProcessors() >= CORES_TO_SPIN;
    spinNanos = spareCores && device.type() != DeviceType.CPU ? spin.toNanos() : 0;
  }

  @Override
  public void send(ByteBuffer frames) {
    synchronized (unsent) {
      if (closed) {
        return;
      }
      unsent.add(frames);
      write();
    }
    if (backlog || spinNanos > 0) {
      wake();
    }
  }

  @Override
  public void execute(Runnable task) {
    tasks.add(task);
    wake();
  }

  @Override
  public void close() {
    closed = true;
    wake();
  }

  /** Serves the link on this thread until it is closed or broken, and closes the socket. */
  void run(SocketChannel connected, Receiver receiver) {
    try (connected;
        Selector waiter = Selector.open()) {
      SelectionKey key = connected.configureBlocking(false).register(waiter, SelectionKey.OP_READ);
      selector = waiter;
      socket = connected;
      serve(connected, key, receiver);
    } catch (IOException | RuntimeException e) {
      receiver.broken(e.toString());
    } finally {
      closed = true;
    }
  }

  private void serve(SocketChannel connected, SelectionKey key, Receiver receiver)
      throws IOException {
    Frames frames = new Frames();
    ByteBuffer input = ByteBuffer.allocateDirect(READ_BYTES);
    long lastActive = System.nanoTime();
    while (!closed || backlog) {
      if (backlog) {
        write();
      }
      int count = connected.read(input.clear());
      if (count < 0) {
        throw new EOFException("the other process closed the socket");
      }
      frames.decode(input.flip(), receiver::received);
      boolean active = count > 0;
      for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
        task.run();
        active = true;
      }
      if (active) {
        lastActive = System.nanoTime();
      }
      if (System.nanoTime() - lastActive < spinNanos) {
        Thread.onSpinWait();
      } else {
        sleep(key);
        lastActive = System.nanoTime();
      }
    }
  }

  private void sleep(SelectionKey key) throws IOException {
    asleep.set(true);
    if (tasks.isEmpty() && (!closed || backlog)) {
      key.interestOps(SelectionKey.OP_READ | (backlog ? SelectionKey.OP_WRITE : 0));
      key.selector().select(ready -> {});
    }
    asleep.set(false);
  }

  private void wake() {
    Selector waiter = selector;
    if (waiter != null && asleep.get() && asleep.compareAndSet(true, false)) {
      waiter.wakeup();
    }
  }

  private void write() {
    synchronized (unsent) {
      SocketChannel connected = socket;
      try {
        while (connected != null && !unsent.isEmpty()) {
          ByteBuffer frames = unsent.element();
          connected.write(frames);
          if (frames.hasRemaining()) {
            break;
          }
          unsent.remove();
        }
      } catch (IOException e) {
        unsent.clear(); // The other end is gone, which the reading thread finds and reports.
      }
      backlog = !unsent.isEmpty();
    }
  }
}
