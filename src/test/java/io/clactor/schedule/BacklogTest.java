package io.clactor.schedule;

import static io.clactor.memory.ElementType.INT;
import static io.clactor.testing.Checks.PATIENCE;
import static io.clactor.testing.Checks.afterCollection;
import static io.clactor.testing.Checks.counting;
import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.Device;
import io.clactor.bench.soak.Faults;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.error.ClosedException;
import io.clactor.error.OverloadedException;
import io.clactor.error.SpoiledException;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.HostBuffer;
import io.clactor.testing.DeviceFixture;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is submitted while the actor is inside the driver keeps its order, and stays bounded. */
class BacklogTest extends DeviceFixture {
  @Test
  void refusedCommandsKeepNoArraysAndStillSpoil() {
    Faults faults = new Faults();
    Device device = ownDevice("limits.pending-commands = 1", faults);
    DeviceBuffer<int[]> x = ints(device, 8);
    CompletableFuture<Void> returns = gate();
    CompletableFuture<Event> held = holdActor(device, faults, Command.fill(x, 1), returns);

    int[] kept = new int[4];
    OverloadedException first =
        failure(device.submit(Command.write(x.slice(0, 4), new int[4])), OverloadedException.class);
    failure(device.submit(Command.read(x.slice(4, 4), kept)), OverloadedException.class);
    List<CompletableFuture<Event>> futures = new ArrayList<>();
    List<WeakReference<int[]>> arrays = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      arrays.add(refuseTransfers(device, x.slice(0, 4), futures));
    }
    afterCollection(() -> assertThat(arrays).allMatch(array -> array.get() == null));
    futures.forEach(future -> failure(future, OverloadedException.class));

    returns.complete(null);
    held.join();
    assertThat(failure(device.read(x), SpoiledException.class).getCause()).isSameAs(first);
    assertThat(device.read(x.slice(4, 4)).join()).containsExactly(1, 1, 1, 1);
    failure(device.submit(Command.write(x.slice(4, 4), kept)), SpoiledException.class);
  }

  private static WeakReference<int[]> refuseTransfers(
      Device device, DeviceBuffer<int[]> buffer, List<CompletableFuture<Event>> futures) {
    int[] array = new int[4];
    futures.add(device.submit(Command.write(buffer, array)));
    futures.add(device.submit(Command.read(buffer, array)));
    return new WeakReference<>(array);
  }

  @Test
  void cancelledCommandsPileUpOnlySoFar() {
    Faults faults = new Faults();
    Device device = ownDevice("limits.pending-commands = 8", faults);
    DeviceBuffer<int[]> x = ints(device, 1);
    CompletableFuture<Void> returns = gate();
    CompletableFuture<Event> held = holdActor(device, faults, Command.fill(x, 1), returns);

    int cancelled = 0;
    while (cancelled < 5000 && device.submit(Command.marker()).cancel(false)) {
      cancelled++;
    }
    assertThat(cancelled).isEqualTo(8 + 1024 + 1);
    assertThat(failure(device.submit(Command.marker()), OverloadedException.class))
        .hasMessageContainingAll("cancelled or expired", "clactor.limits.pending-commands");

    returns.complete(null);
    held.join();
    eventually(() -> assertThat(device.read(x)).succeedsWithin(PATIENCE).isEqualTo(new int[] {1}));
  }

  @Test
  void manySmallPutsMendAWholeBuffer() {
    int length = 1500;
    Faults faults = new Faults();
    Device device = ownDevice("", faults);
    HostBuffer<int[]> host = closeLater(device.allocateHost(INT, length).join());
    DeviceBuffer<int[]> x = ints(device, length);
    assertThat(device.submit(Command.copy(x, host).after(gate())).cancel(false)).isTrue();
    failure(device.submit(Command.copy(host, x)), SpoiledException.class);
    CompletableFuture<Void> returns = gate();
    holdActor(device, faults, Command.fill(ints(device, 1), 1), returns);

    List<Integer> order = new ArrayList<>(IntStream.range(0, length).boxed().toList());
    Collections.shuffle(order, new Random(1));
    order.forEach(i -> host.slice(i, 1).put(new int[] {i}));
    device.submit(Command.copy(host, x));
    returns.complete(null);
    assertThat(device.read(x).join()).isEqualTo(counting(0, length));
  }

  @Test
  void aPutMendsACancellationThatTheActorHasYetToHearOf() {
    Faults faults = new Faults();
    Device device = ownDevice("", faults);
    HostBuffer<int[]> host = closeLater(device.allocateHost(INT, 1).join());
    DeviceBuffer<int[]> x = ints(device, 1);
    CompletableFuture<Event> download = device.submit(Command.copy(x, host).after(gate()));
    CompletableFuture<Void> returns = gate();
    holdActor(device, faults, Command.fill(ints(device, 1), 1), returns);

    // More questions than the actor answers before it turns to what was submitted.
    for (int i = 0; i < 5000; i++) {
      device.status(download);
    }
    assertThat(download.cancel(false)).isTrue();
    host.put(new int[] {7});
    device.submit(Command.copy(host, x));
    returns.complete(null);
    assertThat(device.read(x).join()).containsExactly(7);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4})
  void refusalsPutsAndReadsTakeEffectInTheirOrder(int seed) {
    int length = 32;
    Faults faults = new Faults();
    Device device = ownDevice("", faults);
    HostBuffer<int[]> host = closeLater(device.allocateHost(INT, length).join());

    CompletableFuture<Void> returns = gate();
    holdActor(device, faults, Command.fill(ints(device, 1), 1), returns);

    Random random = new Random(seed);
    boolean[] spoiled = new boolean[length];
    List<Runnable> checks = new ArrayList<>();
    DeviceBuffer<int[]> open = ints(device, length);
    for (int step = 0; step < 400; step++) {
      int start = random.nextInt(length);
      int count = 1 + random.nextInt(Math.min(6, length - start));
      HostBuffer<int[]> part = host.slice(start, count);
      switch (random.nextInt(5)) {
        case 0, 1 -> {
          DeviceBuffer<int[]> source = open.slice(0, count);
          Command copy = Command.copy(source, part);
          source.close();
          failure(device.submit(copy), ClosedException.class);
          Arrays.fill(spoiled, start, start + count, true);
        }
        case 2, 3 -> {
          part.put(new int[count]);
          Arrays.fill(spoiled, start, start + count, false);
        }
        default -> {
          CompletableFuture<Event> use = device.submit(Command.copy(part, open.slice(0, count)));
          boolean fails = IntStream.range(start, start + count).anyMatch(i -> spoiled[i]);
          checks.add(fails ? () -> failure(use, SpoiledException.class) : use::join);
        }
      }
    }
    returns.complete(null);
    assertThat(checks).hasSizeGreaterThan(50).allSatisfy(Runnable::run);
  }
}
