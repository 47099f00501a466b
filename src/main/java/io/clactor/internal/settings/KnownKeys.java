package io.clactor.internal.settings;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigUtil;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the keys that reference.conf does not have, which would otherwise be ignored unseen, and
 * values that are not of their defaults' types.
 */
public final class KnownKeys {
  private static final Logger LOG = LoggerFactory.getLogger(KnownKeys.class);

  /** A block that has this entry, as that of the tenants does, takes any name in its place. */
  private static final String ANY_NAME = "default";

  private final SettingReader read;
  private final ConfigObject defaults;
  private final List<String> complaints = new ArrayList<>();

  private KnownKeys(Config section, ConfigObject defaults) {
    this.read = new SettingReader(section);
    this.defaults = defaults;
  }

  /**
   * Logs a warning for each unknown key of a {@code clactor} section.
   *
   * @param defaults that section of reference.conf
   * @throws ConfigException for a value of the wrong type, and for unknown keys under {@code
   *     clactor.strict-settings}
   */
  public static void check(Config section, ConfigObject defaults) {
    KnownKeys keys = new KnownKeys(section, defaults);
    keys.compare(List.of("clactor"), section.root(), defaults);
    Collections.sort(keys.complaints);
    if (keys.read.flag("strict-settings") && !keys.complaints.isEmpty()) {
      throw new ConfigException.Generic(
          String.join("\n", keys.complaints) + "\n(clactor.strict-settings is on)");
    }
    for (String complaint : keys.complaints) {
      LOG.warn(complaint);
    }
  }

  /** Whether a block holds Pekko's settings, of which reference.conf shows only a few. */
  static boolean isPekkos(String name) {
    return name.equals("system-defaults")
        || name.equals("link-dispatcher")
        || name.equals("device-dispatcher")
        || name.equals("device-mailbox");
  }

  @SuppressWarnings("ReferenceEquality") // A default that nothing overrides is the same object.
  private void compare(List<String> path, ConfigObject given, ConfigObject known) {

    for (Map.Entry<String, ConfigValue> entry : given.entrySet()) {
      ConfigValue value = entry.getValue();
      ConfigValue usual = known.getOrDefault(entry.getKey(), known.get(ANY_NAME));
      List<String> key = with(path, entry.getKey());
      if (usual == null) {
        complain(key, value);
      } else if (usual instanceof ConfigObject block && !isPekkos(entry.getKey())) {
        if (value instanceof ConfigObject inner) {
          compare(key, inner, block);
        } else if (value.valueType() != ConfigValueType.NULL) {
          throw SettingReader.wrongType(
              ConfigUtil.joinPath(key),
              value,
              "must be a block with keys out of " + block.keySet().stream().sorted().toList());
        }
      } else if (!(usual instanceof ConfigObject)
          && value.valueType() != ConfigValueType.NULL
          && value != usual) {
        read.check(ConfigUtil.joinPath(key.subList(1, key.size())), typeOf(usual));
      }
    }
  }

  private static Setting.Type typeOf(ConfigValue usual) {
    try {
      return Setting.typeOf(usual);
    } catch (ConfigException.NotResolved fromTheEnvironment) {
      return Setting.Type.TEXT;
    }
  }

  private void complain(List<String> key, ConfigValue value) {
    if (value instanceof ConfigObject block) {
      block.forEach((name, inner) -> complain(with(key, name), inner));
    } else if (value.valueType() != ConfigValueType.NULL) {
      complaints.add(
          "%s is no setting (%s). The nearest is %s."
              .formatted(
                  ConfigUtil.joinPath(key),
                  value.origin().description(),
                  ConfigUtil.joinPath(nearest(key))));
    }
  }

  /** A key may be misspelt or in the wrong block, so both it and its last part are compared. */
  private List<String> nearest(List<String> unknown) {
    List<List<String>> candidates = new ArrayList<>();
    collect(List.of("clactor"), defaults, unknown, candidates);
    return Collections.min(
        candidates,
        Comparator.<List<String>>comparingInt(
                known ->
                    distance(String.join("", known), String.join("", unknown))
                        + distance(known.get(known.size() - 1), unknown.get(unknown.size() - 1)))
            .thenComparing(Object::toString));
  }

  private static void collect(
      List<String> path, ConfigValue value, List<String> unknown, List<List<String>> keys) {
    if (value instanceof ConfigObject block) {
      boolean named =
          unknown.size() > path.size() + 1 && unknown.subList(0, path.size()).equals(path);
      block.forEach(
          (name, inner) ->
              collect(
                  with(path, named && name.equals(ANY_NAME) ? unknown.get(path.size()) : name),
                  inner,
                  unknown,
                  keys));
    } else {
      keys.add(path);
    }
  }

  /** Levenshtein's distance, with no regard to case and dashes. */
  private static int distance(String one, String other) {
    String from = one.toLowerCase(Locale.ROOT).replace("-", "");
    String to = other.toLowerCase(Locale.ROOT).replace("-", "");
    int[] row = new int[to.length() + 1];
    Arrays.setAll(row, j -> j);
    for (int i = 0; i < from.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 1; j < row.length; j++) {
        int replace = diagonal + (from.charAt(i) == to.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replace, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[to.length()];
  }

  private static List<String> with(List<String> path, String name) {
    List<String> longer = new ArrayList<>(path);
    longer.add(name);
    return longer;
  }
}
