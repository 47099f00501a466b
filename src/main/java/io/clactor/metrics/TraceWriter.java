package io.clactor.metrics;

import com.google.gson.stream.JsonWriter;
import io.clactor.metrics.DeviceHistory.Entry;
import io.clactor.metrics.DeviceHistory.Moment;
import io.clactor.metrics.DeviceHistory.Work;
import io.clactor.metrics.TraceLayout.Row;
import io.clactor.metrics.TraceLayout.Slice;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Writes one device's history as the trace events of one process. For one thread. */
final class TraceWriter {
  /** Viewers read times as doubles, whose rounding must not make two neighbours overlap. */
  private static final long GAP_NANOS = 2;

  /** Viewers take thread ids to be unique across processes. */
  private static final int THREADS_PER_PROCESS = 10_000_000;

  private final JsonWriter json;
  private final int process;
  private final long origin;
  private long thread;

  TraceWriter(JsonWriter json, int process, long origin) {
    this.json = json;
    this.process = process;
    this.origin = origin;
    this.thread = (long) process * THREADS_PER_PROCESS;
  }

  void write(String deviceName, List<Entry> entries) throws IOException {
    metadata("process_name", deviceName);
    metadata("thread_name", "failures and states");
    List<Work> works = new ArrayList<>();
    for (Entry entry : entries) {
      if (entry instanceof Work work) {
        works.add(work);
      } else if (entry instanceof Moment moment) {
        moment(moment);
      }
    }
    for (Row row : TraceLayout.rows(works)) {
      thread++;
      String lane = row.lane() < 0 ? "host" : "lane " + row.lane();
      metadata("thread_name", row.index() == 0 ? lane : lane + " (" + (row.index() + 1) + ")");
      for (Slice slice : row.slices()) {
        slice(slice);
      }
    }
  }

  private void metadata(String key, String name) throws IOException {
    begin("M", key);
    json.name("args").beginObject().name("name").value(name).endObject().endObject();
  }

  private void moment(Moment moment) throws IOException {
    begin("i", moment.name());
    json.name("cat").value(moment.category()).name("s").value("t");
    json.name("ts").value(micros(moment.nanos() - origin));
    json.name("args").beginObject().name("detail").value(moment.detail()).endObject().endObject();
  }

  private void slice(Slice slice) throws IOException {
    Work work = slice.work();
    // Viewers drop negative times, which a command has if it started before the recording.
    long start = Math.max(slice.start(), origin);
    begin("X", work.name());
    json.name("cat").value(work.type().name().toLowerCase(Locale.ROOT));
    json.name("ts").value(micros(start - origin));
    json.name("dur").value(micros(Math.max(0, slice.end() - start - GAP_NANOS)));
    json.name("args").beginObject();
    if (work.kernel() != null) {
      json.name("kernel").value(work.kernel());
    }
    json.name("bytes").value(work.bytes());
    json.name("scheduler_wait_us").value(micros(work.waitNanos()));
    json.name("times").value(work.profile() == null ? "scheduler" : "driver");
    json.endObject().endObject();
  }

  private void begin(String phase, String name) throws IOException {
    json.beginObject().name("ph").value(phase).name("name").value(name);
    json.name("pid").value(process).name("tid").value(thread);
  }

  private static BigDecimal micros(long nanos) {
    return BigDecimal.valueOf(nanos, 3);
  }
}
