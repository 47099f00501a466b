package io.clactor.bench;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The results of a run, and what it ran on. */
record Report(
    String device, String platform, int cores, String java, String scale, List<Row> rows) {
  private static final Gson GSON =
      new GsonBuilder().setPrettyPrinting().disableHtmlEscaping().create();

  static Report read(Path file) throws IOException {
    Report report;
    try {
      report = GSON.fromJson(Files.readString(file), Report.class);
    } catch (JsonParseException e) {
      throw new IOException(file + " is not the output of bench --json: " + e.getMessage(), e);
    }
    if (report == null || report.rows == null || !report.rows.stream().allMatch(Report::isWhole)) {
      throw new IOException(
          file + " is not the output of bench --json: it has no rows with targets");
    }
    return report;
  }

  private static boolean isWhole(@Nullable Row row) {
    return row != null
        && row.verdict() != null
        && row.target() != null
        && row.target().description() != null
        && row.target().unit() != null;
  }

  String toJson() {
    return GSON.toJson(this);
  }

  String heading() {
    return "%s (%s), %d cores, Java %s, %s run".formatted(device, platform, cores, java, scale);
  }
}
