package dev.batten.internal.batch;

import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.internal.call.LoadEntry;
import dev.batten.internal.call.LoaderConfig;
import dev.batten.internal.call.LoaderState;
import dev.batten.internal.context.LoadHistory;
import dev.batten.internal.scope.Scope;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One loader's state in one scope: its partitions, and what spans them. Guarded by the scope's
 * lock, unless a member says otherwise.
 */
@SuppressWarnings("GuardedBy") // Callers hold the scope's lock, which the checker cannot follow.
final class LoaderCache {
  /** With more partitions than this, an invalidation uses an index instead of visiting each. */
  private static final int MAX_UNINDEXED_PARTITIONS = 8;

  private static final int MIN_SWEEP_THRESHOLD = 1024;

  private record PartitionKey(@Nullable Object identity, @Nullable Object splitValue) {}

  private final Scope scope;
  private final LoaderState<?, ?> loader;

  /** The loader's bit in a {@link LoadHistory}; zero after the scope's first 64 loaders. */
  private final long loaderBit;

  private final Partition defaultPartition;

  /** The partitions with an identity or a split value. Read and filled without the lock. */
  private final @Nullable Map<PartitionKey, Partition> partitions;

  /** Every entry with its partition, by the hash of its key. */
  @GuardedBy("scope")
  private @Nullable Map<Integer, Map<LoadEntry<?>, Partition>> index;

  /** If there is a {@code maxCacheSize}: the complete entries, oldest first. */
  @GuardedBy("scope")
  private final @Nullable LinkedHashMap<LoadEntry<?>, Partition> cachedEntries;

  @GuardedBy("scope")
  private int sweepThreshold = MIN_SWEEP_THRESHOLD;

  /** Null unless the scope is serial. */
  private final @Nullable InvalidationLog invalidationLog;

  LoaderCache(Scope scope, LoaderState<?, ?> loader, long loaderBit) {
    this.scope = scope;
    this.loader = loader;
    this.loaderBit = loaderBit;
    this.partitions =
        scope.hasIdentityBridges() || loader.hasPerKeyRules() ? new ConcurrentHashMap<>() : null;
    this.cachedEntries = loader.getLimits().maxCacheSize() > 0 ? new LinkedHashMap<>() : null;
    this.invalidationLog = scope.isSerial() ? new InvalidationLog() : null;
    this.defaultPartition = new Partition(this, null, null);
  }

  Scope getScope() {
    return scope;
  }

  LoaderState<?, ?> getLoader() {
    return loader;
  }

  long getLoaderBit() {
    return loaderBit;
  }

  boolean isPartitioned() {
    return partitions != null;
  }

  @Nullable InvalidationLog getInvalidationLog() {
    return invalidationLog;
  }

  /** Runs the identity's and the split value's {@code equals}, so call it without the lock. */
  Partition getOrCreatePartition(@Nullable Object identity, @Nullable Object splitValue) {
    if (partitions == null || (identity == null && splitValue == null)) {
      return defaultPartition;
    }
    var key = new PartitionKey(identity, splitValue);
    Partition partition = partitions.get(key);
    if (partition != null) {
      return partition;
    }
    var created = new Partition(this, identity, splitValue);
    return requireNonNullElse(partitions.putIfAbsent(key, created), created);
  }

  /** Keeps the partitions of a loader that caches nothing from accumulating in a long scope. */
  void removeIdlePartitions() {
    if (partitions != null
        && loader.getConfig().has(LoaderConfig.Flag.UNCACHED)
        && partitions.size() > sweepThreshold) {
      partitions.values().removeIf(partition -> !partition.hasOpenBatch());
      sweepThreshold = MIN_SWEEP_THRESHOLD + 2 * partitions.size();
    }
  }

  void onAdded(LoadEntry<?> entry, Partition partition) {
    if (index != null) {
      index.computeIfAbsent(entry.getHash(), _ -> new HashMap<>(2)).put(entry, partition);
    }
  }

  void onRemoved(LoadEntry<?> entry) {
    if (index != null) {
      Map<LoadEntry<?>, Partition> entries = index.get(entry.getHash());
      if (entries != null && entries.remove(entry) != null && entries.isEmpty()) {
        index.remove(entry.getHash());
      }
    }
    if (cachedEntries != null) {
      cachedEntries.remove(entry);
    }
  }

  /** Counts an entry that has its result against {@code maxCacheSize}, and evicts the oldest. */
  void onCached(LoadEntry<?> entry, Partition partition) {
    if (cachedEntries != null) {
      cachedEntries.put(entry, partition);
      if (cachedEntries.size() > loader.getLimits().maxCacheSize()) {
        Map.Entry<LoadEntry<?>, Partition> oldest = cachedEntries.firstEntry();
        oldest.getValue().remove(oldest.getKey());
      }
    }
  }

  void invalidate(Object cacheKey, int hash) {
    if (invalidationLog != null) {
      invalidationLog.recordInvalidation(cacheKey);
    }
    for (Partition partition : findPartitions(hash)) {
      partition.invalidate(cacheKey, hash);
    }
  }

  void invalidateAll() {
    if (invalidationLog != null) {
      invalidationLog.recordInvalidation(null);
    }
    findPartitions(null).forEach(Partition::clear);
    if (index != null) {
      index = new HashMap<>();
    }
    if (cachedEntries != null) {
      cachedEntries.clear();
    }
  }

  void invalidateFetched() {
    for (Partition partition : findPartitions(null)) {
      List<LoadEntry<?>> entries = new ArrayList<>();
      partition.forEachEntry(entries::add);
      entries.stream().filter(entry -> !entry.isPrimedByTask()).forEach(partition::evict);
    }
  }

  /** Returns the partitions that may have an entry with the hash, or any entry if that is null. */
  private List<Partition> findPartitions(@Nullable Integer hash) {
    if (partitions == null) {
      return List.of(defaultPartition);
    }
    if (index == null) {
      List<Partition> all = new ArrayList<>(partitions.values());
      all.add(defaultPartition);
      if (all.size() <= MAX_UNINDEXED_PARTITIONS) {
        return List.copyOf(all);
      }
      index = new HashMap<>();
      all.forEach(partition -> partition.forEachEntry(entry -> onAdded(entry, partition)));
    }
    Stream<Map<LoadEntry<?>, Partition>> groups =
        hash == null ? index.values().stream() : Stream.ofNullable(index.get(hash));
    return groups.flatMap(entries -> entries.values().stream()).distinct().toList();
  }
}
