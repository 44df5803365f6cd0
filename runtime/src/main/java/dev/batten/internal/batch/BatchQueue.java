package dev.batten.internal.batch;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.FlushReason;
import dev.batten.internal.call.Batch;
import dev.batten.internal.call.BatchCall;
import dev.batten.internal.call.BatchMerger;
import dev.batten.internal.call.LoadEntry;
import dev.batten.internal.call.LoaderConfig;
import dev.batten.internal.call.LoaderState;
import dev.batten.internal.context.CallChain;
import dev.batten.internal.scope.Failure;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.Scope;
import dev.batten.internal.util.ThreadSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A scope's unfinished batches, from their creation to their call. Guarded by the scope's lock. */
@SuppressWarnings("GuardedBy") // Callers hold the scope's lock, which the checker cannot follow.
final class BatchQueue {
  /** The calls of one loader that one flush runs concurrently. */
  private static final int MAX_CONCURRENT_CHUNKS = 8;

  private final Scope scope;

  /** Oldest first. Finished batches stay in this list and the next until the following flush. */
  @GuardedBy("scope")
  private final List<ScopedBatch> queued = new ArrayList<>(2);

  @GuardedBy("scope")
  private final List<ScopedBatch> dispatched = new ArrayList<>(2);

  /** The loaders that the last grace period's flush dispatched. */
  @GuardedBy("scope")
  private long graceFlushedLoaders;

  @GuardedBy("scope")
  private int unfinishedCount;

  @GuardedBy("scope")
  private int dispatchedCount;

  /** The number of batches that have finished. Read without the lock, to observe progress. */
  private volatile int finishedCount;

  /** The value of {@link #finishedCount} at which backpressure last found no progress. */
  private volatile int stalledAtFinishedCount = -1;

  BatchQueue(Scope scope) {
    this.scope = scope;
  }

  /** Queues a new batch, which a load nested in {@code caller} has opened. */
  void add(ScopedBatch batch, @Nullable CallChain caller) {
    queued.add(batch);
    unfinishedCount++;
    if ((graceFlushedLoaders & batch.getPartition().getLoaderBit()) != 0
        && scope.extendGraceIfTooShort()) {
      graceFlushedLoaders = 0;
    }
    if (caller != null && caller.includes(batch.getLoader())) {
      startBacklogs(caller);
    }
  }

  /** Recursive calls hold their slots until the recursion ends, so their backlog must not wait. */
  private void startBacklogs(CallChain caller) {
    for (ScopedBatch running : List.copyOf(dispatched)) {
      Queue<ScopedBatch> backlog = running.swapBacklog(null);
      if (backlog != null && caller.includes(running.getLoader())) {
        while (!backlog.isEmpty()) {
          startNextCall(backlog);
        }
      } else {
        running.swapBacklog(backlog);
      }
    }
  }

  boolean hasQueuedKeys() {
    return !queued.isEmpty();
  }

  int getDispatchedCount() {
    return dispatchedCount;
  }

  List<ScopedBatch> getUnfinished() {
    return unfinishedCount == 0
        ? List.of()
        : Stream.concat(dispatched.stream(), queued.stream())
            .filter(batch -> !batch.isFinished())
            .toList();
  }

  /** Dispatches every queued batch that need not linger or be held. Returns whether any is held. */
  boolean flush(FlushReason reason, @Nullable String blockingThread, boolean mayHold) {

    removeFinished();
    HoldPolicy holdPolicy = mayHold ? newHoldPolicy() : null;
    List<ScopedBatch> due = new ArrayList<>(queued.size());
    boolean anyHeld = false;
    int keptCount = 0;
    for (int i = 0; i < queued.size(); i++) {
      ScopedBatch batch = queued.get(i);
      boolean held = holdPolicy != null && holdPolicy.isHeld(batch);
      anyHeld |= held;
      if (held || (reason != FlushReason.MANUAL && startLingering(batch))) {
        queued.set(keptCount++, batch);
      } else {
        due.add(batch);
      }
    }
    queued.subList(keptCount, queued.size()).clear();
    if (reason == FlushReason.GRACE) {
      due.forEach(batch -> graceFlushedLoaders |= batch.getPartition().getLoaderBit());
    }
    dispatch(due, reason, blockingThread);
    if (anyHeld && due.isEmpty() && scope.isSerial()) {
      return flush(reason, blockingThread, false); // It has no window that would end the hold.
    }
    return anyHeld;
  }

  private void removeFinished() {
    if (queued.size() + dispatched.size() > unfinishedCount) {
      dispatched.removeIf(Batch::isFinished);
      queued.removeIf(Batch::isFinished);
    }
  }

  private @Nullable HoldPolicy newHoldPolicy() {
    if (unfinishedCount < 2 || queued.stream().noneMatch(HoldPolicy::isCandidate)) {
      return null;
    }
    var policy = new HoldPolicy();
    policy.addUpstream(dispatched, scope);
    policy.addUpstream(queued, scope);
    return policy;
  }

