package io.clactor.examples.search;

import io.clactor.error.ClactorException;
import io.clactor.error.ClosedException;
import io.clactor.error.DeviceLostException;
import io.clactor.error.OverloadedException;
import io.clactor.examples.EventLoop;
import java.util.List;
import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The endpoints. None blocks an event loop. */
@RestController
final class SearchController {
  private final SearchIndex index;

  SearchController(SearchIndex index) {
    this.index = index;
  }

  /** When the client disconnects, the Mono cancels the future, and a waiting query is dropped. */
  @PostMapping("/search")
  Mono<List<Hit>> search(@RequestBody float[] query, ServerHttpRequest request) {
    return Mono.fromFuture(() -> index.search(query))
        .map(Hit::fromKeys)
        .publishOn(EventLoop.of(request));
  }

  @PostMapping("/reload")
  Mono<Map<String, Long>> reload(ServerHttpRequest request) {
    return Mono.fromCallable(() -> Map.of("rows", index.reload()))
        .subscribeOn(Schedulers.boundedElastic())
        .publishOn(EventLoop.of(request));
  }

  @ExceptionHandler({OverloadedException.class, DeviceLostException.class, ClosedException.class})
  ProblemDetail unavailable(ClactorException e) {
    return ProblemDetail.forStatusAndDetail(HttpStatus.SERVICE_UNAVAILABLE, e.getMessage());
  }

  @ExceptionHandler
  ProblemDetail malformed(IllegalArgumentException e) {
    return ProblemDetail.forStatusAndDetail(HttpStatus.BAD_REQUEST, e.getMessage());
  }
}
