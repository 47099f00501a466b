package io.clactor.internal.support;

import io.clactor.command.DeviceStats;
import java.util.concurrent.atomic.AtomicLong;

/** A device's running totals, as {@link DeviceStats} describes them. Any thread may count. */
public final class Counters {
  public final AtomicLong liveEvents = new AtomicLong();
  public final AtomicLong liveBuffers = new AtomicLong();
  public final AtomicLong openBytes = new AtomicLong();
  public final AtomicLong admitted = new AtomicLong();
  public final AtomicLong completed = new AtomicLong();
  public final AtomicLong failed = new AtomicLong();
  public final AtomicLong refused = new AtomicLong();
  public final AtomicLong bytesWritten = new AtomicLong();
  public final AtomicLong bytesRead = new AtomicLong();
  public final AtomicLong poolHits = new AtomicLong();
  public final AtomicLong poolMisses = new AtomicLong();
  public final AtomicLong leaks = new AtomicLong();
  public final AtomicLong restarts = new AtomicLong();
}