  private void dispatch(
      List<ScopedBatch> batches, FlushReason reason, @Nullable String blockingThread) {
    Map<Object, Queue<ScopedBatch>> backlogs =
        batches.size() > MAX_CONCURRENT_CHUNKS ? new LinkedHashMap<>() : null;
    for (int i = 0; i < batches.size(); i++) {
      ScopedBatch batch = batches.get(i);
      markDispatched(batch, reason, blockingThread);
      if (backlogs == null) {
        startCall(batch);
      } else {
        // A nested batch must not queue behind one that waits for the permit that its caller holds.
        Object key = batch.isIsolated() ? batch.getPartition() : batch.getLoader();
        backlogs.computeIfAbsent(key, _ -> new ArrayDeque<>()).add(batch);
      }
    }
    if (backlogs != null) {
      for (Queue<ScopedBatch> backlog : backlogs.values()) {
        for (int i = 0; i < MAX_CONCURRENT_CHUNKS; i++) {
          startNextCall(backlog);
        }
      }
    }
  }

  /** Dispatches the batch for its waiter to call, if a flush would dispatch it and nothing else. */
  @Nullable BatchCall tryDispatchAlone(ScopedBatch batch) {
    removeFinished();
    if (queued.size() != 1 || queued.getFirst() != batch || startLingering(batch)) {
      return null;
    }
    queued.clear();
    scope.onQueueDrained();
    markDispatched(batch, FlushReason.CHECKPOINT, null);
    return batch.newCall();
  }

  /**
   * Dispatches the loader's full batches early, if this scope has a backlog of them.
   *
   * @return the newest unfinished one, for a load to wait for; null if it should not wait
   */
  @Nullable ScopedBatch dispatchFullBatches(LoaderState<?, ?> loader) {
    Predicate<ScopedBatch> isFull =
        batch -> batch.getLoader() == loader && batch.isFull() && !batch.isFinished();
    List<ScopedBatch> full =
        Stream.concat(dispatched.stream(), queued.stream()).filter(isFull).toList();
    if (full.size() < MAX_CONCURRENT_CHUNKS) {
      return null;
    }
    List<ScopedBatch> due = queued.stream().filter(isFull).toList();
    queued.removeIf(isFull);
    dispatch(due, FlushReason.FULL, null);
    return finishedCount == stalledAtFinishedCount ? null : full.getLast();
  }

  int getFinishedCount() {
    return finishedCount;
  }

  /** Suspends backpressure until another batch finishes. */
  void markStalled(int observedFinishedCount) {
    stalledAtFinishedCount = observedFinishedCount;
  }

  /** Returns whether the batch must linger, and schedules its dispatch if so. */
  private boolean startLingering(ScopedBatch batch) {
    long lingerNanos = batch.getLoader().getLimits().lingerNanos();
    if (lingerNanos == 0 || batch.isFull() || batch.isMerged()) {
      return false;
    }
    long remainingNanos = batch.getQueuedAtNanos() + lingerNanos - scope.getPlatform().nanoTime();
    if (remainingNanos > 0 && !batch.isLingering()) {
      batch.setLingerTask(scope.schedule(remainingNanos, () -> onLingerExpired(batch)));
    }
    return remainingNanos > 0;
  }

  private void onLingerExpired(ScopedBatch batch) {
    if (!batch.isFinished() && queued.remove(batch)) {
      dispatch(List.of(batch), FlushReason.LINGER, null);
    }
  }

  private void markDispatched(
      ScopedBatch batch, FlushReason reason, @Nullable String blockingThread) {
    batch.markDispatched(reason, blockingThread);
    dispatched.add(batch);
    dispatchedCount++;
    if (blockingThread != null) {
      scope.logAsync(() -> batch.getLoader().getWarnings().warnWindowExpired(blockingThread));
    }
  }

  private void startNextCall(Queue<ScopedBatch> backlog) {
    for (ScopedBatch batch; (batch = backlog.poll()) != null; ) {
      if (!batch.isFinished()) {
        batch.swapBacklog(backlog);
        batch.resetProgress();
        startCall(batch);
        return;
      }
    }
  }

  private void startCall(ScopedBatch batch) {
    if (batch.isMerged()) {
      BatchMerger merger = requireNonNull(batch.getLoader().getMerger());
      scope.runAfterUnlock(() -> merger.submit(batch));
    } else {
      var job = new CallJob(batch);
      scope.start(
          new Participant(scope, Participant.Kind.CALL, null, job, getCallThreads(batch)), false);
    }
  }

  /** A function that is meant to see no caller's state gets a thread that inherits nothing. */
  private ThreadSource getCallThreads(ScopedBatch batch) {
    return batch.getLoader().getConfig().has(LoaderConfig.Flag.IGNORE_IDENTITY)
        ? ThreadSource.inheritingNothing(scope.getPlatform())
        : requireNonNull(scope.getCallThreads());
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Written only under the lock.
  void onFinished(ScopedBatch batch) {
    unfinishedCount--;
    finishedCount++;
    if (batch.isDispatched() && batch.getCall() == null && batch.isMerged()) {
      BatchMerger merger = requireNonNull(batch.getLoader().getMerger());
      scope.runAfterUnlock(() -> merger.onCancelled(batch));
    }
    Queue<ScopedBatch> backlog = batch.swapBacklog(null);
    if (backlog != null) {
      startNextCall(backlog);
    }
  }

  /** Fails every pending entry, and cancels the calls. */
  void failAll(Supplier<Throwable> cause) {
    List<ScopedBatch> batches = getUnfinished();
    if (!batches.isEmpty()) {
      var failure = new Failure(cause.get(), false);
      batches.forEach(batch -> batch.swapBacklog(null));
      for (ScopedBatch batch : batches) {
        for (LoadEntry<?> entry : batch.getPendingEntries()) {
          batch.cancelEntry(entry, failure);
        }
      }
    }
    queued.clear();
    dispatched.clear();
  }
}
