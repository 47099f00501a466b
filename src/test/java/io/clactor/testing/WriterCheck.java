package io.clactor.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** Says in each response which thread read the request and which wrote the response. */
public final class WriterCheck implements WebFilter {
  @Override
  public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
    noteThread(exchange, "Reader");
    exchange
        .getResponse()
        .beforeCommit(() -> Mono.fromRunnable(() -> noteThread(exchange, "Writer")));
    return chain.filter(exchange);
  }

  private static void noteThread(ServerWebExchange exchange, String header) {
    exchange.getResponse().getHeaders().set(header, Thread.currentThread().getName());
  }

  /** Only there can the write not race with a disconnect. */
  public static void assertWrittenOnItsEventLoop(HttpResponse<?> response) {
    assertThat(response.headers().firstValue("Writer"))
        .hasValue(response.headers().firstValue("Reader").orElseThrow());
  }
}
