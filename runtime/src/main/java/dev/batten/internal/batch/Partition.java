package dev.batten.internal.batch;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.internal.call.Batch;
import dev.batten.internal.call.LoadEntry;
import dev.batten.internal.call.LoaderConfig;
import dev.batten.internal.call.LoaderState;
import dev.batten.internal.context.CallChain;
import dev.batten.internal.context.ContextSnapshot;
import dev.batten.internal.monitor.WarningLogger;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.Scope;
import dev.batten.internal.util.StackFrames;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One loader's cache and open batches in one scope, for one identity and one {@code splitBy} value.
 * Guarded by the scope's lock, unless a member says otherwise.
 */
@SuppressWarnings("GuardedBy") // Callers hold the scope's lock, which the checker cannot follow.
final class Partition {
  /** What a batch takes from the load that opens it. */
  record Origin(ContextSnapshot context, @Nullable StackTraceElement callSite) {}

  private final LoaderCache cache;
  private final Scope scope;
  private final LoaderState<?, ?> loader;
  private final long loaderBit;
  private final @Nullable Object identity;
  private final @Nullable Object splitValue;

  /** The loader, if every load of it in the scope uses this partition. */
  private final @Nullable LoaderState<?, ?> unpartitionedLoader;

  private final EntryTable entries = new EntryTable();

  /** The batch that takes new keys. {@link #prepareOrigin} reads it without the lock. */
  private @Nullable ScopedBatch openBatch;

  /** As {@link #openBatch}, for nested loads that require isolation. */
  private @Nullable ScopedBatch openIsolatedBatch;

  /** The consecutive single-key batches that one task has opened. Read without the lock. */
  private int singleKeyBatchCount;

  /** The task that opened the latest batch: its participant, and its number on that thread. */
  @GuardedBy("scope")
  private @Nullable Participant lastOpener;

  @GuardedBy("scope")
  private int lastOpenerTask;

  /** The line that opened the latest batch. Written without the lock: a race skips a warning. */
  private @Nullable StackTraceElement lastCallSite;

  /** Used for a batch that is opened by a load which had found one open before it took the lock. */
  @GuardedBy("scope")
  private @Nullable Origin lastOrigin;

  /** After an eviction, a key can be in one batch twice. */
  @GuardedBy("scope")
  private int evictionCount;

  Partition(LoaderCache cache, @Nullable Object identity, @Nullable Object splitValue) {
    this.cache = cache;
    this.scope = cache.getScope();
    this.loader = cache.getLoader();
    this.loaderBit = cache.getLoaderBit();
    this.identity = identity;
    this.splitValue = splitValue;
    this.unpartitionedLoader = cache.isPartitioned() ? null : loader;
  }

