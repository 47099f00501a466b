package io.clactor.bench.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(180)
class HttpOverloadTest {
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theExampleGivesOnlyRightAnswersAnd503s(boolean batching, @TempDir Path directory)
      throws Exception {
    Report report =
        HttpOverload.run(new Corpus(directory, 8_003), batching, 16, Duration.ofSeconds(2));
    assertThat(report.faults()).as(report.describe()).isEmpty();
    assertThat(report.describe()).contains("requests/s", "p99");
  }
}
