package io.clactor.schedule;

import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.DeviceListener;
import io.clactor.ScopeOptions;
import io.clactor.bench.soak.Faults;
import io.clactor.command.Command;
import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.error.ClactorException;
import io.clactor.error.DeadlineException;
import io.clactor.memory.DeviceBuffer;
import io.clactor.testing.Checks;
import io.clactor.testing.DeviceFixture;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Listeners, and the user's own completion executor. */
class ListenerTest extends DeviceFixture {
  private static final String THREAD = "the-users-own";

  private final Faults faults = new Faults();
  private final ExecutorService executor =
      Executors.newSingleThreadExecutor(task -> new Thread(task, THREAD));

  private static final class Recorder implements DeviceListener {
    final List<String> heard = new CopyOnWriteArrayList<>();
    final Set<String> threads = ConcurrentHashMap.newKeySet();

    private void hear(String what) {
      threads.add(Thread.currentThread().getName());
      heard.add(what);
    }

    @Override
    public void commandCompleted(Event event) {
      hear(event.name());
    }

    @Override
    public void commandFailed(CommandType type, String name, ClactorException failure) {
      hear(type + " " + name + " " + failure.getClass().getSimpleName());
    }

    @Override
    public void driverMessage(String message) {
      hear(message);
    }
  }

  @Override
  protected Opened open(Config overrides) {
    Clactor clactor = faults.bootstrap().config(overrides).completionExecutor(executor).start();
    return new Opened(
        clactor.device(),
        () -> {
          clactor.close();
          assertThat(executor.isShutdown()).as("closing shut down the user's executor").isFalse();
          executor.shutdown();
        });
  }

  @Override
  protected String classSettings() {
    return "tenants.none.pending-commands = 1";
  }

  private <T extends DeviceListener> T listen(T listener) {
    device().addListener(listener);
    closeLater(() -> device().removeListener(listener));
    return listener;
  }

  @Test
  void aListenerHearsEachOutcomeOnceOnTheCompletionExecutor() {
    DeviceBuffer<int[]> x = ints(1);
    read(x);
    executorIsIdle();
    Recorder recorder = listen(new Recorder());
    submit(Command.fill(x, 1).withLabel("good")).join();
    CompletableFuture<Event> held =
        submit(Command.fill(x, 2).withLabel("held").withTenant("none").after(gate()));
    submit(Command.marker().withTenant("none"));
    held.cancel(false);
    device().read(x);
    faults.events().message("a word from the driver");

    eventually(
        () ->
            assertThat(recorder.heard)
                .containsExactlyInAnyOrder(
                    "good",
                    "MARKER marker OverloadedException",
                    "FILL_BUFFER held CancelledException",
                    "READ_BUFFER read_buffer SpoiledException",
                    "a word from the driver"));
    assertThat(recorder.threads).containsExactly(THREAD);
  }

  private void executorIsIdle() {
    submit(Command.marker()).thenRun(() -> {}).join();
    CompletableFuture.runAsync(() -> {}, executor).join();
  }

  @Test
  void aListenerThatThrowsSilencesNoOtherAndARemovedOneHearsNothing() {
    listen(
        new DeviceListener() {
          @Override
          public void commandCompleted(Event event) {
            throw new IllegalStateException("the listener fails, as the test wants");
          }
        });
    Recorder removed = listen(new Recorder());
    Recorder kept = listen(new Recorder());
    device().removeListener(removed);
    assertThat(submit(Command.marker().withLabel("mine")).thenApply(Event::name).join())
        .isEqualTo("mine");
    eventually(() -> assertThat(kept.heard).contains("mine"));
    assertThat(removed.heard).doesNotContain("mine");
  }

  @Test
  void aCheckedExceptionFromAListenerLosesNoLaterCall() {
    listen(
        new DeviceListener() {
          @Override
          public void commandCompleted(Event event) {
            driverMessage(event.name());
          }

          @Override
          public void driverMessage(String message) {
            throw Checks.undeclared(new IOException("as the test wants"));
          }
        });
    Recorder recorder = listen(new Recorder());
    for (String word : List.of("first", "second")) {
      submit(Command.marker().withLabel(word + " command")).join();
      faults.events().message(word + " message");
    }
    eventually(
        () ->
            assertThat(recorder.heard)
                .contains("first command", "first message", "second command", "second message"));
  }

