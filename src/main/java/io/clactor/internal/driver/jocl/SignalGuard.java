package io.clactor.internal.driver.jocl;

import com.sun.jna.Function;
import com.sun.jna.Library;
import com.sun.jna.Memory;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps PoCL and LLVM from taking the JVM's signals, on which its null checks, divisions,
 * safepoints and thread dumps rest.
 *
 * <p>PoCL installs a SIGFPE handler unless a variable forbids it. LLVM installs handlers for most
 * signals the first time that it writes a file, and never again while it believes them installed.
 * So the guard sets the variable and saves the handlers before the first OpenCL call, lets the
 * loader bring in whatever drivers it finds, makes each LLVM among them install its handlers now,
 * and puts the JVM's back.
 */
final class SignalGuard {
  private static final Logger LOG = LoggerFactory.getLogger(SignalGuard.class);

  /** {@code llvm::sys::SetInterruptFunction}, which does nothing else when it is given null. */
  private static final String INSTALL_HANDLERS = "_ZN4llvm3sys20SetInterruptFunctionEPFvvE";

  /** RTLD_LAZY and RTLD_NOLOAD, and not RTLD_GLOBAL, which would mix the symbols of two LLVMs. */
  private static final Map<String, Integer> ALREADY_LOADED =
      Map.of(Library.OPTION_OPEN_FLAGS, 0x1 | 0x4);

  /** The standard signals that can be caught, starting with those that a busy JVM raises. */
  private static final int[] SIGNALS =
      IntStream.concat(IntStream.of(11, 8, 7, 4), IntStream.range(1, 32))
          .filter(signal -> signal != 9 && signal != 19)
          .distinct()
          .toArray();

  /** Room for any C library's {@code struct sigaction}, whose first member is the handler. */
  private static final int ACTION_BYTES = 256;

  private static final int MAX_TRIES = 100;

  private final NativeLibrary libc = NativeLibrary.getInstance(Platform.C_LIBRARY_NAME);
  private final Function sigaction = libc.getFunction("sigaction");
  private final Memory[] saved = new Memory[SIGNALS.length];
  private final Memory current = new Memory(ACTION_BYTES);

  private SignalGuard() {
    for (int i = 0; i < SIGNALS.length; i++) {
      saved[i] = new Memory(ACTION_BYTES);
      sigaction.invokeInt(new @Nullable Object[] {SIGNALS[i], null, saved[i]});
    }
  }

  /** Runs the process's first OpenCL calls, which must load and start every driver. */
  static <T> T around(Supplier<T> firstCalls) {
    if (!Platform.isLinux()) {
      return firstCalls.get();
    }
    SignalGuard guard = new SignalGuard();
    guard.forbidPoclHandler();
    try {
      return firstCalls.get();
    } finally {
      guard.restore();
      guard.settleCompilers();
    }
  }

  private void forbidPoclHandler() {
    // The JDK's libjsig puts PoCL's handler behind the JVM's, where it lets a kernel divide by 0.
    if (libraries("libjsig").isEmpty()) {
      libc.getFunction("setenv").invokeInt(new Object[] {"POCL_SIGFPE_HANDLER", "0", 1});
    }
  }

  private void settleCompilers() {
    for (String path : libraries("libLLVM|libpocl")) {
      Function install;
      try {
        install = NativeLibrary.getInstance(path, ALREADY_LOADED).getFunction(INSTALL_HANDLERS);
      } catch (UnsatisfiedLinkError e) {
        LOG.debug("{} has no LLVM signal handlers to settle", path, e);
        continue;
      }
      // A signal that comes before the restore makes LLVM withdraw its handlers, to install them
      // again later. It has settled only when asking changes nothing.
      int tries = 0;
      do {
        install.invokeVoid(new @Nullable Object[] {null});
      } while (restore() && ++tries < MAX_TRIES);
    }
  }

  /** Puts the saved handlers back, and says whether any had been replaced. */
  private boolean restore() {
    boolean replaced = false;
    for (int i = 0; i < SIGNALS.length; i++) {
      sigaction.invokeInt(new Object[] {SIGNALS[i], saved[i], current});
      replaced |= current.getLong(0) != saved[i].getLong(0);
    }
    return replaced;
  }

  private static List<String> libraries(String regex) {
    try {
      return LoadedLibraries.named(regex);
    } catch (IOException e) {
      LOG.warn(
          "Cannot list the loaded libraries, so a driver may take the JVM's signals; preload the JDK's libjsig",
          e);
      return List.of();
    }
  }
}
