package dev.batten.internal.batch;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.FlushReason;
import dev.batten.internal.call.BatchCall;
import dev.batten.internal.call.BatchMerger;
import dev.batten.internal.call.LoadEntry;
import dev.batten.internal.call.LoaderConfig;
import dev.batten.internal.call.MergeableBatch;
import dev.batten.internal.context.ContextSnapshot;
import dev.batten.internal.context.CycleDetector;
import dev.batten.internal.context.LoadHistory;
import dev.batten.internal.monitor.ActiveRecorders;
import dev.batten.internal.scope.CurrentParticipant;
import dev.batten.internal.scope.Failure;
import dev.batten.internal.scope.Parker;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.Scope;
import dev.batten.internal.scope.ScopeConfig;
import dev.batten.internal.scope.ScopeRunner;
import dev.batten.internal.util.ScheduledTask;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A batch that a scope queues and dispatches. Guarded by the scope's lock. */
@SuppressWarnings("GuardedBy") // Callers hold the scope's lock, which the checker cannot follow.
final class ScopedBatch extends MergeableBatch {
  private static final Failure RELEASED =
      new Failure(new CancellationException("Load cancelled: no waiters remain"), false);

  private static final long NOT_OBSERVED = Long.MIN_VALUE;

  private final Partition partition;
  private final Scope scope;

  /** The context of the load that opened the batch. */
  private final ContextSnapshot context;

  /** That load's participant, until the call ends: cached entries must not retain its task. */
  private @Nullable Participant opener;

  /** Whether the batch is reserved for nested loads: see {@link Partition#requiresIsolation}. */
  private final boolean isolated;

  private final int initialEvictionCount;

  @GuardedBy("scope")
  private boolean mayContainDuplicates;

  /** The lowest {@link LoadHistory} depth of the batch's loads. */
  @GuardedBy("scope")
  private int depth = Integer.MAX_VALUE;

  /** The loaders that every one of its loads had used before. */
  @GuardedBy("scope")
  private long upstreamLoaders = -1;

  /** Whether any load has waited for the batch. Set without the lock, before that load parks. */
  private boolean awaited;

  /** When the batch's call started or last completed an entry, as far as a flush has observed. */
  @GuardedBy("scope")
  private long lastProgressNanos = NOT_OBSERVED;

  @GuardedBy("scope")
  private int lastPendingCount;

  /** Ends the linger time of a queued batch, or detaches the call of a dispatched one. */
  @GuardedBy("scope")
  private @Nullable ScheduledTask timerTask;

  /** The batches of the same flush and loader that wait for a running one to finish. */
  @GuardedBy("scope")
  private @Nullable Queue<ScopedBatch> backlog;

  /** When the watchdog first saw a load parked on the batch. */
  @GuardedBy("scope")
  private long stalledSinceNanos = NOT_OBSERVED;

  @GuardedBy("scope")
  private boolean stallReported;

  /** The {@link InvalidationLog}'s version when the call started. */
  private volatile long startVersion;

  private volatile @Nullable BatchCall call;

  ScopedBatch(Partition partition, Partition.Origin origin, Participant opener, boolean isolated) {
    super(partition.getLoader(), partition.getScope().getConfig(), origin.callSite());
    this.partition = partition;
    this.scope = partition.getScope();
    this.context = origin.context();
    this.opener = opener;
    this.isolated = isolated;
    this.initialEvictionCount = partition.getEvictionCount();
  }

  /** Returns the batch of an entry that was queued in a scope. */
  static ScopedBatch of(LoadEntry<?> entry) {
    return (ScopedBatch) entry.getOwner();
  }

  Partition getPartition() {
    return partition;
  }

  Scope getScope() {
    return scope;
  }

  ContextSnapshot getContext() {
    return context;
  }

  @Nullable Participant getOpener() {
    return opener;
  }

  boolean isIsolated() {
    return isolated;
  }

  /** Returns whether the batch goes to its loader's {@link BatchMerger}. */
  boolean isMerged() {
    return getLoader().getMerger() != null && getParentChain() == null && !scope.isSerial();
  }

  /**
   * Returns whether the call counts against {@code maxConcurrentCalls}. Otherwise waiting could
   * deadlock: a nested call's parent holds a permit, and a transaction holds a connection that the
   * calls with permits may be waiting for.
   */
  boolean needsConcurrencyPermit() {
    return getParentChain() == null && !scope.isTransactional();
  }

  /** Creates the call of a batch that is not merged. */
  BatchCall newCall() {
    var created = new BatchCall(getLoader(), List.of(this));
    call = created;
    return created;
  }

  @Nullable BatchCall getCall() {
    return call;
  }

  long getStartVersion() {
    return startVersion;
  }

  /** Records a load of one of the batch's keys. */
  void addLoad(Participant participant) {
    LoadHistory history = participant.getHistory();
    depth = Math.min(depth, history.getDepth());
    upstreamLoaders &= history.getUsedLoaders();
    addDependent(participant.getCallChain(), ActiveRecorders.getCurrent());
  }

  int getDepth() {
    return depth;
  }

  long getUpstreamLoaders() {
    return upstreamLoaders;
  }

  boolean isAwaited() {
    return awaited;
  }

  void markAwaited() {
    if (!awaited) {
      awaited = true;
    }
  }

  /** Returns how long the dispatched batch has been seen to complete no entry. */
  long observeProgress(long nowNanos) {
    if (lastProgressNanos == NOT_OBSERVED || lastPendingCount != getPendingCount()) {
      lastProgressNanos = nowNanos;
      lastPendingCount = getPendingCount();
    }
    return nowNanos - lastProgressNanos;
  }

