package io.clactor.examples;

import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.netty.Connection;

/**
 * Finds the thread of a request's connection in Reactor Netty, so that an endpoint can answer on
 * it.
 *
 * <p>A disconnect is handled on that thread. If WebFlux writes the response on another at that
 * moment, both may free its pooled buffer, which by then can hold another client's response.
 */
public final class EventLoop {
  private EventLoop() {}

  /** The scheduler to give to {@code publishOn}, as the last operator of an endpoint. */
  public static Scheduler of(ServerHttpRequest request) {
    Connection connection = ServerHttpRequestDecorator.getNativeRequest(request);
    return Schedulers.fromExecutor(connection.channel().eventLoop());
  }
}
