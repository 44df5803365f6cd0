package dev.batten.internal.batch;

import dev.batten.internal.call.LoadEntry;
import dev.batten.internal.call.LoaderConfig;
import dev.batten.internal.call.LoaderState;
import dev.batten.internal.scope.Completion;
import dev.batten.internal.scope.CurrentParticipant;
import dev.batten.internal.scope.Failure;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.Scope;
import dev.batten.internal.util.Preconditions;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads and changes of a scope's caches that load nothing. */
@SuppressWarnings("GuardedBy") // The checker cannot follow Scope.runLocked.
public final class CacheOperations {
  private CacheOperations() {}

  /** Returns the key's value if the current thread's cache has one, and otherwise null. */
  @SuppressWarnings("unchecked")
  public static <K, V> @Nullable V getIfPresent(LoaderState<K, V> loader, K key) {
    Object cacheKey = loader.toCacheKey(key);
    int hash = LoadEntry.hash(cacheKey);
    Partition partition = findPartition(CurrentParticipant.get(), loader, key);
    if (partition == null) {
      return null;
    }
    LoadEntry<?> entry;
    partition.getScope().lock();
    try {
      entry = partition.get(cacheKey, hash);
    } finally {
      partition.getScope().unlock();
    }
    Object result = entry == null ? null : entry.getResult();
    return result == Completion.NO_VALUE || result instanceof Failure ? null : (V) result;
  }

  private static <K> @Nullable Partition findPartition(
      @Nullable Participant participant, LoaderState<K, ?> loader, K key) {
    return participant == null || loader.getConfig().has(LoaderConfig.Flag.UNCACHED)
        ? null
        : LoadCursor.of(participant).findPartition(participant, loader, key);
  }

  /** Caches the value for the current thread's identity, unless the key has an entry. */
  public static <K, V> void prime(LoaderState<K, V> loader, K key, V value) {
    LoadEntry<V> entry = loader.newEntry(key);
    Preconditions.requireNonNull(value, "value");
    Participant participant = CurrentParticipant.get();
    Partition partition = findPartition(participant, loader, key);
    if (participant == null || partition == null) {
      return;
    }
    if (participant.getCallChain() == null) {
      entry.markPrimedByTask();
    }
    partition.getScope().runLocked(() -> partition.prime(entry, value));
    for (Partition caller : ScopeDispatcher.of(partition.getScope()).getCallerPartitions()) {
      // The shared function's value is for its callers, each under the identity it loaded with.
      Object identity =
          loader.getConfig().has(LoaderConfig.Flag.IGNORE_IDENTITY) ? null : caller.getIdentity();
      if (Objects.equals(identity, partition.getIdentity())) {
        LoadEntry<V> callerEntry = loader.newEntry(key);
        Scope scope = caller.getScope();
        scope.submit(() ->
            ScopeDispatcher.of(scope)
                .getOrCreateCacheLocked(loader)
                .getOrCreatePartition(identity, partition.getSplitValue())
                .prime(callerEntry, value));
      }
    }
  }

  /** Removes the key for every identity, in the current scope and the enclosing ones. */
  public static <K> void invalidate(LoaderState<K, ?> loader, K key) {
    Object cacheKey = loader.toCacheKey(key);
    int hash = LoadEntry.hash(cacheKey);
    updateEnclosingScopes(loader, cache -> cache.invalidate(cacheKey, hash));
  }

  /** As {@link #invalidate}, for every key. */
  public static void invalidateAll(LoaderState<?, ?> loader) {
    updateEnclosingScopes(loader, LoaderCache::invalidateAll);
  }

  /** Empties every loader's cache in one scope. */
  public static void invalidateAll(Scope scope) {
    scope.runLocked(
        () -> ScopeDispatcher.of(scope).getCaches().forEach(LoaderCache::invalidateAll));
  }

  /** Removes from one scope's caches every entry that a task did not prime. */
  public static void invalidateFetched(Scope scope) {
    scope.runLocked(
        () -> ScopeDispatcher.of(scope).getCaches().forEach(LoaderCache::invalidateFetched));
  }

  private static void updateEnclosingScopes(
      LoaderState<?, ?> loader, Consumer<LoaderCache> action) {
    Participant participant = CurrentParticipant.get();
    if (participant != null) {
      updateEnclosingScopes(participant.getScope(), loader, action);
    }
  }

  /** The scopes that a shared call serves count as enclosing that call's own. */
  private static void updateEnclosingScopes(
      Scope innermost, LoaderState<?, ?> loader, Consumer<LoaderCache> action) {
    for (Scope scope = innermost; scope != null; ) {
      ScopeDispatcher dispatcher = ScopeDispatcher.of(scope);
      LoaderCache cache = dispatcher.findCache(loader);
      if (cache != null) {
        scope.runLocked(() -> action.accept(cache));
      }
      for (Partition caller : dispatcher.getCallerPartitions()) {
        updateEnclosingScopes(caller.getScope(), loader, action);
      }
      Participant parent = scope.getParentParticipant();
      scope = parent == null ? null : parent.getScope();
    }
  }
}
