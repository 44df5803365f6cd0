package dev.batten.internal.batch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.FlushReason;
import dev.batten.internal.call.Batch;
import dev.batten.internal.call.BatchCall;
import dev.batten.internal.call.LoadEntry;
import dev.batten.internal.call.LoaderState;
import dev.batten.internal.call.MergeableBatch;
import dev.batten.internal.context.CycleDetector;
import dev.batten.internal.monitor.WarningLogger;
import dev.batten.internal.scope.Completion;
import dev.batten.internal.scope.Dispatcher;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.Scope;
import dev.batten.internal.util.Strings;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The batch layer's part of a scope: its caches and its batch queue. */
@SuppressWarnings("GuardedBy") // Callers hold the scope's lock, which the checker cannot follow.
public final class ScopeDispatcher implements Dispatcher {
  /** A scope with more loaders than this finds their caches through a map. */
  private static final int MAX_SCANNED_CACHES = 8;

  /** Each check wakes a thread and walks its stack, so a huge scope's would occupy the carriers. */
  private static final int MAX_PINNING_CHECKS_PER_INSPECTION = 2_000;

  private static final LoaderCache[] NO_CACHES = {};

  private final Scope scope;
  private final BatchQueue queue;
  private final CycleDetector cycleDetector = new CycleDetector();

  /** For the scope of a shared call: the batches that it serves. */
  private final List<MergeableBatch> callerBatches;

  /** The first caches. Replaced under the lock, as {@link #moreCaches} is filled. */
  private volatile LoaderCache[] caches = NO_CACHES;

  private volatile @Nullable Map<LoaderState<?, ?>, LoaderCache> moreCaches;

  @GuardedBy("scope")
  private int cacheCount;

  @GuardedBy("scope")
  private int remainingPinningChecks;

  /** Creates the dispatcher of a scope that is being constructed. */
  public ScopeDispatcher(Scope scope) {
    this(scope, List.of());
  }

  ScopeDispatcher(Scope scope, List<MergeableBatch> callerBatches) {
    this.scope = scope;
    this.queue = new BatchQueue(scope);
    this.callerBatches = callerBatches;
  }

  static ScopeDispatcher of(Scope scope) {
    return (ScopeDispatcher) scope.getDispatcher();
  }

  /** Needs no lock. */
  @Nullable LoaderCache findCache(LoaderState<?, ?> loader) {
    for (LoaderCache cache : caches) {
      if (cache.getLoader() == loader) {
        return cache;
      }
    }
    Map<LoaderState<?, ?>, LoaderCache> more = moreCaches;
    return more == null ? null : more.get(loader);
  }

  /** Takes the lock if the cache does not exist yet. */
  LoaderCache getOrCreateCache(LoaderState<?, ?> loader) {
    LoaderCache cache = findCache(loader);
    if (cache != null) {
      return cache;
    }
    scope.lock();
    try {
      return getOrCreateCacheLocked(loader);
    } finally {
      scope.unlock();
    }
  }

  LoaderCache getOrCreateCacheLocked(LoaderState<?, ?> loader) {
    LoaderCache cache = findCache(loader);
    if (cache != null) {
      return cache;
    }
    cache = new LoaderCache(scope, loader, cacheCount < Long.SIZE ? 1L << cacheCount : 0);
    if (cacheCount < MAX_SCANNED_CACHES) {
      LoaderCache[] extended = Arrays.copyOf(caches, cacheCount + 1);
      extended[cacheCount] = cache;
      caches = extended;
    } else {
      Map<LoaderState<?, ?>, LoaderCache> more =
          requireNonNullElseGet(moreCaches, ConcurrentHashMap::new);
      more.put(loader, cache);
      moreCaches = more;
    }
    cacheCount++;
    return cache;
  }

  List<LoaderCache> getCaches() {
    List<LoaderCache> all = new ArrayList<>(Arrays.asList(caches));
    Map<LoaderState<?, ?>, LoaderCache> more = moreCaches;
    if (more != null) {
      all.addAll(more.values());
    }
    return all;
  }

