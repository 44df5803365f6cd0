package dev.batten.internal.context;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Detects a cycle among a request's nested loads, however their keys are spread over batches.
 *
 * <p>It records the deepest level at which each key has been fetched. A key at level n was needed
 * by some key at level n - 1 or deeper. So if no key is left at one level while others are deeper,
 * each of the deeper keys is needed by another of them, which is possible only in a cycle.
 */
public final class CycleDetector {
  /** Shallower levels are not recorded, so ordinary nesting costs nothing and may repeat keys. */
  static final int FIRST_LEVEL = 12;

  @GuardedBy("this")
  private @Nullable Map<Object, Integer> levelByKey;

  @GuardedBy("this")
  private @Nullable Map<Integer, Integer> keyCountByLevel;

  /** Creates a detector that has seen no key. */
  public CycleDetector() {}

  /** Records that the keys are fetched at {@code level}. Returns whether that proves a cycle. */
  synchronized boolean record(List<Object> keys, int level) {
    if (levelByKey == null || keyCountByLevel == null) {
      levelByKey = new HashMap<>();
      keyCountByLevel = new HashMap<>();
    }
    Set<Integer> emptiedLevels = new HashSet<>();
    for (Object key : keys) {
      Integer previous = levelByKey.get(key);
      if (previous == null || previous < level) {
        levelByKey.put(key, level);
        keyCountByLevel.merge(level, 1, Integer::sum);
        if (previous != null && keyCountByLevel.merge(previous, -1, Integer::sum) == 0) {
          emptiedLevels.add(previous);
        }
      }
    }
    if (emptiedLevels.isEmpty()) {
      return false;
    }
    // The failure unwinds the recursion. Later loads of the request may be acyclic.
    levelByKey.clear();
    keyCountByLevel.clear();
    return true;
  }
}
