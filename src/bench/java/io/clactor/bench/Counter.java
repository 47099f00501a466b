package io.clactor.bench;

import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;

/** The tiny kernel through Clactor: each launch adds a random step to a total on the device. */
final class Counter implements AutoCloseable {
  private final Subject subject;
  private final DeviceBuffer<int[]> total;
  private int expected;

  Counter(Subject subject) {
    this.subject = subject;
    this.total = subject.device().allocate(ElementType.INT, 1);
  }

  /** A launch that must then be submitted. One thread at a time may call it. */
  Command next() {
    int step = ThreadLocalRandom.current().nextInt();
    expected += step;
    return Command.launch(subject.count(), Subject.ONE, total, step);
  }

  CompletableFuture<Event> launch() {
    return subject.device().submit(next());
  }

  /** Submits this many launches, a future each, and waits for the last. */
  void pipeline(int launches) {
    for (int i = 1; i < launches; i++) {
      launch();
    }
    launch().join();
  }

  CompletableFuture<Void> verifyAsync() {
    return subject
        .device()
        .read(total)
        .thenAccept(read -> Rig.check(read[0] == expected, "Clactor gave a wrong total"));
  }

  void verify() {
    verifyAsync().join();
  }

  static void verifyAll(List<Counter> counters) {
    counters.stream().map(Counter::verifyAsync).toList().forEach(CompletableFuture::join);
  }

  @Override
  public void close() {
    total.close();
  }
}
