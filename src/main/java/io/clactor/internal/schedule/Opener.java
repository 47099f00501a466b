package io.clactor.internal.schedule;

import io.clactor.internal.driver.Connector;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.support.Threads;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens one device's driver on a thread of its own, and tries again with a growing pause if the
 * connector allows. Only the actor calls it, and its two callbacks run there.
 */
final class Opener {
  private static final Logger LOG = LoggerFactory.getLogger(Opener.class);

  private final Station station;
  private final Connector connector;
  private final Consumer<Connection> onOpen;
  private final Consumer<DeviceFault> onLoss;
  private volatile boolean stopped;

  /** Counts the attempts to open, so that news of an earlier one is ignored. */
  private int attempt;

  private boolean opening;
  private long backoff;
  private @Nullable Throwable lastFailure;

  Opener(
      Station station,
      Connector connector,
      Consumer<Connection> onOpen,
      Consumer<DeviceFault> onLoss) {
    this.station = station;
    this.connector = connector;
    this.onOpen = onOpen;
    this.onLoss = onLoss;
    this.backoff = station.settings.minBackoff;
  }

  boolean isOpening() {
    return opening;
  }

  /** Why an attempt last failed, if any has since the device was last open. */
  @Nullable Throwable lastFailure() {
    return lastFailure;
  }

  void open() {
    if (stopped) {
      return;
    }
    int mine = ++attempt;
    opening = true;
    Threads.detach(
        "open",
        () -> {
          try {
            Connection opened = connect(mine);
            station.inbox.post(() -> connected(opened, mine));
            // An actor that has stopped will never take it.
            if (stopped && opened.claim()) {
              Threads.detach("close", opened::close);
            }
          } catch (RuntimeException | Error e) {
            postIfCurrent(mine, () -> notOpened(e));
          }
        });
  }

  /** Ignores all further news of the latest attempt and of its connection. */
  void forget() {
    attempt++;
    opening = false;
  }

  /** Forgets the latest attempt, and makes another after a pause. */
  void reopenLater() {
    forget();
    int mine = attempt;
    station.threads.after(backoff, () -> postIfCurrent(mine, this::open));
    backoff = Math.min(station.settings.maxBackoff, 2 * backoff);
  }

  /** Makes no further attempt, and frees what one that is under way brings. */
  void stop() {
    stopped = true;
  }

  private boolean isCurrent(int mine) {
    return mine == attempt && !stopped;
  }

  /** Any thread may call it. */
  private void postIfCurrent(int mine, Runnable step) {
    station.inbox.post(
        () -> {
          if (isCurrent(mine)) {
            step.run();
          }
        });
  }

  private Connection connect(int mine) {
    Driver driver =
        connector.open(
            station.settings.config,
            new Connector.Events() {
              @Override
              public void message(String text) {
                station.listeners.inOrder(listener -> listener.driverMessage(text));
              }

              @Override
              public void lost(String reason) {
                postIfCurrent(mine, () -> onLoss.accept(new DeviceFault(reason, null)));
              }
            });
    try {
      return new Connection(station, driver);
    } catch (RuntimeException | Error e) {
      driver.abandon();
      throw e;
    }
  }

  private void connected(Connection opened, int mine) {
    if (!opened.claim()) {
      return;
    } else if (!isCurrent(mine)) {
      Threads.detach("abandon", () -> opened.abandon(true, List.of()));
      return;
    }
    opening = false;
    lastFailure = null;
    backoff = station.settings.minBackoff;
    onOpen.accept(opened);
  }

  private void notOpened(Throwable error) {
    opening = false;
    lastFailure = error;
    if (connector.reopens()) {
      LOG.warn("Could not open {}; trying again: {}", station.name(), error.toString());
      reopenLater();
    } else {
      onLoss.accept(new DeviceFault("it could not be opened", Failures.wrap(error, false)));
    }
  }
}
