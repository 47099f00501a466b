package io.clactor.spring;

import static io.clactor.testing.Checks.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.DeviceState;
import io.clactor.Scope;
import io.clactor.ScopeOptions;
import io.clactor.command.Command;
import io.clactor.examples.EventLoop;
import io.clactor.internal.runtime.ClactorRuntime;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SpanProcessor;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;

/** A whole service on the real driver, with nothing but its controller written by hand. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Timeout(120)
class WebFluxTest {
  private static final String TRACE = "0af7651916cd43dd8448eb211c80319c";

  @EnableAutoConfiguration
  @RestController
  static class Service {
    final InMemorySpanExporter spans = InMemorySpanExporter.create();
    final CompletableFuture<Void> arrived = new CompletableFuture<>();
    final CompletableFuture<Void> go = new CompletableFuture<>();
    private final Device device;

    Service(Device device) {
      this.device = device;
    }

    @Bean
    SpanProcessor exporting() {
      return SimpleSpanProcessor.create(spans);
    }

    @GetMapping("/sevens")
    Mono<int[]> sevens(ServerHttpRequest request) {
      return Mono.fromFuture(() -> device.request(ScopeOptions.defaults(), this::fillAndRead))
          .publishOn(EventLoop.of(request));
    }

    @GetMapping("/slow")
    Mono<int[]> slow(ServerHttpRequest request) {
      arrived.complete(null);
      return Mono.fromFuture(go).then(sevens(request));
    }

    private CompletableFuture<int[]> fillAndRead(Scope scope) {
      DeviceBuffer<int[]> x = scope.allocate(ElementType.INT, 2);
      scope.submit(Command.fill(x, 7));
      return scope.read(x);
    }
  }

  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private ConfigurableApplicationContext context;
  private Service service;
  private String address;

  @BeforeAll
  void start() {
    context =
        new SpringApplicationBuilder(Service.class)
            .properties(
                "server.address=127.0.0.1",
                "server.port=0",
                "spring.lifecycle.timeout-per-shutdown-phase=2m",
                "spring.main.banner-mode=off",
                "spring.reactor.context-propagation=auto",
                "management.tracing.sampling.probability=1",
                "management.endpoint.health.show-details=always",
                "management.endpoints.web.exposure.include=health,prometheus")
            .run();
    service = context.getBean(Service.class);
    address = "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port");
  }

  @AfterAll
  void stop() {
    context.close();
    Hooks.disableAutomaticContextPropagation();
  }

  private CompletableFuture<String> get(String path) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(address + path))
            .header("traceparent", "00-" + TRACE + "-b7ad6b7169203331-01")
            .build();
    return client
        .sendAsync(request, HttpResponse.BodyHandlers.ofString())
        .thenApply(HttpResponse::body);
  }

  private SpanData span(String name) {
    List<SpanData> named =
        service.spans.getFinishedSpanItems().stream()
            .filter(span -> span.getName().equals(name))
            .toList();
    assertThat(named).hasSize(1);
    return named.get(0);
  }

  @Test
  void aRequestIsASpanUnderThatOfItsHttpRequest() {
    assertThat(get("/sevens").join()).isEqualTo("[7,7]");

    eventually(() -> span("http get /sevens"));
    SpanData request = span("clactor.request");
    assertThat(request.getTraceId()).isEqualTo(TRACE);
    assertThat(request.getParentSpanId()).isEqualTo(span("http get /sevens").getSpanId());
    assertThat(request.getAttributes().get(AttributeKey.stringKey("clactor.device.nanos")))
        .containsOnlyDigits();
  }

  @Test
  void healthAndMetersAreThere() {
    assertThat(get("/actuator/health/clactor").join()).contains("\"UP\"", "READY");
    assertThat(get("/actuator/prometheus").join()).contains("clactor_commands_pending{");
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void theDeviceServesUntilTheWebServerHasAnsweredItsLastRequest() {
    Device device = context.getBean(Device.class);
    ApplicationAvailability availability = context.getBean(ApplicationAvailability.class);
    var pekko = ((ClactorRuntime) context.getBean(Clactor.class)).system().settings().config();
    CompletableFuture<String> answer = get("/slow");
    service.arrived.join();

    CompletableFuture<Void> closed = CompletableFuture.runAsync(context::close);
    eventually(
        () ->
            assertThat(availability.getReadinessState())
                .isEqualTo(ReadinessState.REFUSING_TRAFFIC));
    // A connection that the client has kept open would still be served, so this makes new ones.
    int port = URI.create(address).getPort();
    eventually(
        () ->
            assertThatThrownBy(() -> new Socket(InetAddress.getLoopbackAddress(), port).close())
                .isInstanceOf(IOException.class));
    service.go.complete(null);

    assertThat(answer.join()).isEqualTo("[7,7]");
    closed.join();
    assertThat(device.state()).isEqualTo(DeviceState.CLOSED);
    assertThat(pekko.getBoolean("pekko.coordinated-shutdown.run-by-jvm-shutdown-hook")).isFalse();
  }
}
