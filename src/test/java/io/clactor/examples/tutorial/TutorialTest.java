package io.clactor.examples.tutorial;

import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.WriterCheck.assertWrittenOnItsEventLoop;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.testing.WriterCheck;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Isolated;
import reactor.core.publisher.Hooks;

/** Runs the steps of docs/tutorial.md on the real device, and finds their output on that page. */
@Isolated
@Timeout(120)
class TutorialTest {
  private static final String PALETTE =
      "src/examples/resources/io/clactor/examples/tutorial/palette.npy";
  private static final String TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";

  private final PrintStream standardOutput = System.out;
  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private String page;
  private String address;

  @BeforeEach
  void capture() throws IOException {
    page = Files.readString(Path.of("docs/tutorial.md"));
    System.setOut(new PrintStream(printed, true, UTF_8));
  }

  @AfterEach
  void restore() {
    System.setOut(standardOutput);
  }

  private void assertShown(String output, String expected) {
    assertThat(output.lines()).contains(expected);
    assertThat(page.lines()).contains(expected);
  }

  @Test
  void theGraphFindsBlueAndRed() {
    Colours.main(new String[0]);
    assertShown(printed.toString(UTF_8), "[2, 0]");
  }

  @Test
  void theModelSplitsTheGreysBetweenBlackAndWhite() {
    ColourModel.main(new String[] {PALETTE});
    assertShown(printed.toString(UTF_8), "[0, 0, 0, 128, 128]");
  }

  @Test
  void theServiceAnswersRefusesAndTraces() throws Exception {
    try (var service =
        TracedColourService.builder()
            .sources(WriterCheck.class)
            .run("--server.port=0", "--palette=" + PALETTE)) {
      address = "http://127.0.0.1:" + service.getEnvironment().getProperty("local.server.port");
      printed.reset();

      HttpResponse<String> answer = post("[250, 20, 10, 240, 240, 230]");
      assertShown(answer.body(), "[0,4]");
      assertWrittenOnItsEventLoop(answer);
      eventually(
          () ->
              assertThat(printed.toString(UTF_8))
                  .contains("trace 4bf92f  http post /nearest", "trace 4bf92f  clactor.model.call")
                  .containsPattern("clactor.batch .*clactor.batch.size=1.*links=4bf92f"));
      HttpResponse<String> malformed = post("[250, 20]");
      assertThat(malformed.statusCode()).isEqualTo(400);
      assertThat(page.lines()).contains(malformed.body());
      assertShown(get("/actuator/health"), "{\"status\":\"UP\"}");
      assertShown(
          get("/actuator/prometheus"), "clactor_model_batch_size_rows_sum{model=\"colours\"} 2.0");
    } finally {
      Hooks.disableAutomaticContextPropagation();
    }
  }

  private HttpResponse<String> post(String body) throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(address + "/nearest"))
            .header("Content-Type", "application/json")
            .header("traceparent", "00-" + TRACE + "-00f067aa0ba902b7-01")
            .POST(HttpRequest.BodyPublishers.ofString(body))
            .build();
    return client.send(request, HttpResponse.BodyHandlers.ofString());
  }

  private String get(String path) throws Exception {
    HttpRequest request = HttpRequest.newBuilder(URI.create(address + path)).build();
    return client.send(request, HttpResponse.BodyHandlers.ofString()).body();
  }
}
