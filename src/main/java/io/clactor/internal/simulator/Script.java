package io.clactor.internal.simulator;

import io.clactor.kernel.NDRange;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** What a test has asked of its simulated device. It outlives a reopening. Safe on any thread. */
public final class Script {
  /** A launch that could run, and waits for the test. */
  public record Hold(String kernel, NDRange range, Runnable release) {}

  private final Deque<Hold> unclaimed = new ArrayDeque<>();
  private final Deque<CompletableFuture<Hold>> claims = new ArrayDeque<>();
  private final Set<Hold> holds = new HashSet<>();
  private final List<String> failingLaunches = new ArrayList<>();
  private int failingTransfers;
  private boolean holding;

  /** Holds each launch that could run from now on. */
  public synchronized void hold() {
    holding = true;
  }

  /** Releases all that are held, and holds no more. */
  public void resume() {
    List<Hold> all;
    synchronized (this) {
      holding = false;
      all = List.copyOf(holds);
    }
    all.forEach(this::release);
  }

  /** The oldest held launch that no earlier call has been given. */
  public synchronized CompletableFuture<Hold> next() {
    CompletableFuture<Hold> claim = new CompletableFuture<>();
    Hold hold = unclaimed.poll();
    if (hold == null) {
      claims.add(claim);
    } else {
      claim.complete(hold);
    }
    return claim;
  }

  /** Lets one launch run, if it is still held. */
  public void release(Hold hold) {
    synchronized (this) {
      unclaimed.remove(hold);
      if (!holds.remove(hold)) {
        return;
      }
    }
    hold.release().run();
  }

  /** Holds this launch, or releases it at once. */
  void offer(Hold hold) {
    synchronized (this) {
      if (holding) {
        holds.add(hold);
        while (!claims.isEmpty()) {
          if (claims.remove().complete(hold)) {
            return;
          }
        }
        unclaimed.add(hold);
        return;
      }
    }
    hold.release().run();
  }

  /** Forgets the launches of a device that is gone. */
  synchronized void dropHolds() {
    holds.clear();
    unclaimed.clear();
  }

  /** Has the driver refuse one more launch of this kernel. */
  public synchronized void failLaunch(String kernel) {
    failingLaunches.add(kernel);
  }

  /** Has the driver refuse one more copy to or from the host. */
  public synchronized void failTransfer() {
    failingTransfers++;
  }

  synchronized boolean takeLaunchFailure(String kernel) {
    return failingLaunches.remove(kernel);
  }

  synchronized boolean takeTransferFailure() {
    boolean fails = failingTransfers > 0;
    failingTransfers = Math.max(0, failingTransfers - 1);
    return fails;
  }
}
