package io.clactor.bench.http;

import io.netty.handler.codec.http.HttpHeaderNames;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.ByteBufMono;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.resources.LoopResources;

/** Sends queries to the example on loopback, and checks every response. */
final class Clients implements AutoCloseable {
  private static final int MAX_OUTSTANDING = 2048;
  private static final int DISCONNECT_EVERY = 100;
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  private record Response(int status, String body) {}

  private final Corpus corpus;
  private final LoopResources loops =
      LoopResources.create(
          "load", Math.max(1, Runtime.getRuntime().availableProcessors() / 3), true);
  private final ConnectionProvider connections =
      ConnectionProvider.builder("load").maxConnections(MAX_OUTSTANDING).build();
  private final HttpClient patient;
  private final HttpClient impatient;

  /** The matrix before a reload that is under way, and the one after it; else the same. */
  private volatile int oldest;

  private volatile int newest;

  Clients(Corpus corpus, int port) {
    this.corpus = corpus;
    patient = configure(HttpClient.create(connections), port);
    impatient = configure(HttpClient.newConnection(), port);
  }

  private HttpClient configure(HttpClient client, int port) {
    return client
        .runOn(loops)
        .host("127.0.0.1")
        .port(port)
        .disableRetry(true)
        .responseTimeout(TIMEOUT)
        .headers(headers -> headers.set(HttpHeaderNames.CONTENT_TYPE, "application/json"));
  }

  /** Keeps this many requests under way for a time, and at least once. Blocks until all end. */
  Tally saturate(int concurrency, Duration time) throws InterruptedException {
    Tally tally = new Tally();
    Semaphore room = new Semaphore(concurrency);
    long end = System.nanoTime() + time.toNanos();
    int sent = 0;
    do {
      room.acquire();
      send(false, sent++, System.nanoTime(), tally, room);
    } while (System.nanoTime() - end < 0);
    room.acquire(concurrency);
    return tally;
  }

  /**
   * Sends at a steady rate whatever the answers do, and hangs up on some. If it falls behind, the
   * delay counts as latency. Blocks until all end.
   */
  Tally offer(double perSecond, Duration time) throws InterruptedException {
    Tally tally = new Tally();
    Semaphore room = new Semaphore(MAX_OUTSTANDING);
    long start = System.nanoTime();
    for (long i = 0; System.nanoTime() - start < time.toNanos(); i++) {
      long due = start + (long) ((double) i * 1e9 / perSecond);
      LockSupport.parkNanos(due - System.nanoTime());
      room.acquire();
      send(i % DISCONNECT_EVERY == 0, i, Math.min(due, System.nanoTime()), tally, room);
    }
    room.acquire(MAX_OUTSTANDING);
    return tally;
  }

  private void send(boolean hangUp, long number, long due, Tally tally, Semaphore room) {
    int query = (int) (number % Corpus.QUERIES);
    int oldestAtStart = oldest;
    tally.sent.increment();
    String body = corpus.query(query);
    (hangUp ? searchAndHangUp(body, tally) : post(patient, "/search", body))
        .doFinally(signal -> room.release())
        .subscribe(
            response -> {
              if (response.status() == 503) {
                tally.unavailable.increment();
              } else if (response.status() == 200
                  && (response.body().equals(corpus.answer(oldestAtStart, query))
                      || response.body().equals(corpus.answer(newest, query)))) {
                tally.answered.recordValue(TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - due));
              } else {
                tally.wrong("query " + query + " got " + response);
              }
            },
            failure -> tally.wrong("query " + query + " failed with " + failure));
  }

  /** Closes the connection up to 4 ms after sending, unless the response has come by then. */
  private Mono<Response> searchAndHangUp(String body, Tally tally) {
    Sinks.Empty<Void> sent = Sinks.empty();
    Duration patience = Duration.ofMillis(ThreadLocalRandom.current().nextInt(5));
    return post(
            impatient.doAfterRequest((request, connection) -> sent.tryEmitEmpty()), "/search", body)
        .takeUntilOther(sent.asMono().then(Mono.delay(patience)))
        .switchIfEmpty(Mono.fromRunnable(tally.disconnected::increment));
  }

  /** Has the service load matrix 0 or 1. Once that is confirmed, only its answers are right. */
  void reload(int version) {
    try {
      corpus.publish(version);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    newest = version;
    Response response = post(patient, "/reload", "").block();
    if (response == null || response.status() != 200) {
      throw new IllegalStateException("the reload got " + response);
    }
    oldest = version;
  }

  private static Mono<Response> post(HttpClient client, String path, String body) {
    return client
        .post()
        .uri(path)
        .send(ByteBufMono.fromString(Mono.just(body)))
        .responseSingle(
            (head, content) ->
                content
                    .asString()
                    .defaultIfEmpty("")
                    .map(text -> new Response(head.status().code(), text)));
  }

  @Override
  public void close() {
    connections.disposeLater().block(TIMEOUT);
    loops.disposeLater(Duration.ZERO, TIMEOUT).block(TIMEOUT);
  }
}
