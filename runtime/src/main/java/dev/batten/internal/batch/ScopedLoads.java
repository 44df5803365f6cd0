package dev.batten.internal.batch;

import static java.util.Objects.requireNonNull;

import dev.batten.internal.call.LoadEntry;
import dev.batten.internal.call.LoaderState;
import dev.batten.internal.monitor.ActiveRecorders;
import dev.batten.internal.scope.CurrentParticipant;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.Scope;
import dev.batten.internal.scope.ScopeRunner;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The entry point of every load. It looks keys up in the current scope's cache and queues the
 * misses, for which {@link LoadWaiter} then waits. A thread that cannot use a scope is passed to
 * {@link DirectLoads}.
 */
@SuppressWarnings("GuardedBy") // The checker cannot follow Scope.lock().
public final class ScopedLoads {
  /** The keys of one {@code loadAll} that are queued per acquisition of the lock. */
  private static final int LOCK_CHUNK_SIZE = 1024;

  private ScopedLoads() {}

  /** Returns the key's entry, once it is complete. */
  public static <K, V> LoadEntry<V> load(LoaderState<K, V> loader, K key) {
    Participant participant = CurrentParticipant.get();
    LoadEntry<V> hit = participant == null ? null : findHit(participant, loader, key);
    return hit != null ? hit : requestAndAwait(participant, loader, key);
  }

  /**
   * Serves the common hit: an unobserved load from the loader that the thread used last. It is
   * separate from {@link #request} so that the JIT compiler can inline it into the caller.
   */
  @SuppressWarnings("unchecked")
  private static <K, V> @Nullable LoadEntry<V> findHit(
      Participant participant, LoaderState<K, V> loader, K key) {
    if (!(participant.getAttachment() instanceof LoadCursor cursor)) {
      return null;
    }
    Partition partition = cursor.findRecentPartition(participant, loader);
    if (partition == null
        || key == null
        || !loader.isOwnCacheKey()
        || isObserved(partition.getScope())) {
      return null;
    }
    LoadEntry<?> entry = partition.peek(key, LoadEntry.hash(key));
    if (entry == null || !entry.isCached()) {
      return null;
    }
    participant.getHistory().recordLoad(partition.getLoaderBit());
    cursor.recordLoad(participant, true);
    return (LoadEntry<V>) entry;
  }

  private static boolean isObserved(Scope scope) {
    return scope.hasListeners() || ActiveRecorders.isActive();
  }

  private static <K, V> LoadEntry<V> requestAndAwait(
      @Nullable Participant participant, LoaderState<K, V> loader, K key) {
    while (true) {
      LoadEntry<V> entry = request(participant, loader, key, false);
      if (entry.isComplete()) {
        return entry;
      }
      entry = LoadWaiter.await(requireNonNull(participant), entry);
      if (entry != null) {
        return entry;
      }
    }
  }

  /** Returns the key's entry, which is complete or queued. */
  public static <K, V> LoadEntry<V> defer(LoaderState<K, V> loader, K key) {
    return request(CurrentParticipant.get(), loader, key, true);
  }

  /**
   * Looks up the key, and queues it on a miss.
   *
   * @param deferred false if the caller is about to wait, or to register a callback
   */
  @SuppressWarnings("unchecked")
  static <K, V> LoadEntry<V> request(
      @Nullable Participant participant, LoaderState<K, V> loader, K key, boolean deferred) {
    Object cacheKey = loader.toCacheKey(key);
    Partition partition =
        participant == null
            ? null
            : LoadCursor.of(participant).findPartition(participant, loader, key);
    if (participant == null || partition == null) {
      return requestDirectly(participant, loader, List.of(key), deferred)[0];
    }
    int hash = LoadEntry.hash(cacheKey);
    var entry = (LoadEntry<V>) partition.peek(cacheKey, hash);
    boolean hit = entry != null && entry.isCached();
    if (entry == null || !hit) {
      var newEntry = new LoadEntry<V>(key, cacheKey, hash);
      entry = getOrEnqueue(participant, partition, newEntry, loader.getWeight(key), deferred);
      hit = entry != newEntry;
    }
    recordInHistory(participant, partition, deferred);
    LoadCursor.of(participant).recordLoad(participant, hit);
    Scope scope = participant.getScope();
    if (isObserved(scope)) {
      loader.notifyLoad(scope.getConfig(), 1, hit ? 1 : 0, false);
    }
    return entry;
  }

  private static void recordInHistory(
      Participant participant, Partition partition, boolean deferred) {
    if (deferred) {
      participant.getHistory().recordDeferredLoad(partition.getLoaderBit());
    } else {
      participant.getHistory().recordLoad(partition.getLoaderBit());
    }
  }

  /** Returns the keys' entries, which are complete up to the first that failed. */
  public static <K, V> LoadEntry<V>[] loadAll(LoaderState<K, V> loader, List<? extends K> keys) {
    Participant participant = CurrentParticipant.get();
    if (participant == null || !LoadCursor.canBatch(participant, loader)) {
      return requestDirectly(participant, loader, keys, false);
    }
    return loadAll(participant, loader, keys, false);
  }

  private static <K, V> LoadEntry<V>[] loadAll(
      Participant participant,
      LoaderState<K, V> loader,
      List<? extends K> keys,
      boolean scopeless) {
    while (true) {
      LoadEntry<V>[] entries = requestAll(participant, loader, keys, false, scopeless);
      if (LoadWaiter.awaitAll(participant, entries)) {
        return entries;
      }
    }
  }

