package io.clactor.internal.driver.jocl;

import com.typesafe.config.Config;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compiled programs on disk, a file each. Safe on any thread, and for many processes at once.
 * Trouble with the disk is logged and never fails a build.
 */
final class ProgramCache {
  private static final Logger LOG = LoggerFactory.getLogger(ProgramCache.class);
  private static final int DIGEST_BYTES = 32;

  /** Entries and unfinished ones. Nothing else in the folder is ever deleted. */
  private static final Pattern OWN_FILE =
      Pattern.compile("\\p{XDigit}{64}\\.program|clactor-\\d+\\.part");

  private record Stored(Path file, long bytes, FileTime used) {}

  private final boolean enabled;
  private final Path folder;
  private final long maxBytes;
  private final AtomicBoolean warned = new AtomicBoolean();

  private ProgramCache(boolean enabled, Path folder, long maxBytes) {
    this.enabled = enabled;
    this.folder = folder;
    this.maxBytes = maxBytes;
  }

  /** The cache that the {@code clactor.program-cache} section describes. */
  static ProgramCache from(Config settings) {
    String directory = settings.getString("directory");
    Path folder =
        directory.isEmpty() ? userCaches().resolve("clactor/programs") : Path.of(directory);
    // A user with no home has "?" for one, which must not become a folder in the working directory.
    boolean placed = !directory.isEmpty() || folder.isAbsolute();
    return new ProgramCache(
        settings.getBoolean("enabled") && placed, folder, settings.getBytes("max-size"));
  }

  private static Path userCaches() {
    Path chosen = Path.of(System.getenv().getOrDefault("XDG_CACHE_HOME", ""));
    return chosen.isAbsolute() ? chosen : Path.of(System.getProperty("user.home"), ".cache");
  }

  static String key(List<String> identity) {
    MessageDigest digest = sha256();
    Stream.concat(Stream.of(CachedProgram.FORMAT), identity.stream())
        .forEach(part -> digest.update((part + '\0').getBytes(StandardCharsets.UTF_8)));
    return HexFormat.of().formatHex(digest.digest());
  }

  long maxEntryBytes() {
    return Math.min(maxBytes, 1 << 30);
  }

  /** Whether it is on and has a private folder, which it makes if need be. A binary is code. */
  boolean isUsable() {
    if (!enabled) {
      return false;
    }
    try {
      if (folder.getFileSystem().supportedFileAttributeViews().contains("posix")) {
        if (!Files.isDirectory(folder)) {
          Files.createDirectories(
              folder,
              PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        }
        requirePrivate();
      } else {
        Files.createDirectories(folder);
      }
      return true;
    } catch (IOException e) {
      warn(e);
      return false;
    }
  }

  private void requirePrivate() throws IOException {
    PosixFileAttributes attributes = Files.readAttributes(folder, PosixFileAttributes.class);
    if (attributes.permissions().contains(PosixFilePermission.GROUP_WRITE)
        || attributes.permissions().contains(PosixFilePermission.OTHERS_WRITE)) {
      throw new IOException("others can write to it; chmod 700 it");
    }
    // A new file tells who we are, even where the user has no name.
    Path probe = Files.createTempFile("clactor-", ".owner");
    try {
      if (!attributes.owner().equals(Files.getOwner(probe))) {
        throw new IOException("it belongs to " + attributes.owner());
      }
    } finally {
      Files.deleteIfExists(probe);
    }
  }

  /** The program under this key, unless it is missing or damaged. */
  Optional<CachedProgram> load(String key) {
    Path file = file(key);
    try (InputStream in = Files.newInputStream(file)) {
      byte[] checksum = in.readNBytes(DIGEST_BYTES);
      byte[] body = in.readNBytes((int) maxEntryBytes());
      if (!MessageDigest.isEqual(checksum, checksum(key, body))) {
        LOG.info("{} is damaged, so its program is built again", file);
        return Optional.empty();
      }
      Files.setLastModifiedTime(file, FileTime.from(Instant.now()));
      return Optional.of(CachedProgram.decode(body));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    } catch (IOException e) {
      warn(e);
      return Optional.empty();
    }
  }

  void store(String key, CachedProgram program) {
    try {
      byte[] body = program.encode();
      if (DIGEST_BYTES + body.length > maxEntryBytes()) {
        return;
      }
      Path part = Files.createTempFile(folder, "clactor-", ".part");
      try {
        Files.write(part, checksum(key, body));
        Files.write(part, body, StandardOpenOption.APPEND);
        Files.move(part, file(key), StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(part);
      }
      trim();
    } catch (IOException e) {
      warn(e);
    } catch (UncheckedIOException e) {
      warn(e);
    }
  }

  private void trim() throws IOException {
    List<Stored> stored;
    try (Stream<Path> files = Files.list(folder)) {
      stored =
          files
              .filter(file -> OWN_FILE.matcher(String.valueOf(file.getFileName())).matches())
              .flatMap(ProgramCache::examine)
              .sorted(Comparator.comparing(Stored::used).reversed())
              .toList();
    }
    long total = 0;
    for (Stored entry : stored) {
      total += entry.bytes();
      if (total > maxBytes) {
        Files.deleteIfExists(entry.file());
      }
    }
  }

  private static Stream<Stored> examine(Path file) {
    try {
      BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
      return Stream.of(new Stored(file, attributes.size(), attributes.lastModifiedTime()));
    } catch (IOException e) {
      return Stream.empty(); // Another process has just deleted or renamed it.
    }
  }

  private Path file(String key) {
    return folder.resolve(key + ".program");
  }

  private void warn(Exception cause) {
    if (!warned.getAndSet(true)) {
      LOG.warn(
          "The program cache in {} cannot be used (see clactor.program-cache): {}",
          folder,
          cause.toString());
    }
  }

  /** It covers the key too, so that a file under another's name counts as damaged. */
  private static byte[] checksum(String key, byte[] body) {
    MessageDigest digest = sha256();
    digest.update(key.getBytes(StandardCharsets.US_ASCII));
    return digest.digest(body);
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JVM has SHA-256", e);
    }
  }
}
