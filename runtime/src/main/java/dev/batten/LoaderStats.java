package dev.batten;

import java.util.Collections;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A loader's counts since it was built. They are exact for scopes that have ended; the loads and
 * hits of a thread that is still running may be counted late.
 *
 * @param loads keys requested, repeats included
 * @param hits loads whose key was already cached, queued or in flight
 * @param calls calls of the batch function
 * @param keys keys passed to it
 * @param failures calls that threw
 * @param failedKeys keys that such calls left without a result, or that {@code perKey} failed
 * @param scopelessLoads loads made outside any scope
 * @param batchSizes calls by size: each key is a power of two, and counts the calls no larger than
 *     it and larger than half of it; empty buckets are omitted
 * @param flushes calls by the reason for their dispatch; every reason is present
 */
public record LoaderStats(
    long loads,
    long hits,
    long calls,
    long keys,
    long failures,
    long failedKeys,
    long scopelessLoads,
    SortedMap<Long, Long> batchSizes,
    Map<FlushReason, Long> flushes) {

  /** Copies the maps. */
  public LoaderStats {
    batchSizes = Collections.unmodifiableSortedMap(new TreeMap<>(batchSizes));
    flushes = Collections.unmodifiableMap(new TreeMap<>(flushes));
  }

  /** {@return the mean number of keys in a call, or zero before the first} */
  public double meanBatchSize() {
    return calls == 0 ? 0 : (double) keys / calls;
  }

  /** {@return the fraction of loads that were hits, or zero before the first} */
  public double hitRate() {
    return loads == 0 ? 0 : (double) hits / loads;
  }

  /**
   * Subtracts an earlier snapshot. A count that would be negative is zero.
   *
   * @param other the same loader's earlier statistics
   * @return the counts since {@code other}
   */
  public LoaderStats minus(LoaderStats other) {
    var sizes = new TreeMap<>(subtract(batchSizes, other.batchSizes));
    sizes.values().removeIf(count -> count == 0);
    return new LoaderStats(
        Math.max(0, loads - other.loads),
        Math.max(0, hits - other.hits),
        Math.max(0, calls - other.calls),
        Math.max(0, keys - other.keys),
        Math.max(0, failures - other.failures),
        Math.max(0, failedKeys - other.failedKeys),
        Math.max(0, scopelessLoads - other.scopelessLoads),
        sizes,
        subtract(flushes, other.flushes));
  }

  private static <K> Map<K, Long> subtract(Map<K, Long> counts, Map<K, Long> earlierCounts) {
    var differences = new TreeMap<>(counts);
    differences.replaceAll(
        (key, count) -> Math.max(0, count - earlierCounts.getOrDefault(key, 0L)));
    return differences;
  }
}
