package io.clactor.internal.support;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigUtil;
import io.clactor.internal.settings.SettingReader;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;

/**
 * The checked values of the {@code clactor} section, which reference.conf explains. Times are in
 * nanoseconds.
 */
public final class Settings {
  /** How the end of a command is noticed. */
  public enum Completion {
    AUTO,
    CALLBACKS,
    POLLING
  }

  /** One tenant's weight and quotas, and the path of their settings. */
  public record Share(String path, double weight, long commands, long bytes) {}

  private static final long LEAST_STAGED_BYTES = 256 << 10;

  private static final int CORES_TO_SPARE_ONE = 8;
  private static final long AUTO_LONGEST_SPIN = 2_000_000;

  /** A fork-join pool can have no more threads, and no driver has use for more queues. */
  private static final int MOST_THREADS = 32_767;

  private final SettingReader read;
  public final Config config;
  public final String device;
  public final boolean isolated;
  public final long shutdownTimeout;
  public final boolean outOfOrder;
  public final boolean profiling;
  public final int lanes;
  public final Optional<Boolean> nativeOutOfOrder;
  public final Completion completion;
  public final long spin;
  public final long longestSpin;
  public final long watchdogInterval;
  public final long timeLimit;
  public final long afterTimeout;
  public final int pendingCommands;
  public final int waitingRequests;
  public final OptionalLong deviceMemory;
  public final long pinnedMemory;
  public final long stagedBytes;
  public final int spoiledRanges;
  public final int cachedPrograms;
  public final long poolSize;
  public final long poolIdleTime;
  public final boolean recordSites;
  public final boolean fusion;
  public final Share defaultShare;
  public final Map<String, Share> shares = new HashMap<>();
  public final long minBackoff;
  public final long maxBackoff;
  public final long restartWait;
  final int completionThreads;
  public final int copyThreads;
  public final int hostTaskThreads;
  final int buildThreads;

  /** Reads the section, and throws {@link ConfigException} for a value that cannot work. */
  public Settings(Config section) {
    config = section;
    read = new SettingReader(section);
    device = read.text("device").strip();
    isolated = read.choice("isolation", "none", "process").equals("process");
    shutdownTimeout = nanos("shutdown-timeout", 0);
    outOfOrder = read.flag("queue.out-of-order");
    profiling = read.flag("queue.profiling");
    lanes = read.count("queue.lanes", 1, MOST_THREADS);
    nativeOutOfOrder =
        read.is("queue.native-out-of-order", "auto")
            ? Optional.empty()
            : Optional.of(read.flag("queue.native-out-of-order"));
    completion =
        Completion.valueOf(
            read.choice("queue.completion", "auto", "callbacks", "polling")
                .toUpperCase(Locale.ROOT));
    spin = nanos("queue.spin", 0);
    watchdogInterval = nanos("queue.watchdog-interval", 1);
    timeLimit = nanos("queue.time-limit", 1);
    afterTimeout = nanos("queue.after-timeout", 1);
    pendingCommands = read.count("limits.pending-commands", 1);
    waitingRequests = read.count("limits.waiting-requests", 0);
    deviceMemory =
        read.is("limits.device-memory", "auto")
            ? OptionalLong.empty()
            : OptionalLong.of(read.bytes("limits.device-memory", 1));
    pinnedMemory = read.bytes("limits.pinned-memory", 0);
    stagedBytes = read.bytes("limits.staged-bytes", LEAST_STAGED_BYTES);
    spoiledRanges = read.count("limits.spoiled-ranges", 1);
    cachedPrograms = read.count("limits.cached-programs", 0);
    poolSize = read.bytes("memory.pool-size", 0);
    poolIdleTime = nanos("memory.pool-idle-time", 1);
    recordSites = read.flag("memory.record-allocation-sites");
    fusion = read.flag("graph.fusion");
    defaultShare = share("default");
    config.getObject("tenants").keySet().forEach(name -> shares.put(name, share(name)));
    minBackoff = nanos("restart.min-backoff", 1);
    maxBackoff = nanos("restart.max-backoff", 1);
    restartWait = nanos("restart.wait", 1);
    int cores = Runtime.getRuntime().availableProcessors();
    longestSpin =
        read.is("queue.longest-spin", "auto")
            ? (spin > 0 && cores >= CORES_TO_SPARE_ONE ? AUTO_LONGEST_SPIN : 0)
            : nanos("queue.longest-spin", 0);
    completionThreads = threads("completion", Math.max(4, cores / 2));
    copyThreads = threads("copy", Math.max(2, Math.min(12, cores * 3 / 4)));
    hostTaskThreads = threads("host-tasks", Math.max(4, cores));
    buildThreads = threads("build", 2);
    checkTheRest();
  }

  /** What drivers, workers and nodes read much later needs more than a value of the right type. */
  private void checkTheRest() {
    read.counts("sub-devices.compute-units");
    read.nanos("worker.start-timeout", 1);
    read.nanos("worker.silence-limit", 1);
    read.nanos("cluster.silence-limit", 1);
    read.nanos("cluster.resend-interval", 1);
    read.bytes("cluster.models.pending-bytes", 1);
    read.count("cluster.models.active-nodes", 1);
    read.count("cluster.models.max-waiting", 1);
  }

  /** A duration in nanoseconds, cut to a century so that adding it to a clock cannot overflow. */
  public static long nanos(Duration duration) {
    return Math.max(
        0, Math.min(TimeUnit.NANOSECONDS.convert(duration), TimeUnit.DAYS.toNanos(36_500)));
  }

  private long nanos(String path, long least) {
    return nanos(Duration.ofNanos(read.nanos(path, least)));
  }

  private Share share(String tenant) {
    String weight = tenantPath(tenant, "weight");
    String commands = tenantPath(tenant, "pending-commands");
    String memory = tenantPath(tenant, "device-memory");

    return new Share(
        "clactor." + ConfigUtil.joinPath("tenants", tenant),
        read.number(weight, 1e-12, 1e12),
        read.is(commands, "unlimited") ? Long.MAX_VALUE : read.count(commands, 0),
        read.is(memory, "unlimited") ? Long.MAX_VALUE : read.bytes(memory, 0));
  }

  private String tenantPath(String tenant, String key) {
    String own = ConfigUtil.joinPath("tenants", tenant, key);
    return config.hasPath(own) ? own : "tenants.default." + key;
  }

  private int threads(String pool, int auto) {
    return read.is("threads." + pool, "auto")
        ? auto
        : read.count("threads." + pool, 1, MOST_THREADS);
  }
}
