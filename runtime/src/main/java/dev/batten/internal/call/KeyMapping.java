package dev.batten.internal.call;

import static java.util.Objects.requireNonNullElse;

import dev.batten.BatchFunction;
import dev.batten.internal.scope.Completion;
import dev.batten.internal.scope.Failure;
import dev.batten.internal.util.Preconditions;
import dev.batten.internal.util.RequestedKeys;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The distinct keys of one call, and the mapping of the function's results back to the entries.
 * Confined to the call's thread, except as {@link BatchFunction.Results}, which is thread-safe.
 */
final class KeyMapping implements BatchFunction.Results<Object, Object> {
  private final LoaderState<Object, Object> loader;

  /** The entries of one batch are adjacent. */
  private final LoadEntry<?>[] entries;

  /** For each entry the index of its key; null if the two indexes are always equal. */
  private final int @Nullable [] keyIndexes;

  private final RequestedKeys<Object> keys;

  /** For each key its value, a {@link Failure}, or null if it has no result. */
  private final @Nullable Object[] results;

  /** For {@code perKey}, while the function runs: the entry indexes of each key with no result. */
  private volatile @Nullable Map<Object, List<Integer>> pendingEntries;

  @SuppressWarnings("unchecked")
  KeyMapping(LoaderState<?, ?> loader, LoadEntry<?>[] entries, boolean mayContainDuplicates) {
    this.loader = (LoaderState<Object, Object>) loader;
    this.entries = entries;
    var distinctKeys = new Object[entries.length];
    int count = 0;
    if (mayContainDuplicates) {
      keyIndexes = new int[entries.length];
      Map<Object, Integer> indexByCacheKey = HashMap.newHashMap(entries.length);
      for (int i = 0; i < entries.length; i++) {
        Integer existing = indexByCacheKey.putIfAbsent(entries[i].getCacheKey(), count);
        keyIndexes[i] = existing == null ? count : existing;
        if (existing == null) {
          distinctKeys[count++] = entries[i].getKey();
        }
      }
    } else {
      keyIndexes = null;
      for (LoadEntry<?> entry : entries) {
        distinctKeys[count++] = entry.getKey();
      }
    }
    keys =
        new RequestedKeys<>(
            count == distinctKeys.length ? distinctKeys : Arrays.copyOf(distinctKeys, count),
            this.loader.getConfig().cacheKeyFunction());
    results = new Object[count];
  }

  int getKeyCount() {
    return results.length;
  }

  /** Returns the cache keys, each paired with {@code qualifier}. */
  List<Object> getQualifiedKeys(Object qualifier) {
    return Arrays.stream(entries)
        .<Object>map(entry -> List.of(qualifier, entry.getCacheKey()))
        .toList();
  }

  /** Counts the keys that have failed, given whether the function threw. */
  int countFailedKeys(boolean callFailed) {
    int count = 0;
    if (callFailed || loader.getProducer() != null) {
      for (Object result : results) {
        count += result instanceof Failure || (callFailed && result == null) ? 1 : 0;
      }
    }
    return count;
  }

  private int getKeyIndex(int entryIndex) {
    return keyIndexes == null ? entryIndex : keyIndexes[entryIndex];
  }

  /** Runs the batch function. */
  void fetch() throws Exception {
    BatchFunction.Producer<Object, Object> producer = loader.getProducer();
    if (producer != null) {
      fetchPerKey(producer);
      return;
    }
    Map<Object, Object> values = loader.getFunction().fetch(keys);
    if (values == null) {
      throw new IllegalStateException(
          loader + ": the batch function returned null. Return an empty map for no values.");
    }
    try {
      copyValues(values);
    } catch (Throwable t) {
      Arrays.fill(results, null); // The map's own code failed, which fails every key.
      throw t;
    }
  }

  private void copyValues(Map<Object, Object> values) {
    IdentityHashMap<Object, Object> valuesByRequestedKey = null;
    for (int i = 0; i < results.length; i++) {
      Object key = keys.get(i);
      results[i] = values.get(key);
      if (results[i] == null && loader.getConfig().cacheKeyFunction() != null) {
        if (valuesByRequestedKey == null) {
          valuesByRequestedKey = new IdentityHashMap<>();
          for (Map.Entry<Object, Object> value : values.entrySet()) {
            valuesByRequestedKey.putIfAbsent(
                RequestedKeys.resolve(keys, value.getKey()), value.getValue());
          }
        }
        results[i] = valuesByRequestedKey.get(key);
      }
    }
  }

  private void fetchPerKey(BatchFunction.Producer<Object, Object> producer) throws Exception {
    Map<Object, List<Integer>> indexesByKey = new HashMap<>();
    for (int i = 0; i < entries.length; i++) {
      indexesByKey.computeIfAbsent(keys.get(getKeyIndex(i)), _ -> new ArrayList<>(1)).add(i);
    }
    pendingEntries = indexesByKey;
    try {
      producer.fetch(keys, this);
    } finally {
      synchronized (this) {
        pendingEntries = null;
      }
    }
  }

  /** Returns the index after the entries of {@code batch}, which begin at {@code fromIndex}. */
  int findEndIndex(Batch batch, int fromIndex) {
    int index = fromIndex;
    while (index < entries.length && entries[index].getOwner() == batch) {
      index++;
    }
    return index;
  }

  /**
   * Completes the entries of {@code batch}, under its lock.
   *
   * @param defaultResult for the keys without a result; null to leave their entries incomplete
   */
  void completeEntries(Batch batch, int fromIndex, @Nullable Object defaultResult) {
    for (int i = fromIndex; i < entries.length && entries[i].getOwner() == batch; i++) {
      Object result = results[getKeyIndex(i)];
      result = result != null ? result : defaultResult;
      if (result != null) {
        batch.complete(entries[i], result);
      }
    }
  }

  @Override
  public void put(Object key, @Nullable Object value) {
    completeKey(key, requireNonNullElse(value, Completion.NO_VALUE));
  }

  @Override
  public void fail(Object key, Throwable failure) {
    completeKey(key, new Failure(Preconditions.requireNonNull(failure, "failure"), true));
  }

  private void completeKey(Object key, Object result) {
    Object requestedKey = RequestedKeys.resolve(keys, Preconditions.requireNonNull(key, "key"));
    List<Integer> entryIndexes;
    synchronized (this) {
      Map<Object, List<Integer>> indexesByKey = pendingEntries;
      if (indexesByKey == null) {
        throw new IllegalStateException(
            loader
                + ": a result was given after the perKey function had returned. Wait for all"
                + " results inside the function.");
      }
      entryIndexes = indexesByKey.remove(requestedKey);
      if (entryIndexes == null) {
        return;
      }
      results[getKeyIndex(entryIndexes.getFirst())] = result;
    }
    for (int index : entryIndexes) {
      var batch = (Batch) entries[index].getOwner();
      batch.submit(() -> batch.complete(entries[index], result));
    }
  }
}
