package io.clactor.examples.search;

import static io.clactor.testing.Checks.eventually;
import static io.clactor.testing.WriterCheck.assertWrittenOnItsEventLoop;
import static org.assertj.core.api.Assertions.assertThat;

import io.clactor.testing.WriterCheck;
import io.clactor.testkit.DeviceTestKit;
import io.clactor.testkit.Leaks;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;

/**
 * The endpoints, on a test device that can be stalled and lost. HttpOverloadTest checks answers.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Timeout(120)
class SearchApplicationTest {
  private static final int ROW_BYTES = SearchIndex.DIM * Float.BYTES;
  private static final String QUERY = Arrays.toString(new float[SearchIndex.DIM]);

  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final AtomicInteger scored = new AtomicInteger();
  private DeviceTestKit kit;
  private ConfigurableApplicationContext service;
  private Path matrix;
  private int port;

  @BeforeAll
  void start(@TempDir Path directory) throws IOException {
    DeviceTestKit.Builder kernels =
        DeviceTestKit.builder()
            .withKernel("matmul", call -> scored.addAndGet((int) call.longValue("m")))
            .withKernel("top_k", call -> {})
            .withKernel("expression", call -> {});
    matrix = Files.write(directory.resolve("matrix"), new byte[20 * ROW_BYTES]);
    service =
        SearchApplication.builder()
            .sources(WriterCheck.class)
            .initializers(
                (GenericApplicationContext context) ->
                    context.registerBean(DeviceTestKit.Builder.class, () -> kernels))
            .run(
                "--server.port=0",
                "--clactor.spring.test-kit=true",
                "--search.matrix=" + matrix,
                "--search.batching=false",
                "--search.max-waiting=2");
    kit = service.getBean(DeviceTestKit.class);
    port = service.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
  }

  @AfterAll
  void stop() {
    kit.resumeLaunches();
    service.close();
  }

  private CompletableFuture<HttpResponse<String>> send(String path, String body) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path));
    if (body != null) {
      request
          .header("Content-Type", "application/json")
          .POST(HttpRequest.BodyPublishers.ofString(body));
    }
    return client.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
  }

  private void assertResponse(String path, String body, int status, String text) {
    HttpResponse<String> response = send(path, body).join();
    assertThat(response.body()).contains(text);
    assertThat(response.statusCode()).isEqualTo(status);
  }

  @Test
  void bindsToLoopbackAndExportsMeters() {
    assertThat(service.getEnvironment().getProperty("server.address")).isEqualTo("127.0.0.1");
    assertResponse("/actuator/health", null, 200, "UP");
    assertResponse("/search", QUERY, 200, "score");
    eventually(
        () ->
            assertThat(send("/actuator/prometheus", null).join().body())
                .contains("clactor_commands_pending{", "clactor_memory_open_bytes{")
                .containsPattern(
                    "clactor_command_device_time_seconds_count\\{.*kernel=\"matmul\""));
  }

  @Test
  void anAnswerIsWrittenOnItsConnectionsEventLoop() {
    Leaks.assertNone(kit.device(), 1, Duration.ofSeconds(30));
    kit.holdLaunches();
    CompletableFuture<HttpResponse<String>> search = send("/search", QUERY);
    eventually(() -> assertThat(kit.device().stats().pendingCommands()).isPositive());
    kit.resumeLaunches();
    assertWrittenOnItsEventLoop(search.join());
  }

  @Test
  void aReloadsOutcomeIsWrittenOnItsConnectionsEventLoop() throws IOException {
    for (int bytes : List.of(1, 20 * ROW_BYTES)) {
      Files.deleteIfExists(matrix);
      Files.write(matrix, new byte[bytes]);
      HttpResponse<String> response = send("/reload", "").join();
      assertThat(response.statusCode()).isEqualTo(bytes == 1 ? 400 : 200);
      assertWrittenOnItsEventLoop(response);
    }
  }

  @Test
  void aMalformedQueryGets400() {
    assertResponse("/search", "[1, 2]", 400, "128");
    assertResponse("/search", QUERY.replaceFirst("0.0", "1e99"), 400, "Infinity at index 0");
    assertResponse("/search", "{", 400, "Bad Request");
  }

  @Test
  void aBadFileLeavesTheOldMatrixInPlace() throws IOException {
    Files.delete(matrix);
    assertResponse("/reload", "", 400, "no such file");
    Files.write(matrix, new byte[30 * ROW_BYTES + 1]);
    assertResponse("/reload", "", 400, "whole rows");
    assertResponse("/search", QUERY, 200, "score");
    Files.write(matrix, new byte[30 * ROW_BYTES]);
    assertResponse("/reload", "", 200, "{\"rows\":30}");
    eventually(() -> assertThat(kit.device().stats().openBytes()).isEqualTo(30 * ROW_BYTES));
  }

  @Test
  void overloadGets503AndAClientThatLeavesCostsNoDeviceTime() throws IOException {
    SearchIndex index = service.getBean(SearchIndex.class);
    int before = scored.get();
    kit.holdLaunches();
    List<CompletableFuture<HttpResponse<String>>> accepted = new ArrayList<>();
    for (int i = 1; i <= 16; i++) {
      long pending = kit.device().stats().pendingCommands();
      accepted.add(send("/search", QUERY));
      eventually(() -> assertThat(kit.device().stats().pendingCommands()).isGreaterThan(pending));
    }
    accepted.add(send("/search", QUERY));
    try (Socket leaving = new Socket(InetAddress.getLoopbackAddress(), port)) {
      String head =
          "POST /search HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: "
              + QUERY.length();
      leaving
          .getOutputStream()
          .write((head + "\r\n\r\n" + QUERY).getBytes(StandardCharsets.US_ASCII));
      eventually(() -> assertThat(index.waiting()).isEqualTo(2));
      assertResponse("/search", QUERY, 503, "send less");
    }
    eventually(() -> assertThat(index.waiting()).isEqualTo(1));
    kit.resumeLaunches();
    assertThat(accepted).allMatch(response -> response.join().statusCode() == 200);
    Leaks.assertNone(kit.device(), 1, Duration.ofSeconds(30));
    assertThat(scored).hasValue(before + 17);
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void aLostDeviceIsUnhealthy() {
    kit.loseDevice();
    eventually(() -> assertResponse("/actuator/health", null, 503, "DOWN"));
    assertResponse("/search", QUERY, 503, "lost");
  }
}
