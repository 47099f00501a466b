package io.clactor.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import io.clactor.Clactor;
import io.clactor.Device;
import io.clactor.bench.soak.Faults;
import io.clactor.command.Command;
import io.clactor.command.Event;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;

/**
 * The base of tests that need a real device. After each test it checks that no device has a live
 * buffer, event or pending command. A test that hangs fails after two minutes.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
public abstract class DeviceFixture implements Fixture {
  private final Deque<AutoCloseable> resources = new ConcurrentLinkedDeque<>();
  private final List<Opened> own = new CopyOnWriteArrayList<>();
  private Opened shared;
  private Kernels kernels;

  /** Settings inside the {@code clactor} section, for every device of this class. */
  protected String classSettings() {
    return "";
  }

  /** Opens a device with these settings, which start at the root. Override it for other kinds. */
  protected Opened open(Config overrides) {
    return Opened.of(Clactor.start(overrides));
  }

  /** Opens a device behind the wrapper. Closing it checks that the driver's rules were kept. */
  protected static Opened open(Config overrides, Faults faults) {
    Clactor clactor = faults.start(overrides);
    return new Opened(
        clactor.device(),
        () -> {
          clactor.close();
          assertThat(faults.violations()).as("broken rules of the driver").isEmpty();
          assertThat(faults.nativeObjects()).as("native buffers and events after closing").isZero();
        });
  }

  @Override
  public final synchronized Device device() {
    if (shared == null) {
      shared = open(config(""));
    }
    return shared.device();
  }

  @Override
  public final synchronized Kernels kernels() {
    if (kernels == null) {
      kernels = new Kernels(device());
    }
    return kernels;
  }

  @Override
  public final Opened openOwn(String settings) {
    return adopt(open(config(settings)));
  }

  /** A device for this test alone, behind the wrapper that {@code faults} controls. */
  public final Opened openOwn(String settings, Faults faults) {
    closeLater(faults::release);
    return adopt(open(config(settings), faults));
  }

  /** The device of {@link #openOwn(String, Faults)}. */
  public final Device ownDevice(String settings, Faults faults) {
    return openOwn(settings, faults).device();
  }

  /** Keeps the device's actor inside the driver, on {@code command}, until {@code returns}. */
  public final CompletableFuture<Event> holdActor(
      Device device, Faults faults, Command command, CompletableFuture<Void> returns) {
    CompletableFuture<Void> entered = gate();
    faults.observe(
        operation -> {
          entered.complete(null);
          returns.join();
        });
    CompletableFuture<Event> held = device.submit(command);
    entered.join();
    return held;
  }

  /** Checks a device for leaks after this test, and then closes it. */
  public final Opened adopt(Opened opened) {
    own.add(opened);
    return opened;
  }

  @Override
  public final <T extends AutoCloseable> T closeLater(T resource) {
    resources.push(resource);
    return resource;
  }

  private Config config(String settings) {
    return Checks.settings(settings).withFallback(Checks.settings(classSettings()));
  }

  @AfterEach
  final void nothingIsLeft() throws Exception {
    List<Opened> devices = List.copyOf(own);
    own.clear();
    try {
      while (!resources.isEmpty()) {
        resources.pop().close();
      }
      devices.forEach(opened -> Checks.assertIdle(opened.device()));
      if (shared != null) {
        Checks.assertIdle(shared.device());
      }
    } catch (Exception | AssertionError e) {
      closeShared(); // So that one leak fails one test.
      throw e;
    } finally {
      devices.forEach(opened -> opened.closer().run());
    }
  }

  @AfterAll
  final synchronized void closeShared() {
    Opened closing = shared;
    shared = null;
    kernels = null;
    if (closing != null) {
      closing.closer().run();
    }
  }
}
