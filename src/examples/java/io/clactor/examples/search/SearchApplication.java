package io.clactor.examples.search;

import io.clactor.Clactor;
import io.clactor.DeviceState;
import io.clactor.metrics.DeviceMeters;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.io.IOException;
import java.nio.file.Path;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;

/** Serves {@link SearchController} on loopback. Start it with {@code --search.matrix=FILE}. */
@SpringBootApplication(proxyBeanMethods = false)
public class SearchApplication {
  /** The application with its default settings. */
  public static SpringApplicationBuilder builder() {
    return new SpringApplicationBuilder(SearchApplication.class)
        .properties(
            "server.address=127.0.0.1",
            "spring.main.banner-mode=off",
            "management.endpoints.web.exposure.include=health,prometheus");
  }

  public static void main(String[] args) {
    builder().run(args);
  }

  @Bean
  @ConditionalOnMissingBean
  Clactor clactor() {
    return Clactor.start();
  }

  @Bean
  SearchIndex index(
      Clactor clactor,
      @Value("${search.matrix}") String matrix,
      @Value("${search.batching:true}") boolean batching,
      @Value("${search.max-waiting:256}") int maxWaiting)
      throws IOException {
    return new SearchIndex(clactor.device(), Path.of(matrix), batching, maxWaiting);
  }

  @Bean
  DeviceMeters deviceMeters(Clactor clactor) {
    return DeviceMeters.of(clactor.device());
  }

  @Bean
  MeterBinder searchMeters(SearchIndex index) {
    return registry -> Gauge.builder("search.waiting", index::waiting).register(registry);
  }

  @Bean
  HealthIndicator deviceHealth(Clactor clactor) {
    return () -> {
      DeviceState state = clactor.device().state();
      return (state == DeviceState.READY ? Health.up() : Health.down())
          .withDetail("state", state)
          .build();
    };
  }
}
