package dev.batten.internal.call;

import static java.util.Objects.requireNonNull;

import dev.batten.BatchListener;
import dev.batten.FlushReason;
import dev.batten.internal.context.CallChain;
import dev.batten.internal.context.CycleDetector;
import dev.batten.internal.monitor.ActiveRecorders;
import dev.batten.internal.monitor.Listeners;
import dev.batten.internal.scope.Failure;
import dev.batten.internal.scope.ScopeConfig;
import dev.batten.internal.util.Platform;
import dev.batten.internal.util.StackFrames;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * The keys that go into one call. A batch is queued, then dispatched, then started by a call. It is
 * finished, from any of these states, when its last entry is complete.
 *
 * <p>Changes are made under a lock: see {@link #submit}. Its keys and its description are fixed at
 * dispatch, and any thread may read them afterwards.
 */
public abstract class Batch implements LoadEntry.Owner {
  private static final LoadEntry<?>[] NO_ENTRIES = {};
  private static final AtomicIntegerFieldUpdater<Batch> REPORTED_KEY_COUNT =
      AtomicIntegerFieldUpdater.newUpdater(Batch.class, "reportedKeyCount");

  private final LoaderState<?, ?> loader;
  private final Platform platform;
  private final long queuedAtNanos;
  private final @Nullable StackTraceElement callSite;

  private LoadEntry<?>[] entries = new LoadEntry<?>[4];
  private int size;
  private int pendingCount;
  private long weight;
  private boolean full;

  /** The deepest call that waits for this batch through a nested load. */
  private @Nullable CallChain parentChain;

  /** The lowest nesting level of any load of this batch: see {@link CallChain}. */
  private int level = Integer.MAX_VALUE;

  private boolean calledOnCallerThread;

  /** The failure that the last call gave to every pending entry. */
  private @Nullable Failure callFailure;

  private List<BatchListener> listeners;

  /** Null until the batch is dispatched. */
  private volatile @Nullable FlushReason reason;

  private @Nullable String blockingThread;

  /** The keys counted against {@code maxQueuedKeys}. */
  private volatile int reportedKeyCount;

  private volatile boolean finished;

  public Batch(LoaderState<?, ?> loader, ScopeConfig config, @Nullable StackTraceElement callSite) {
    this.loader = loader;
    this.platform = config.platform();
    this.queuedAtNanos = platform.nanoTime();
    this.callSite = callSite;
    this.listeners = config.listeners();
  }

  /** Returns the application's line that is loading, if a recorder needs it. */
  public static @Nullable StackTraceElement findCallSiteIfRecorded(ScopeConfig config) {
    return config.capturesCallSites() || !ActiveRecorders.getCurrent().isEmpty()
        ? StackFrames.findCallSite()
        : null;
  }

  /** Runs an action that changes the batch under its lock, without waiting long for that lock. */
  protected abstract void submit(Runnable action);

  /** Returns the identity of the batch's loads, or null. */
  protected abstract @Nullable Object getIdentity();

  /** Returns the detector for the loads that this batch's call makes, if it has no parent. */
  protected abstract CycleDetector getCycleDetector();

  /** Returns why the batch could not use its thread's scope, or null. */
  protected @Nullable String getDirectCause() {
    return null;
  }

  /** Called before an entry gets its result. */
  protected void beforeCompletion(LoadEntry<?> entry, Object result) {}

  /** Called when the last entry is complete. */
  protected void onFinished() {}

  /** Called after a call has completed the entries. */
  protected void onCallEnded() {}

  /** Returns whether a cache key may be in the batch twice. */
  public boolean mayContainDuplicates() {
    return false;
  }

  public final LoaderState<?, ?> getLoader() {
    return loader;
  }

  public final Platform getPlatform() {
    return platform;
  }

  public final long getQueuedAtNanos() {
    return queuedAtNanos;
  }

  public final @Nullable StackTraceElement getCallSite() {
    return callSite;
  }

  public final int getSize() {
    return size;
  }

  public final long getWeight() {
    return weight;
  }

  public final boolean isFull() {
    return full;
  }

  public final boolean isFinished() {
    return finished;
  }

  public final boolean isDispatched() {
    return reason != null;
  }

  public final FlushReason getReason() {
    return requireNonNull(reason);
  }

  public final @Nullable String getBlockingThread() {
    return blockingThread;
  }

  public final @Nullable CallChain getParentChain() {
    return parentChain;
  }

  final int getLevel() {
    return level;
  }

  public final int getPendingCount() {
    return pendingCount;
  }

  public final List<BatchListener> getListeners() {
    return listeners;
  }

  /**
   * Checks the loader's queue limit, and returns whether {@code batch} can take another key.
   *
   * @param batch the open batch, if there is one; it is marked full if the key is too heavy for it
   */
  public static boolean checkFits(LoaderState<?, ?> loader, @Nullable Batch batch, long keyWeight) {
    loader.getCallLimiter().checkCapacity(batch == null ? 0 : batch.size - batch.reportedKeyCount);
    if (batch == null) {
      return false;
    }
    if (keyWeight > loader.getLimits().maxBatchWeight() - batch.weight) {
      batch.full = true;
    }
    return !batch.full;
  }

  public final void add(LoadEntry<?> entry, long keyWeight) {
    int maxSize = loader.getLimits().maxBatchSize();
    if (size == entries.length) {
      entries = Arrays.copyOf(entries, (int) Math.min(maxSize, size * 4L));
    }
    entry.setOwner(this);
    entries[size++] = entry;
    pendingCount++;
    weight += keyWeight;
    full = size == maxSize;
    if (full || size - reportedKeyCount > loader.getCallLimiter().getUnreportedKeyAllowance()) {
      reportQueuedKeys(size);
    }
  }

  private void reportQueuedKeys(int keyCount) {
    if (keyCount != reportedKeyCount) {
      loader
          .getCallLimiter()
          .addQueuedKeys(keyCount - REPORTED_KEY_COUNT.getAndSet(this, keyCount));
    }
  }

  /** Records the call, if any, and the recorders that a load of this batch belongs to. */
  public final void addDependent(@Nullable CallChain caller, List<BatchListener> recorders) {
    if (reason == null) {
      level = Math.min(level, caller == null ? 0 : caller.getLevel() + 1);
      if (caller != null && (parentChain == null || caller.getDepth() > parentChain.getDepth())) {
        parentChain = caller;
      }
      if (!recorders.isEmpty()) {
        listeners = Listeners.union(listeners, recorders);
      }
    }
  }

  public void markDispatched(FlushReason reason, @Nullable String blockingThread) {
    this.blockingThread = blockingThread;
    this.reason = reason;
    if (loader.getCallLimiter().isLimited()) {
      reportQueuedKeys(size);
    }
  }

  /** Stops counting the keys as queued, and returns the entries to fetch. Needs no lock. */
  public LoadEntry<?>[] start(BatchCall call) {
    reportQueuedKeys(0);
    return finished ? NO_ENTRIES : getPendingEntries();
  }

  public final LoadEntry<?>[] getPendingEntries() {
    LoadEntry<?>[] all = entries;
    var pending = new LoadEntry<?>[Math.min(size, all.length)];
    int count = 0;
    for (int i = 0; i < pending.length; i++) {
      if (!all[i].isComplete()) {
        pending[count++] = all[i];
      }
    }
    return count == pending.length ? pending : Arrays.copyOf(pending, count);
  }

  /** Gives the entry its result, unless it has one. */
  public final void complete(LoadEntry<?> entry, Object result) {
    if (entry.isComplete()) {
      return;
    }
    beforeCompletion(entry, result);
    entry.complete(result);
    if (--pendingCount == 0) {
      finished = true;
      reportQueuedKeys(0);
      onFinished();
    }
  }

  /** Ends the batch's last call, whose exception, if any, fails the entries still pending. */
  public final void endCall(@Nullable Throwable exception, boolean onCallerThread) {
    calledOnCallerThread = onCallerThread;
    if (exception != null) {
      callFailure = new Failure(exception, false);
      for (LoadEntry<?> entry : getPendingEntries()) {
        complete(entry, callFailure);
      }
    }
    entries = NO_ENTRIES; // A cached entry keeps its batch, which must not keep the others.
    onCallEnded();
  }

  @Override
  public final boolean isFromCallThread(Failure failure) {
    return !calledOnCallerThread && (failure.cacheable() || failure == callFailure);
  }

  @Override
  public final String toString() {
    return loader.toString();
  }
}