  LoaderCache getCache() {
    return cache;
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

  @Nullable Object getIdentity() {
    return identity;
  }

  @Nullable Object getSplitValue() {
    return splitValue;
  }

  int getEvictionCount() {
    return evictionCount;
  }

  boolean isOnlyPartitionOf(LoaderState<?, ?> candidate) {
    return unpartitionedLoader == candidate;
  }

  /** Looks up a key without the lock. It may miss an entry that is present. */
  @Nullable LoadEntry<?> peek(Object cacheKey, int hash) {
    return entries.peek(cacheKey, hash);
  }

  @Nullable LoadEntry<?> get(Object cacheKey, int hash) {
    return entries.get(cacheKey, hash);
  }

  void forEachEntry(Consumer<LoadEntry<?>> visitor) {
    entries.forEach(visitor);
  }

  void reserve(int additionalCount) {
    entries.reserve(additionalCount);
  }

  /**
   * Returns whether a nested load must not share a batch with other loads: a limit could make that
   * batch wait for the load's own caller, or their keys could keep its recursion from ending.
   */
  private boolean requiresIsolation(@Nullable CallChain caller) {
    return caller != null && (loader.getCallLimiter().isLimited() || caller.includes(loader));
  }

  /**
   * Captures what a new batch would need, or returns null if a batch is open. It runs user code, so
   * call it before taking the lock.
   */
  @Nullable Origin prepareOrigin(Participant participant) {
    if ((requiresIsolation(participant.getCallChain()) ? openIsolatedBatch : openBatch) != null) {
      return null;
    }
    int count = singleKeyBatchCount;
    StackTraceElement callSite;
    if (count < WarningLogger.LOOP_CALL_COUNT - 2) {
      callSite = Batch.findCallSiteIfRecorded(scope.getConfig());
    } else {
      callSite = StackFrames.findCallSite();
      if (count == WarningLogger.LOOP_CALL_COUNT - 1
          && callSite != null
          && callSite.equals(lastCallSite)) {
        loader.getWarnings().warnLoop(callSite);
      }
      lastCallSite = callSite;
    }
    return new Origin(captureContext(participant), callSite);
  }

  private ContextSnapshot captureContext(Participant participant) {
    LoaderConfig<?> config = loader.getConfig();
    boolean ignoresIdentity = config.has(LoaderConfig.Flag.IGNORE_IDENTITY);
    return ignoresIdentity || config.has(LoaderConfig.Flag.SHARED)
        ? ContextSnapshot.capture(
            participant.getBridges().withoutAmbient(!ignoresIdentity),
            scope.isTransactional(),
            false)
        : participant.captureContext();
  }

  /** Returns the existing entry for the key of {@code newEntry}, or else queues that one. */
  @SuppressWarnings("unchecked")
  <V> LoadEntry<V> getOrEnqueue(
      LoadEntry<V> newEntry, long weight, Participant participant, @Nullable Origin origin) {
    CallChain caller = participant.getCallChain();
    boolean isolated = requiresIsolation(caller);
    var entry = (LoadEntry<V>) entries.get(newEntry.getCacheKey(), newEntry.getHash());
    if (entry == null) {
      if (loader.rejectIfOverweight(newEntry, weight)) {
        return newEntry;
      }
    } else if (entry.isComplete()) {
      return entry;
    } else if (caller != null && !admitsNestedLoad(ScopedBatch.of(entry), isolated)) {
      evict(entry);
      entry = null;
    }
    if (entry == null) {
      entry = newEntry;
      enqueue(entry, weight, isolated, participant, origin);
      add(entry);
    }
    entry.addReferences(1);
    ScopedBatch.of(entry).addLoad(participant);
    return entry;
  }

  /** A nested load must not wait for an older call, which may be waiting for it. */
  private static boolean admitsNestedLoad(ScopedBatch batch, boolean requiresIsolation) {
    return !batch.isDispatched() && (batch.isIsolated() || !requiresIsolation);
  }

  private void enqueue(
      LoadEntry<?> entry,
      long weight,
      boolean isolated,
      Participant participant,
      @Nullable Origin origin) {
    ScopedBatch batch = isolated ? openIsolatedBatch : openBatch;
    if (!Batch.checkFits(loader, batch, weight) || batch == null) {
      if (participant != lastOpener || participant.getTaskCount() != lastOpenerTask) {
        singleKeyBatchCount = 0; // A loop runs in one task; a deep chain of tasks is no loop.
        lastOpener = participant;
        lastOpenerTask = participant.getTaskCount();
      }
      lastOrigin = requireNonNull(origin != null ? origin : lastOrigin);
      batch = new ScopedBatch(this, lastOrigin, participant, isolated);
      ScopeDispatcher.of(scope).getQueue().add(batch, participant.getCallChain());
      setOpenBatch(isolated, batch);
    }
    batch.add(entry, weight);
    if (batch.isFull()) {
      setOpenBatch(isolated, null);
    }
  }

  private void setOpenBatch(boolean isolated, @Nullable ScopedBatch batch) {
    if (isolated) {
      openIsolatedBatch = batch;
    } else {
      openBatch = batch;
    }
  }

  boolean hasOpenBatch() {
    return openBatch != null || openIsolatedBatch != null;
  }

  /** Records that the batch takes no more keys. */
  void onBatchClosed(ScopedBatch batch) {
    cache.removeIdlePartitions();
    if (batch == openBatch || batch == openIsolatedBatch) {
      setOpenBatch(batch.isIsolated(), null);
    }
    boolean singleKey =
        batch.isDispatched()
            && batch.getSize() == 1
            && !batch.isFull()
            && batch.getParentChain() == null;
    singleKeyBatchCount = singleKey ? (singleKeyBatchCount + 1) % WarningLogger.LOOP_CALL_COUNT : 0;
  }

  void prime(LoadEntry<?> entry, Object value) {
    if (entries.get(entry.getCacheKey(), entry.getHash()) == null) {
      entry.complete(value);
      add(entry);
      cache.onCached(entry, this);
    }
  }

  void invalidate(Object cacheKey, int hash) {
    LoadEntry<?> entry = entries.get(cacheKey, hash);
    if (entry != null) {
      evict(entry);
    }
  }

  /** Removes every entry. The caller updates the {@link LoaderCache}. */
  void clear() {
    entries.clear();
    evictionCount++;
  }

  private void add(LoadEntry<?> entry) {
    entries.add(entry);
    cache.onAdded(entry, this);
  }

  /** Removes an entry whose batch may still take keys. */
  void evict(LoadEntry<?> entry) {
    remove(entry);
    evictionCount++;
  }

  /** Removes an entry that is complete, or whose batch takes no more keys. */
  void remove(LoadEntry<?> entry) {
    entries.remove(entry);
    cache.onRemoved(entry);
  }
}