  @Test
  void aListenerThatIsAddedAgainHearsNothingFromBefore() {
    CompletableFuture<Void> busy = gate();
    executorIsIdle();
    executor.execute(busy::join);
    Recorder again = listen(new Recorder());
    faults.events().message("old");
    device().removeListener(again);
    listen(again);
    faults.events().message("new");
    busy.complete(null);
    eventually(() -> assertThat(again.heard).contains("new"));
    assertThat(again.heard).doesNotContain("old");
  }

  @Test
  void aProxyThatCannotAnswerEqualsSilencesNoOtherListener() {
    Recorder recorder = new Recorder();
    listen(
        (DeviceListener)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {DeviceListener.class},
                (proxy, method, args) -> null));
    listen(recorder);
    faults.events().message("still here");
    eventually(() -> assertThat(recorder.heard).contains("still here"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anExecutorThatCannotStartThreadsRunsNothingTwiceAndLosesNothing(boolean queuesFirst) {
    Executor failing =
        task -> {
          if (queuesFirst) {
            executor.execute(task);
          }
          throw new OutOfMemoryError("unable to create native thread, as the test wants");
        };
    Clactor clactor = closeLater(Clactor.builder().completionExecutor(failing).start());
    Device device = clactor.device();
    Recorder recorder = new Recorder();
    device.addListener(recorder);
    AtomicInteger calls = new AtomicInteger();
    CompletableFuture<String> name =
        device.request(
            ScopeOptions.defaults(),
            scope -> {
              calls.incrementAndGet();
              return scope.submit(Command.marker().withLabel("mine")).thenApply(Event::name);
            });
    assertThat(name).succeedsWithin(Checks.PATIENCE).isEqualTo("mine");
    assertThat(clactor.closeAsync()).succeedsWithin(Checks.PATIENCE);
    executorIsIdle();
    assertThat(calls).hasValue(1);
    eventually(() -> assertThat(recorder.heard).containsExactly("mine"));
  }

  @Test
  void continuationsRunOnTheUsersExecutor() {
    CompletableFuture<Void> gate = gate();
    DeviceBuffer<int[]> x = ints(1);
    Set<String> threads = ConcurrentHashMap.newKeySet();
    CountDownLatch done = new CountDownLatch(4);
    Stream.<CompletableFuture<?>>of(
            submit(Command.fill(x, 1).after(gate)),
            device().read(x),
            device().submitAll(List.of(Command.fill(x, 2))),
            device().request(ScopeOptions.defaults(), scope -> scope.read(x)))
        .forEach(
            future ->
                future.thenRun(
                    () -> {
                      threads.add(Thread.currentThread().getName());
                      done.countDown();
                    }));
    gate.complete(null);
    eventually(() -> assertThat(done.getCount()).isZero());
    assertThat(threads).containsExactly(THREAD);
  }

  @Test
  void aBusyExecutorStallsNeitherTheDeviceNorAThreadInJoin() {
    CompletableFuture<Void> busy = gate();
    DeviceBuffer<int[]> x = ints(1);
    kernels();
    executor.execute(busy::join);
    CompletableFuture<Event> first = submit(kernels().spin(x, 1_000_000));
    submit(Command.fill(x, 2).after(first));
    assertThat(device().read(x)).succeedsWithin(Duration.ofSeconds(10)).isEqualTo(new int[] {2});
  }

  @Test
  void anExecutorThatRejectsTasksLosesNoOutcome() {
    ExecutorService stopped = Executors.newSingleThreadExecutor();
    stopped.shutdown();
    Device device =
        adopt(Opened.of(Clactor.builder().completionExecutor(stopped).start())).device();
    DeviceBuffer<int[]> x = ints(device, 1);
    CompletableFuture<Void> gate = gate();
    CompletableFuture<Long> bytes =
        device.submit(Command.fill(x, 1).after(gate)).thenApply(Event::bytes);
    CompletableFuture<Long> late =
        device
            .submit(Command.fill(x, 1).after(gate(), Duration.ofMillis(20)))
            .thenApply(Event::bytes);
    gate.complete(null);
    assertThat(bytes).succeedsWithin(Checks.PATIENCE).isEqualTo(4L);
    failure(late, DeadlineException.class);
  }
}
