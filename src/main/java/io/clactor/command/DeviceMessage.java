package io.clactor.command;

import io.clactor.internal.protocol.Protocol;
import io.clactor.kernel.Program;
import io.clactor.kernel.ProgramSource;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.pattern.StatusReply;

/**
 * The protocol of {@code device.actor()}, for actors in the same JVM. Messages take their place in
 * the device's order when they are told, just as direct calls do. A failed {@link StatusReply}
 * holds the exception that the future would have. Not for users to implement.
 */
public interface DeviceMessage {
  /** Submits a command, and replies at once with its future. */
  static DeviceMessage enqueue(Command command, ActorRef<CompletableFuture<Event>> replyTo) {
    return new Protocol.Enqueue(command, replyTo);
  }

  /** Submits a command, and replies with its outcome. */
  static DeviceMessage execute(Command command, ActorRef<StatusReply<Event>> replyTo) {
    return new Protocol.Execute(command, replyTo);
  }

  /**
   * Cancels this very command object, sent by {@link #enqueue} or {@link #execute}. Replies whether
   * it was in time.
   */
  static DeviceMessage cancel(Command command, ActorRef<StatusReply<Boolean>> replyTo) {
    return new Protocol.Cancel(command, replyTo);
  }

  /** Builds a program. */
  static DeviceMessage build(ProgramSource source, ActorRef<StatusReply<Program>> replyTo) {
    return new Protocol.Build(source, replyTo);
  }

  /** Allocates a buffer that the receiver must release. */
  static <A> DeviceMessage allocate(
      ElementType<A> type, long length, ActorRef<StatusReply<DeviceBuffer<A>>> replyTo) {
    return new Protocol.Allocate<>(type, length, null, replyTo);
  }

  /**
   * Allocates a buffer that is also released when {@code owner} stops or restarts. Call it from
   * that actor: it gets one child, whose end is the signal.
   */
  static <A> DeviceMessage allocate(
      ElementType<A> type,
      long length,
      ActorContext<?> owner,
      ActorRef<StatusReply<DeviceBuffer<A>>> replyTo) {
    return new Protocol.Allocate<>(type, length, Protocol.lifeOf(owner), replyTo);
  }

  /** Reads a buffer into a new array. */
  static <A> DeviceMessage read(DeviceBuffer<A> buffer, ActorRef<StatusReply<A>> replyTo) {
    return new Protocol.Read<>(buffer, replyTo);
  }

  /** Closes a buffer's handle. */
  static DeviceMessage release(DeviceBuffer<?> buffer, ActorRef<StatusReply<Done>> replyTo) {
    return new Protocol.Release(buffer, replyTo);
  }

  /** Asks for the device's gauges and counters. */
  static DeviceMessage stats(ActorRef<StatusReply<DeviceStats>> replyTo) {
    return new Protocol.Stats(replyTo);
  }
}
