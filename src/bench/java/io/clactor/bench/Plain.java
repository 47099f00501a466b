package io.clactor.bench;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.jocl.CL;
import org.jocl.cl_event;

/**
 * The obvious design: a Pekko actor on a thread of its own that enqueues each command and sets a
 * callback on its event. It tracks no dependencies, and completes futures on the actor.
 */
final class Plain implements AutoCloseable {
  private sealed interface Message {}

  private record Launch(CompletableFuture<Void> future) implements Message {}

  private record Finished(CompletableFuture<Void> future, cl_event event, int status)
      implements Message {}

  private static final Config SETTINGS =
      ConfigFactory.parseString(
          """
          pekko.loglevel = WARNING
          pekko.daemonic = on
          pinned { type = PinnedDispatcher, executor = thread-pool-executor }
          """);

  private final JoclCounter counter;
  private final ActorSystem<Message> actor;

  Plain(Jocl jocl) {
    counter = new JoclCounter(jocl);
    actor =
        ActorSystem.create(
            Behaviors.receive(this::handle),
            "plain",
            SETTINGS.withFallback(ConfigFactory.load()),
            DispatcherSelector.fromConfig("pinned"));
  }

  private Behavior<Message> handle(ActorContext<Message> context, Message message) {
    if (message instanceof Launch launch) {
      ActorRef<Message> self = context.getSelf();
      cl_event event = new cl_event();
      counter.launch(event);
      Jocl.ok(
          CL.clSetEventCallback(
              event,
              CL.CL_COMPLETE,
              (done, status, data) -> self.tell(new Finished(launch.future(), event, status)),
              null));
      counter.flush();
    } else if (message instanceof Finished finished) {
      JoclQueue.release(finished.event());
      if (finished.status() == CL.CL_COMPLETE) {
        finished.future().complete(null);
      } else {
        finished
            .future()
            .completeExceptionally(
                new IllegalStateException("plain got status " + finished.status()));
      }
    }
    return Behaviors.same();
  }

  CompletableFuture<Void> launch() {
    CompletableFuture<Void> future = new CompletableFuture<>();
    actor.tell(new Launch(future));
    return future;
  }

  void pipeline(int launches) {
    for (int i = 1; i < launches; i++) {
      launch();
    }
    launch().join();
  }

  void verify() {
    counter.verify();
  }

  @Override
  public void close() {
    actor.terminate();
    actor.getWhenTerminated().toCompletableFuture().join();
    counter.close();
  }
}