  /** For the scope of a shared call, returns the partitions from which its keys came. */
  List<Partition> getCallerPartitions() {
    return callerBatches.isEmpty()
        ? List.of()
        : callerBatches.stream()
            .map(batch -> ((ScopedBatch) batch).getPartition())
            .distinct()
            .toList();
  }

  CycleDetector getCycleDetector() {
    return cycleDetector;
  }

  BatchQueue getQueue() {
    return queue;
  }

  @Override
  public boolean hasQueuedKeys() {
    return queue.hasQueuedKeys();
  }

  @Override
  public boolean flush(FlushReason reason, @Nullable String blockingThread, boolean mayHold) {
    return queue.flush(reason, blockingThread, mayHold);
  }

  @Override
  public void failAll(Supplier<Throwable> cause) {
    queue.failAll(cause);
  }

  @Override
  public boolean hasCallInFlight() {
    return queue.getUnfinished().stream().anyMatch(Batch::isDispatched);
  }

  @Override
  public int getDispatchedBatchCount() {
    return queue.getDispatchedCount();
  }

  @Override
  public void startFallbackThreads() {
    for (ScopedBatch batch : queue.getUnfinished()) {
      if (batch.isMerged() && batch.isDispatched() && batch.getCall() == null) {
        scope.runAfterUnlock(requireNonNull(batch.getLoader().getMerger())::startFallbackLeader);
      }
    }
  }

  @Override
  public boolean inspectStalls(long nowNanos) {
    remainingPinningChecks = MAX_PINNING_CHECKS_PER_INSPECTION;
    boolean starved = false;
    for (ScopedBatch batch : queue.getUnfinished()) {
      starved |= inspectStall(batch, nowNanos);
    }
    return starved;
  }

  /** Returns whether the batch is awaited and dispatched, and its call has not started. */
  private boolean inspectStall(ScopedBatch batch, long nowNanos) {
    long stalledNanos = batch.observeStall(nowNanos);
    if (stalledNanos < 0) {
      return false; // Most waits end before a second inspection, and cost no more than this.
    }
    List<Completion.Listener> waiters = new ArrayList<>();
    for (LoadEntry<?> entry : batch.getPendingEntries()) {
      entry.forEachListener(waiters::add);
    }
    if (waiters.isEmpty()) {
      batch.restartStall(nowNanos);
      return false;
    }
    for (Completion.Listener waiter : waiters) {
      if (remainingPinningChecks > 0
          && waiter instanceof Participant participant
          && participant.requestPinningCheck()) {
        remainingPinningChecks--;
      }
    }
    if (batch.isMerged() && batch.isDispatched()) {
      scope.runAfterUnlock(requireNonNull(batch.getLoader().getMerger())::ensureLeader);
    }
    BatchCall call = batch.getCall();
    Thread callThread = call == null ? null : call.getThread();
    WarningLogger warnings = batch.getLoader().getWarnings();
    if (stalledNanos >= WarningLogger.STALL_NANOS
        && !batch.isStallReported()
        && warnings.tryAcquireStallReport(nowNanos)) {
      batch.markStallReported();
      String awaitedEvent = describeAwaitedEvent(batch, callThread);
      scope.logAsync(() -> warnings.warnStall(waiters.size(), awaitedEvent));
    }
    return callThread == null && batch.isDispatched() && (call != null || batch.isMerged());
  }

  private String describeAwaitedEvent(ScopedBatch batch, @Nullable Thread callThread) {
    if (callThread != null) {
      return "a call with %d key(s) on %s"
          .formatted(batch.getSize(), Strings.escapeControlCharacters(callThread.toString()));
    }
    if (batch.isDispatched()) {
      return "a permit to start its call";
    }
    return batch.isLingering()
        ? "its linger time to pass"
        : "the flush, which " + scope.describeFlushBlocker() + " delays";
  }
}
