package io.clactor.internal.program;

import io.clactor.error.ClactorException;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.support.Threads;
import io.clactor.kernel.ProgramSource;
import io.clactor.platform.DeviceInfo;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** One open device's programs, each built once. Any thread may call it, and none blocks. */
@SuppressWarnings("CollectionUndefinedEquality") // Futures are kept by identity.
public final class Programs {
  private final Driver driver;
  private final DeviceInfo device;
  private final Executor builders;
  private final Executor housekeeping;
  private final int capacity;

  /** Least recently asked for first. */
  private final Map<ProgramSource, CompletableFuture<BuiltProgram>> builds =
      new LinkedHashMap<>(16, 0.75f, true);

  private final Set<CompletableFuture<BuiltProgram>> unfinished = ConcurrentHashMap.newKeySet();

  /** The programs of other devices whose kernels were launched here. */
  private final Map<BuiltProgram, CompletableFuture<BuiltProgram>> adopted = new WeakHashMap<>();

  private @Nullable ClactorException closed;

  public Programs(
      Driver driver, DeviceInfo device, int capacity, Executor builders, Executor housekeeping) {
    this.driver = driver;
    this.device = device;
    this.capacity = capacity;
    this.builders = builders;
    this.housekeeping = housekeeping;
  }

  /** The shared build of a source. It completes on a builder's thread, so users must not get it. */
  public synchronized CompletableFuture<BuiltProgram> build(ProgramSource source) {
    if (closed != null) {
      return CompletableFuture.failedFuture(closed);
    }
    CompletableFuture<BuiltProgram> known = builds.get(source);
    if (known != null && !known.isCompletedExceptionally()) {
      return known;
    }
    CompletableFuture<BuiltProgram> build = new CompletableFuture<>();
    for (Iterator<CompletableFuture<BuiltProgram>> oldest = builds.values().iterator();
        builds.size() >= capacity && oldest.hasNext(); ) {
      if (oldest.next().isDone()) {
        oldest.remove();
      }
    }
    builds.put(source, build);
    unfinished.add(build);
    builders.execute(() -> compile(source, build));
    return build;
  }

  private void compile(ProgramSource source, CompletableFuture<BuiltProgram> build) {
    try {
      if (!build.isDone()) {
        Driver.Built built = driver.build(source);
        BuiltProgram program = new BuiltProgram(this, source, device, built);
        Threads.CLEANER.register(program, releaser(housekeeping, built));
        build.complete(program);
      }
    } catch (RuntimeException | Error e) {
      build.completeExceptionally(e);
    } finally {
      unfinished.remove(build);
    }
  }

  /** Static, since the cache must not be reachable from it: the cache holds the program. */
  private static Runnable releaser(Executor housekeeping, Driver.Built built) {
    return () -> housekeeping.execute(built::release);
  }

  /** This device's own copy of a kernel, or null until {@link #adopt} has built it. */
  public @Nullable TimedKernel find(KernelRef kernel) {
    if (own(kernel) != null) {
      return kernel.origin;
    }
    CompletableFuture<BuiltProgram> build;
    synchronized (this) {
      build = adopted.get(kernel.origin.program);
    }
    if (build == null || !build.isDone() || build.isCompletedExceptionally()) {
      return null;
    }
    BuiltProgram program = build.join();
    if (!program.kernelNames().contains(kernel.name())
        || !program
            .find(kernel.name())
            .entry
            .info()
            .parameters()
            .equals(kernel.origin.entry.info().parameters())) {
      throw new ClactorException(
          kernel
              + " is missing or has other parameters when its source is built for "
              + device.name());
    }
    return program.find(kernel.name());
  }

  /** Builds the program of a kernel that came from another device, or from before a restart. */
  public synchronized CompletableFuture<BuiltProgram> adopt(KernelRef kernel) {
    CompletableFuture<BuiltProgram> build = build(kernel.origin.program.source);
    adopted.put(kernel.origin.program, build);
    return build;
  }

  /** Fails the builds that are unfinished, and all later ones. */
  public void close(ClactorException reason) {
    synchronized (this) {
      closed = reason;
      builds.clear();
      adopted.clear();
    }
    unfinished.forEach(build -> build.completeExceptionally(reason));
  }

  /** A kernel that was built here, or else null. */
  public @Nullable TimedKernel own(KernelRef kernel) {
    return kernel.origin.program.cache == this ? kernel.origin : null;
  }
}
