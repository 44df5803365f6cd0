package dev.batten.internal.batch;

import dev.batten.FlushReason;
import dev.batten.internal.call.Batch;
import dev.batten.internal.call.BatchCall;
import dev.batten.internal.call.LoadEntry;
import dev.batten.internal.call.LoaderConfig;
import dev.batten.internal.call.LoaderState;
import dev.batten.internal.context.CallChain;
import dev.batten.internal.monitor.ActiveRecorders;
import dev.batten.internal.scope.CurrentParticipant;
import dev.batten.internal.scope.DefaultScopeConfig;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.ScopeConfig;
import dev.batten.internal.util.Strings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Loads by a thread that has no scope, or cannot use the one it has. The function runs on that
 * thread, one chunk after another, and nothing is cached.
 */
final class DirectLoads<K, V> {
  static final String TRANSACTION_CAUSE =
      "Its thread is in a transaction that began inside the scope, which the other tasks are not part"
          + " of. Begin the transaction around BatchScope.map instead of in its items, or load before"
          + " it begins.";

  static final String PINNED_CAUSE =
      "Its thread is running a static initialiser or a native method, so it cannot wait for other"
          + " threads. Load outside that code.";

  private final LoaderState<K, V> loader;
  private final @Nullable Participant participant;
  private final ScopeConfig config;
  private final @Nullable String cause;

  /** The distinct entries by their cache keys, grouped by their split values. */
  private final Map<@Nullable Object, Map<Object, LoadEntry<V>>> groups = new LinkedHashMap<>(2);

  private int distinctCount;

  private DirectLoads(
      LoaderState<K, V> loader, @Nullable Participant participant, @Nullable String cause) {
    this.loader = loader;
    this.participant = participant;
    this.config = DefaultScopeConfig.getInherited(participant);
    this.cause = cause;
  }

  static String describeNonReentrantCause(String code) {
    return "Its task is inside "
        + Strings.escapeControlCharacters(code)
        + ", where it cannot yield to the other tasks of its serial scope. Load before entering that"
        + " code.";
  }

  /**
   * Counts a load by a thread that has no participant, or throws if the loader forbids it.
   *
   * @return whether its call needs another thread, to be merged or to be left behind at a timeout
   */
  static boolean recordScopelessLoad(LoaderState<?, ?> loader, int keyCount) {
    if (CurrentParticipant.getCallChain(null) != null) {
      return false; // It is nested in a load that has been counted.
    }
    if (loader.getConfig().has(LoaderConfig.Flag.REQUIRE_SCOPE)) {
      throw new IllegalStateException(
          loader
              + " requires a scope, but "
              + Strings.escapeControlCharacters(Thread.currentThread().toString())
              + " has none. Wrap the work in BatchScope.call or BatchScope.map.");
    }
    loader.getStats().recordScopelessLoads(keyCount);
    if (loader.getMerger() == null) {
      loader.getWarnings().warnScopelessLoad();
    }
    return (loader.getMerger() != null || loader.getLimits().timeoutNanos() > 0)
        && DefaultScopeConfig.getInherited(null).bridges().getExclusiveResource() == null
        && !loader.getPinningDetector().isPinnedOnFirstUse();
  }

  /**
   * Returns the keys' entries, which are complete.
   *
   * @param participant the current thread's, if it has one
   * @param cause why the participant cannot batch
   */
  static <K, V> LoadEntry<V>[] load(
      LoaderState<K, V> loader,
      List<? extends K> keys,
      @Nullable Participant participant,
      @Nullable String cause) {
    var loads = new DirectLoads<>(loader, participant, cause);
    LoadEntry<V>[] entries = loads.addAll(keys);
    loader.getStats().recordLoads(entries.length, loads.distinctCount);
    boolean scopeless = participant == null && CurrentParticipant.getCallChain(null) == null;
    loader.notifyLoad(
        loads.config, entries.length, entries.length - loads.distinctCount, scopeless);
    loads.run();
    return entries;
  }

  /** As {@link #load}, for keys whose loads have already been counted. */
  static <K, V> LoadEntry<V>[] reload(
      LoaderState<K, V> loader,
      List<? extends K> keys,
      @Nullable Participant participant,
      @Nullable String cause) {
    var loads = new DirectLoads<>(loader, participant, cause);
    LoadEntry<V>[] entries = loads.addAll(keys);
    loads.run();
    return entries;
  }

  @SuppressWarnings("unchecked")
  private LoadEntry<V>[] addAll(List<? extends K> keys) {
    var entries = (LoadEntry<V>[]) new LoadEntry<?>[keys.size()];
    for (int i = 0; i < entries.length; i++) {
      K key = keys.get(i);
      LoadEntry<V> entry = loader.newEntry(key);
      LoadEntry<V> existing =
          groups
              .computeIfAbsent(loader.getSplitValue(key), _ -> new LinkedHashMap<>())
              .putIfAbsent(entry.getCacheKey(), entry);
      entries[i] = existing == null ? entry : existing;
      if (existing == null) {
        loader.getCallLimiter().checkRequestSize(++distinctCount);
      }
    }
    return entries;
  }

  private void run() {
    if (participant == null) {
      runBatches();
      return;
    }
    if (cause != null
        && distinctCount == 1
        && participant.getCallChain() == null // A batch function's own load serves a whole batch.
        && !participant.getScope().isOnlyParticipant(participant)) {
      loader.getWarnings().warnDirectCall(cause);
    }
    participant.getBridges().runWithInheritedIdentity(this::runBatches);
  }

  /** Fills and calls one batch at a time. The first call that fails also fails the rest. */
  @SuppressWarnings("unchecked")
  private void runBatches() {
    StackTraceElement callSite = Batch.findCallSiteIfRecorded(config);
    Object identity = participant == null ? null : participant.getIdentity();
    Throwable failure = null;
    for (Map<Object, LoadEntry<V>> group : groups.values()) {
      DirectBatch batch = null;
      try {
        for (LoadEntry<V> entry : group.values()) {
          long weight = loader.getWeight((K) entry.getKey());
          if (!loader.rejectIfOverweight(entry, weight)) {
            if (!Batch.checkFits(loader, batch, weight) || batch == null) {
              failure = batch == null ? failure : call(batch, failure);
              batch = new DirectBatch(loader, config, callSite, identity, cause);
            }
            batch.add(entry, weight);
          }
        }
      } catch (Throwable rejection) {
        if (batch != null) {
          batch.endCall(rejection, true); // Its keys no longer count as queued.
        }
        throw rejection;
      }
      failure = batch == null ? failure : call(batch, failure);
    }
  }

  /** Completes the batch, without a call after an earlier failure. Returns the first failure. */
  private @Nullable Throwable call(DirectBatch batch, @Nullable Throwable earlierFailure) {
    if (earlierFailure != null) {
      batch.endCall(earlierFailure, true);
      return earlierFailure;
    }
    CallChain caller = CurrentParticipant.getCallChain(participant);
    batch.addDependent(caller, ActiveRecorders.getCurrent());
    batch.markDispatched(FlushReason.DIRECT, null);
    var call = new BatchCall(loader, List.of(batch));
    // See ScopedBatch.needsConcurrencyPermit. A call that waits for a pinned thread holds one too.
    boolean needsPermit =
        caller == null
            && config.bridges().getExclusiveResource() == null
            && (participant == null || !participant.wasPinned());
    call.runOnCallerThread(participant, needsPermit);
    call.completeParts(true);
    return call.getFailure();
  }
}