  void resetProgress() {
    lastProgressNanos = NOT_OBSERVED;
  }

  boolean isLingering() {
    return timerTask != null && !isDispatched();
  }

  void setLingerTask(ScheduledTask lingerTask) {
    this.timerTask = lingerTask;
  }

  /** Replaces the backlog, and returns the previous one. */
  @Nullable Queue<ScopedBatch> swapBacklog(@Nullable Queue<ScopedBatch> backlog) {
    Queue<ScopedBatch> previous = this.backlog;
    this.backlog = backlog;
    return previous;
  }

  /** Returns how long the watchdog has seen the batch awaited, or -1 if it has not before. */
  long observeStall(long nowNanos) {
    if (stalledSinceNanos == NOT_OBSERVED) {
      stalledSinceNanos = nowNanos;
      return -1;
    }
    return nowNanos - stalledSinceNanos;
  }

  void restartStall(long nowNanos) {
    stalledSinceNanos = nowNanos;
  }

  boolean isStallReported() {
    return stallReported;
  }

  void markStallReported() {
    stallReported = true;
  }

  @Override
  protected void submit(Runnable action) {
    scope.submit(action);
  }

  @Override
  public <V> LoadEntry<V> awaitDeferred(LoadEntry<V> entry, long timeoutNanos) {
    return LoadWaiter.awaitDeferred(entry, timeoutNanos);
  }

  @Override
  public void onPoll(LoadEntry<?> entry) {
    markAwaited();
    scope.runLocked(scope::requestFlush);
    Parker.onPoll(scope, entry, isDispatched());
  }

  @Override
  protected @Nullable Object getIdentity() {
    return partition.getIdentity();
  }

  @Override
  protected CycleDetector getCycleDetector() {
    return ScopeDispatcher.of(scope).getCycleDetector();
  }

  @Override
  protected MergeKey getMergeKey() {
    Object identity = partition.getIdentity();
    return new MergeKey(
        partition.getSplitValue(),
        identity,
        identity == null ? List.of() : scope.getConfig().bridges().identity());
  }

  @Override
  protected void runInSharedScope(List<MergeableBatch> parts, Consumer<Participant> call) {
    // Nested loads are partitioned as the callers' are, so that they get the identity too.
    ScopeConfig config =
        ScopeConfig.DEFAULT
            .withBridges(scope.getConfig().bridges().withoutAmbient(true))
            .withPlatform(getPlatform());
    context.run(
        () ->
            ScopeRunner.call(
                _ -> config,
                sharedScope -> new ScopeDispatcher(sharedScope, parts),
                () -> {
                  call.accept(requireNonNull(CurrentParticipant.get()));
                  return true;
                }),
        false);
  }

  @Override
  public boolean mayContainDuplicates() {
    return mayContainDuplicates;
  }

  @Override
  public void markDispatched(FlushReason reason, @Nullable String blockingThread) {
    mayContainDuplicates = partition.getEvictionCount() != initialEvictionCount;
    super.markDispatched(reason, blockingThread);
    close();
    if (getLoader().getConfig().has(LoaderConfig.Flag.UNCACHED)) {
      for (LoadEntry<?> entry : getPendingEntries()) {
        partition.remove(entry);
      }
    }
  }

  private void close() {
    partition.onBatchClosed(this);
    cancelTimerTask();
  }

  private void cancelTimerTask() {
    if (timerTask != null) {
      timerTask.cancel();
      timerTask = null;
    }
  }

  @Override
  public LoadEntry<?>[] start(BatchCall call) {
    InvalidationLog log = partition.getCache().getInvalidationLog();
    if (log != null) {
      startVersion = log.getVersion();
    }
    this.call = call; // Before reading 'finished', which cancelEntry writes before reading this.
    return super.start(call);
  }

  @Override
  protected void beforeCompletion(LoadEntry<?> entry, Object result) {
    if (result instanceof Failure failure && !failure.cacheable()) {
      partition.remove(entry);
    } else {
      partition.getCache().onCached(entry, partition);
    }
  }

  @Override
  protected void onFinished() {
    if (!isDispatched()) {
      close();
    }
    ScopeDispatcher.of(scope).getQueue().onFinished(this);
  }

  @Override
  protected void onCallEnded() {
    call = null; // Cached entries keep the batch, which must not keep other requests' keys.
    opener = null;
    cancelTimerTask();
  }

  /** Records that one load no longer wants the entry, and cancels it if that was the last. */
  static void release(LoadEntry<?> entry) {
    if (!entry.isComplete() && entry.addReferences(-1) == 0) {
      of(entry).cancelEntry(entry, RELEASED);
    }
  }

  /** Fails an entry without a result from the call, and cancels a call that has no entry left. */
  void cancelEntry(LoadEntry<?> entry, Failure failure) {
    if (entry.isComplete()) {
      return;
    }
    complete(entry, failure);
    BatchCall running = call;
    if (isFinished() && running != null) {
      scope.runAfterUnlock(running::cancelIfUnreferenced);
      long timeoutNanos = getLoader().getLimits().timeoutNanos();
      if (timeoutNanos > 0 && !isMerged()) { // No waiter is left to time out and detach the call.
        long remainingNanos = getQueuedAtNanos() + timeoutNanos - getPlatform().nanoTime();
        timerTask = scope.schedule(Math.max(0, remainingNanos), scope::detachCalls);
      }
    }
  }
}