  /** Returns the keys' entries, which are complete or queued. */
  public static <K, V> LoadEntry<V>[] deferAll(LoaderState<K, V> loader, List<? extends K> keys) {
    Participant participant = CurrentParticipant.get();
    if (participant == null || !LoadCursor.canBatch(participant, loader)) {
      return requestDirectly(participant, loader, keys, true);
    }
    return requestAll(participant, loader, keys, true, false);
  }

  private static <K, V> LoadEntry<V>[] requestDirectly(
      @Nullable Participant participant,
      LoaderState<K, V> loader,
      List<? extends K> keys,
      boolean deferred) {
    if (participant != null) {
      if (participant.wasPinned()) {
        return DirectLoads.load(loader, keys, participant, DirectLoads.PINNED_CAUSE);
      }
      return deferred
          ? LoadCursor.of(participant).getDeferredDirectLoads(participant).defer(loader, keys)
          : DirectLoads.load(loader, keys, participant, DirectLoads.TRANSACTION_CAUSE);
    }
    if (!DirectLoads.recordScopelessLoad(loader, keys.size())) {
      return DirectLoads.load(loader, keys, null, null);
    }
    // The call needs a thread of its own, and only a scope's participant can wait for one.
    return ScopeRunner.call(
        config -> config.withScheduling(config.scheduling().withSerial(false).withTimeout(0)),
        ScopeDispatcher::new,
        () -> loadAll(requireNonNull(CurrentParticipant.get()), loader, keys, true));
  }

  private static <V> LoadEntry<V> getOrEnqueue(
      Participant participant,
      Partition partition,
      LoadEntry<V> newEntry,
      long weight,
      boolean deferred) {
    Partition.Origin origin = prepareOrigin(participant, partition, deferred);
    Scope scope = participant.getScope();
    scope.lock();
    try {
      checkMayEnqueue(participant);
      return partition.getOrEnqueue(newEntry, weight, participant, origin);
    } catch (VirtualMachineError e) {
      throw scope.abort(e);
    } finally {
      scope.unlock();
    }
  }

  private static Partition.@Nullable Origin prepareOrigin(
      Participant participant, Partition partition, boolean deferred) {
    Partition.Origin origin = partition.prepareOrigin(participant);
    if (deferred) {
      participant.beforeSharingScope(); // Any thread may read the Pending.
    }
    if (origin != null) {
      LoadWaiter.applyBackpressure(participant, partition.getLoader(), !deferred);
    }
    return origin;
  }

  private static void checkMayEnqueue(Participant participant) {
    participant.getScope().checkOpen();
    if (participant.isCancelled()) {
      throw participant.getCancellationCause("a load");
    }
    participant.getScope().recordActivity(participant);
  }

  /** Queues the keys that are not cached: all of them or, if one is rejected, none. */
  @SuppressWarnings("unchecked")
  private static <K, V> LoadEntry<V>[] requestAll(
      Participant participant,
      LoaderState<K, V> loader,
      List<? extends K> keys,
      boolean deferred,
      boolean scopeless) {
    Scope scope = participant.getScope();
    LoadCursor cursor = LoadCursor.of(participant);
    int keyCount = keys.size();
    if (keyCount > loader.getLimits().maxQueuedKeys()) {
      checkRequestSize(participant, loader, keys);
    }
    var entries = (LoadEntry<V>[]) new LoadEntry<?>[keyCount];
    int chunkSize = loader.hasPerKeyRules() ? 1 : LOCK_CHUNK_SIZE;
    int index = 0;
    int missCount = 0;
    Partition partition = null;
    try {
      while (index < keyCount) {
        int endIndex = Math.min(keyCount, index + chunkSize);
        for (int i = index; i < endIndex; i++) {
          entries[i] = loader.newEntry(keys.get(i));
        }
        K firstKey = keys.get(index);
        partition = cursor.getPartition(participant, loader, loader.getSplitValue(firstKey));
        long weight = loader.getWeight(firstKey);
        Partition.Origin origin = prepareOrigin(participant, partition, deferred);
        if (origin == null && chunkSize > 1) {
          LoadWaiter.applyBackpressure(participant, loader, !deferred);
        }
        scope.lock();
        try {
          checkMayEnqueue(participant);
          partition.reserve(endIndex - index);
          for (; index < endIndex; index++) {
            LoadEntry<V> newEntry = entries[index];
            entries[index] = partition.getOrEnqueue(newEntry, weight, participant, origin);
            missCount += entries[index] == newEntry ? 1 : 0;
          }
        } catch (VirtualMachineError e) {
          throw scope.abort(e);
        } finally {
          scope.unlock();
        }
      }
    } catch (Throwable rejection) {
      LoadWaiter.release(scope, entries, 0, index);
      throw rejection;
    }
    if (partition != null) {
      recordInHistory(participant, partition, deferred);
    }
    loader.getStats().recordLoads(keyCount, missCount);
    loader.notifyLoad(scope.getConfig(), keyCount, keyCount - missCount, scopeless);
    return entries;
  }

  /** Rejects an oversized load before it has filled the queue that other requests need. */
  private static <K> void checkRequestSize(
      Participant participant, LoaderState<K, ?> loader, List<? extends K> keys) {
    Set<Object> missingKeys = new HashSet<>();
    for (K key : keys) {
      Object cacheKey = loader.toCacheKey(key);
      Partition partition =
          LoadCursor.of(participant).getPartition(participant, loader, loader.getSplitValue(key));
      if (partition.peek(cacheKey, LoadEntry.hash(cacheKey)) == null && missingKeys.add(cacheKey)) {
        loader.getCallLimiter().checkRequestSize(missingKeys.size());
      }
    }
  }
}
