package io.clactor.metrics;

import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.Checks.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.clactor.Device;
import io.clactor.DeviceListener;
import io.clactor.DeviceState;
import io.clactor.command.Command;
import io.clactor.command.CommandType;
import io.clactor.command.Event;
import io.clactor.error.DeadlineException;
import io.clactor.memory.DeviceBuffer;
import io.clactor.metrics.DeviceHistory.Work;
import io.clactor.testing.DeviceFixture;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TimelineTest extends DeviceFixture {
  private static List<JsonObject> events(String trace, String phase) {
    return JsonParser.parseString(trace)
        .getAsJsonObject()
        .getAsJsonArray("traceEvents")
        .asList()
        .stream()
        .map(JsonElement::getAsJsonObject)
        .filter(event -> event.get("ph").getAsString().equals(phase))
        .toList();
  }

  private static String text(Timeline timeline) throws IOException {
    StringWriter out = new StringWriter();
    timeline.writeTo(out);
    return out.toString();
  }

  private static List<String> names(List<JsonObject> events) {
    return events.stream().map(event -> event.get("name").getAsString()).toList();
  }

  private static double start(JsonObject slice) {
    return slice.get("ts").getAsDouble();
  }

  private static double end(JsonObject slice) {
    return start(slice) + slice.get("dur").getAsDouble();
  }

  @ParameterizedTest
  @ValueSource(strings = {"on", "off"})
  void hasEveryCommandAndNoOverlapWithinARow(String profiling) throws IOException {
    Device device = ownDevice("queue.profiling = " + profiling);
    kernels();
    long before = System.nanoTime();
    Timeline timeline = closeLater(Timeline.start(device));
    List<CompletableFuture<int[]>> reads = new ArrayList<>();
    for (int chain = 0; chain < 6; chain++) {
      DeviceBuffer<int[]> x = ints(device, 50_000);
      device.submit(Command.write(x, new int[50_000]));
      for (int i = 0; i < 20; i++) {
        device.submit(kernels().affine(x, 3, 1));
      }
      reads.add(device.read(x));
    }
    reads.forEach(CompletableFuture::join);
    device.submit(Command.marker()).join();
    String trace = text(timeline);
    double elapsedMicros = (double) (System.nanoTime() - before) / 1e3;

    List<JsonObject> slices = events(trace, "X");
    assertThat(names(slices)).filteredOn("affine"::equals).hasSize(120);
    assertThat(names(slices)).filteredOn("read_buffer"::equals).hasSize(6);
    assertThat(slices).allSatisfy(slice -> assertThat(start(slice)).isBetween(0.0, elapsedMicros));
    Map<Long, String> rows = new HashMap<>();
    for (JsonObject name : events(trace, "M")) {
      rows.put(name.get("tid").getAsLong(), name.getAsJsonObject("args").get("name").getAsString());
    }
    assertThat(rows.values()).anyMatch(name -> name.startsWith("lane "));
    slices.stream()
        .sorted(
            Comparator.comparingDouble(TimelineTest::start).thenComparingDouble(TimelineTest::end))
        .collect(Collectors.groupingBy(slice -> slice.get("tid").getAsLong()))
        .forEach(
            (thread, row) -> {
              assertThat(rows).containsKey(thread);
              for (int i = 1; i < row.size(); i++) {
                assertThat(start(row.get(i))).isGreaterThanOrEqualTo(end(row.get(i - 1)));
              }
            });
  }

  private static Work work(int lane, long dispatched, long completed, long deviceNanos) {
    return new Work(
        "k", CommandType.NDRANGE_KERNEL, "k", 0, lane, dispatched, completed, 0, deviceNanos, null);
  }

  private static List<String> layout(Work... works) {
    return TraceLayout.rows(List.of(works)).stream()
        .map(
            row ->
                row.lane()
                    + ":"
                    + row.slices().stream().map(s -> s.start() + "-" + s.end()).toList())
        .toList();
  }

  @Test
  void lanesOverlapAndARunConfirmedAtOnceIsLaidEndToEnd() {
    assertThat(layout(work(0, 0, 100, 30), work(0, 5, 100, 30), work(1, 10, 90, 70)))
        .containsExactly("0:[40-70, 70-100]", "1:[20-90]");
  }

  @Test
  void whatOverlapsOnOneLaneGetsASecondRow() {
    assertThat(
            layout(
                work(0, 0, 100, 100), work(0, 20, 50, 30), work(-1, 0, 10, 0), work(-1, 5, 20, 0)))
        .containsExactly("-1:[0-10]", "-1:[5-20]", "0:[0-100]", "0:[20-50]");
  }

  @Test
  void usersNamesStayText(@TempDir Path directory) throws IOException {
    String hostile = "\"}],</script><img src=x>\\ \n\u2028 é \uD83D\uDE00";
    Timeline timeline = closeLater(Timeline.start(device()));
    submit(Command.fill(ints(4), 1).withLabel(hostile)).join();
    submit(Command.fill(ints(4), 1).withLabel("x".repeat(100_000))).join();
    submit(Command.fill(ints(4), 1).withLabel("half " + (char) 0xD83D)).join();
    Path file = directory.resolve("trace.json");
    timeline.writeTo(file);
    assertThat(Files.readString(file)).doesNotContain("<");
    assertThat(names(events(Files.readString(file), "X")))
        .containsExactlyInAnyOrder(hostile, "x".repeat(256) + "...", "half ?");
  }

  @Test
  void aLateReportOfAnEarlierCommandDoesNotStandInForANewOne() throws Exception {
    Device device = ownDevice("threads.completion = 2");
    Semaphore turns = new Semaphore(0);
    closeLater(() -> turns.release(3));
    device.addListener(
        new DeviceListener() {
          @Override
          public void commandCompleted(Event event) {
            turns.acquireUninterruptibly();
          }
        });
    device.submit(Command.marker()).join();
    device.submit(Command.marker()).join();
    Timeline timeline = closeLater(Timeline.start(device));
    device.submit(Command.marker().withLabel("new")).join();
    turns.release(2);
    eventually(
        () -> {
          assertThat(turns.availablePermits()).isZero();
          assertThat(turns.hasQueuedThreads()).isTrue();
        });

    FutureTask<String> trace = new FutureTask<>(() -> text(timeline));
    Thread writer = new Thread(trace);
    writer.start();
    eventually(
        () ->
            assertThat(writer.getState())
                .isIn(Thread.State.TIMED_WAITING, Thread.State.TERMINATED));
    turns.release();

    assertThat(names(events(trace.get(), "X"))).contains("new");
  }

  @Test
  void showsFailures() {
    Timeline timeline = closeLater(Timeline.start(device()));
    failure(
        submit(Command.marker().withLabel("late").after(gate(), Duration.ofMillis(1))),
        DeadlineException.class);
    eventually(() -> assertThat(names(events(text(timeline), "i"))).contains("late"));
  }

  @Test
  void keepsOnlyTheLatestAndNothingAfterClosing() throws IOException {
    DeviceBuffer<int[]> x = ints(4);
    eventually(() -> assertThat(device().state()).isEqualTo(DeviceState.READY));
    Timeline timeline = Timeline.start(List.of(device()), 5);
    for (int i = 0; i < 20; i++) {
      submit(Command.fill(x, i).withLabel("fill " + i)).join();
      assertThat(names(events(text(timeline), "X"))).contains("fill " + i);
    }
    timeline.close();
    submit(Command.fill(x, 0).withLabel("after")).join();
    assertThat(names(events(text(timeline), "X")))
        .containsExactlyInAnyOrder("fill 15", "fill 16", "fill 17", "fill 18", "fill 19");
    assertThat(timeline.dropped()).isGreaterThanOrEqualTo(15);
    assertThatIllegalArgumentException().isThrownBy(() -> Timeline.start(List.of(device()), 0));
  }
}
