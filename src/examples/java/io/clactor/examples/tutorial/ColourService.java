package io.clactor.examples.tutorial;

import static io.clactor.memory.ElementType.INT;

import io.clactor.Device;
import io.clactor.ScopeOptions;
import io.clactor.error.ClactorException;
import io.clactor.examples.EventLoop;
import io.clactor.model.Model;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** Serves {@link ColourModel} over HTTP, on loopback. Start it with {@code --palette=FILE}. */
@EnableAutoConfiguration
@RestController
public class ColourService {
  private final Model model;

  ColourService(Model model) {
    this.model = model;
  }

  @Bean
  static Model colours(Device device, @Value("${palette}") String palette) {
    return ColourModel.start(device, Path.of(palette));
  }

  @PostMapping("/nearest")
  Mono<int[]> nearest(@RequestBody float[] rgb, ServerHttpRequest request) {
    ScopeOptions options = ScopeOptions.defaults().withDeadline(Duration.ofSeconds(5));
    return Mono.fromFuture(() -> model.call(Map.of("rgb", rgb), options))
        .map(answer -> answer.array("index", INT))
        .publishOn(EventLoop.of(request));
  }

  @ExceptionHandler
  ProblemDetail malformed(IllegalArgumentException e) {
    return ProblemDetail.forStatusAndDetail(HttpStatus.BAD_REQUEST, e.getMessage());
  }

  @ExceptionHandler
  ProblemDetail unavailable(ClactorException e) {
    return ProblemDetail.forStatusAndDetail(HttpStatus.SERVICE_UNAVAILABLE, e.getMessage());
  }

  static SpringApplicationBuilder builder() {
    return new SpringApplicationBuilder(ColourService.class)
        .properties(
            "server.address=127.0.0.1",
            "spring.main.banner-mode=off",
            "management.endpoints.web.exposure.include=health,prometheus");
  }

  public static void main(String[] args) {
    builder().run(args);
  }
}
