package io.clactor.examples;

import io.clactor.command.Command;
import io.clactor.command.DeviceMessage;
import io.clactor.kernel.Kernel;
import io.clactor.kernel.NDRange;
import io.clactor.kernel.Program;
import io.clactor.kernel.ProgramSource;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import java.time.Duration;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.CompletionStage;
import java.util.stream.IntStream;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.AskPattern;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.japi.function.Function;
import org.apache.pekko.pattern.StatusReply;

/**
 * An actor for each customer, which simulates the future of a portfolio on many random paths. It
 * uses only the device actor's protocol. The paths stay on the device until the actor stops.
 */
public final class Customer {
  /** What a customer's actor takes. */
  public interface Message {}

  /** Moves every path on by some trading days, and replies with the outlook. */
  public record Advance(int days, ActorRef<StatusReply<Outlook>> replyTo) implements Message {}

  /** The mean value of the paths, and the value that 5% of them end below. */
  public record Outlook(double mean, double fifthPercentile) {}

  /** A customer's holdings, with their drift and volatility for a year. */
  public record Portfolio(String customer, double value, float drift, float volatility) {}

  private record Ready(Program program, DeviceBuffer<float[]> paths) implements Message {}

  private record Failed(Throwable cause) implements Message {}

  private static final int PATHS = 1 << 16;
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final ProgramSource SOURCE =
      ProgramSource.of(
          """
          kernel void day(global float *log_return, float drift, float volatility, long seed) {
            ulong z = (ulong) seed + 0x9e3779b97f4a7c15UL * (get_global_id(0) + 1);
            z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9UL;
            z = (z ^ (z >> 27)) * 0x94d049bb133111ebUL;
            float u = ((z >> 40) + 1) * 0x1p-24f, v = ((z >> 16) & 0xffffff) * 0x1p-24f;
            float normal = sqrt(-2 * log(u)) * cospi(2 * v), dt = 1.0f / 252;
            log_return[get_global_id(0)] +=
                (drift - volatility * volatility / 2) * dt + volatility * sqrt(dt) * normal;
          }
          """);

  private final ActorContext<Message> context;
  private final ActorRef<DeviceMessage> device;
  private final Portfolio portfolio;
  private final SplittableRandom seeds;

  private Customer(
      ActorContext<Message> context, ActorRef<DeviceMessage> device, Portfolio portfolio) {
    this.context = context;
    this.device = device;
    this.portfolio = portfolio;
    this.seeds = new SplittableRandom(portfolio.customer().hashCode());
  }

  public static Behavior<Message> create(ActorRef<DeviceMessage> device, Portfolio portfolio) {
    return Behaviors.setup(context -> new Customer(context, device, portfolio).starting());
  }

  private Behavior<Message> starting() {
    CompletionStage<Program> program = ask(replyTo -> DeviceMessage.build(SOURCE, replyTo));
    CompletionStage<DeviceBuffer<float[]>> paths =
        ask(replyTo -> DeviceMessage.allocate(ElementType.FLOAT, PATHS, context, replyTo));
    context.pipeToSelf(
        program.thenCombine(paths, Ready::new),
        (ready, cause) -> cause == null ? ready : new Failed(cause));
    return Behaviors.withStash(
        1000,
        stash ->
            Behaviors.receive(Message.class)
                .onMessage(Ready.class, ready -> stash.unstashAll(running(ready)))
                .onMessage(
                    Failed.class,
                    failed -> {
                      throw new IllegalStateException(
                          "cannot simulate " + portfolio, failed.cause());
                    })
                .onAnyMessage(
                    early -> {
                      stash.stash(early);
                      return Behaviors.same();
                    })
                .build());
  }

  private Behavior<Message> running(Ready ready) {
    return Behaviors.receive(Message.class)
        .onMessage(
            Advance.class,
            advance -> advance(ready.program().kernel("day"), ready.paths(), advance))
        .build();
  }

  private Behavior<Message> advance(Kernel day, DeviceBuffer<float[]> paths, Advance advance) {
    for (int i = 0; i < advance.days(); i++) {
      Command step =
          Command.launch(
                  day,
                  NDRange.of(PATHS),
                  paths,
                  portfolio.drift(),
                  portfolio.volatility(),
                  seeds.nextLong())
              .withTenant(portfolio.customer());
      // No reply is needed: if a step fails, so does the read.
      device.tell(DeviceMessage.execute(step, context.getSystem().ignoreRef()));
    }
    CompletionStage<float[]> returns = ask(replyTo -> DeviceMessage.read(paths, replyTo));
    returns.whenComplete(
        (values, cause) ->
            advance
                .replyTo()
                .tell(
                    cause == null
                        ? StatusReply.success(outlook(values))
                        : StatusReply.error(cause)));
    return Behaviors.same();
  }

  private Outlook outlook(float[] logReturns) {
    double[] values =
        IntStream.range(0, PATHS)
            .mapToDouble(i -> portfolio.value() * Math.exp(logReturns[i]))
            .sorted()
            .toArray();
    return new Outlook(Arrays.stream(values).sum() / PATHS, values[PATHS / 20]);
  }

  private <T> CompletionStage<T> ask(Function<ActorRef<StatusReply<T>>, DeviceMessage> message) {
    return AskPattern.askWithStatus(device, message, TIMEOUT, context.getSystem().scheduler());
  }
}
