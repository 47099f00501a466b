package io.clactor.internal.support;

import io.clactor.error.OverloadedException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A count with a limit, which may lie within a wider one. Any thread may call it. */
public abstract class Quota {
  /** A device's limit. {@code onRoom} runs, on the giver's thread, each time some is given back. */
  public static Quota of(long limit, String unit, String setting, Runnable onRoom) {
    return new Limit(limit, unit, setting, null, onRoom);
  }

  /** A narrower limit within this one. */
  public final Quota within(long limit, String setting) {
    return new Limit(limit, unit(), setting, this, () -> {});
  }

  /**
   * Takes {@code amount}, and returns null; or takes nothing, and returns the limit that refused
   * it.
   */
  public abstract @Nullable Limit take(long amount);

  public abstract void give(long amount);

  /** The limit that would refuse {@code amount} now, if any. */
  public abstract @Nullable Limit refuses(long amount);

  abstract String unit();

  /** A configured limit. */
  public static final class Limit extends Quota {
    private final AtomicLong used = new AtomicLong();
    private final long limit;
    private final String unit;
    private final String setting;
    private final @Nullable Quota wider;
    private final Runnable onRoom;

    private Limit(long limit, String unit, String setting, @Nullable Quota wider, Runnable onRoom) {
      this.limit = limit;
      this.unit = unit;
      this.setting = setting;
      this.wider = wider;
      this.onRoom = onRoom;
    }

    @Override
    public @Nullable Limit take(long amount) {
      long before;
      do {
        before = used.get();
        if (amount > limit - before) {
          return this;
        }
      } while (!used.compareAndSet(before, before + amount));
      Limit refused = wider == null ? null : wider.take(amount);
      if (refused != null) {
        used.addAndGet(-amount);
        refused.onRoom.run();
      }
      return refused;
    }

    @Override
    public void give(long amount) {
      used.addAndGet(-amount);
      if (wider != null) {
        wider.give(amount);
      }
      onRoom.run();
    }

    @Override
    public @Nullable Limit refuses(long amount) {
      return amount > limit - used.get() ? this : wider == null ? null : wider.refuses(amount);
    }

    @Override
    public long used() {
      return used.get();
    }

    @Override
    public @Nullable Limit neverFits(long amount) {
      return amount > limit ? this : wider == null ? null : wider.neverFits(amount);
    }

    /** Whether this is a device's own limit, which all tenants share. */
    public boolean isShared() {
      return wider == null;
    }

    /** The error for {@code what}, which needed {@code amount} more. */
    public OverloadedException refusal(String what, long amount) {
      return new OverloadedException(
          what
              + " was refused: it needs "
              + amount
              + " "
              + unit
              + ", and "
              + used.get()
              + " of "
              + limit
              + " are taken",
          setting);
    }

    @Override
    String unit() {
      return unit;
    }
  }

  /** How much is taken. */
  public abstract long used();

  /** The limit that would refuse {@code amount} even if nothing were taken, if any. */
  public abstract @Nullable Limit neverFits(long amount);

  /** An amount taken ahead from a quota. Takers draw on it first, and on that quota beyond it. */
  public static final class Reservation extends Quota {
    private final Quota source;
    private long held;
    private long used;

    /** Holds {@code amount}, which the caller has taken from {@code source}. */
    public Reservation(Quota source, long amount) {
      this.source = source;
      this.held = amount;
    }

    private long beyond(long amount) {
      return Math.max(used + amount, held) - Math.max(used, held);
    }

    @Override
    public synchronized @Nullable Limit take(long amount) {
      long more = beyond(amount);
      Limit refused = more == 0 ? null : source.take(more);
      if (refused == null) {
        used += amount;
      }
      return refused;
    }

    @Override
    public void give(long amount) {
      long back;
      synchronized (this) {
        back = -beyond(-amount);
        used -= amount;
      }
      if (back > 0) {
        source.give(back);
      }
    }

    /** Gives back what is not in use. The rest follows as it is given back. */
    public void end() {
      long back;
      synchronized (this) {
        back = Math.max(0, held - used);
        held = 0;
      }
      if (back > 0) {
        source.give(back);
      }
    }

    @Override
    public synchronized @Nullable Limit refuses(long amount) {
      return source.refuses(beyond(amount));
    }

    @Override
    public synchronized long used() {
      return used;
    }

    @Override
    public @Nullable Limit neverFits(long amount) {
      return source.neverFits(amount);
    }

    @Override
    String unit() {
      return source.unit();
    }
  }
}
