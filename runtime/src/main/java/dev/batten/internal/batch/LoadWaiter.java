package dev.batten.internal.batch;

import dev.batten.internal.call.BatchCall;
import dev.batten.internal.call.LoadEntry;
import dev.batten.internal.call.LoaderConfig;
import dev.batten.internal.call.LoaderState;
import dev.batten.internal.context.CallChain;
import dev.batten.internal.context.PinningDetector;
import dev.batten.internal.scope.Failure;
import dev.batten.internal.scope.Parker;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.Scope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Gets the result of a queued entry: by calling the function if the thread is alone in its scope,
 * by parking, or by a direct call if the thread must not park.
 */
@SuppressWarnings("GuardedBy") // The checker cannot follow Scope.lock().
final class LoadWaiter {
  /** Deeper nested calls get threads of their own, so that a long chain cannot overflow a stack. */
  private static final int MAX_CALLER_THREAD_DEPTH = 16;

  /** How long a large request waits for its own batches without any of them finishing. */
  private static final long BACKPRESSURE_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(1);

  private LoadWaiter() {}

  /** Returns a complete entry for the key, or null if the key has to be loaded again. */
  static <V> @Nullable LoadEntry<V> await(Participant participant, LoadEntry<V> entry) {
    ScopedBatch batch = ScopedBatch.of(entry);
    if (participant.getScope().isSerial()) {
      @SuppressWarnings("unchecked")
      var entries = (LoadEntry<V>[]) new LoadEntry<?>[] {entry};
      return awaitAll(participant, entries) ? entries[0] : null;
    }
    Parker.WaitResult result =
        tryCallOnCallerThread(participant, batch)
            ? Parker.WaitResult.COMPLETED
            : Parker.await(participant, entry, batch.getLoader().newDeadline(batch.getScope()));
    return result == Parker.WaitResult.COMPLETED ? entry : awaitAgain(participant, entry, result);
  }

  /** Keeps the rare cases out of the frame that stays on the heap while a thread is parked. */
  private static <V> LoadEntry<V> awaitAgain(
      Participant participant, LoadEntry<V> entry, Parker.WaitResult result) {
    @SuppressWarnings("unchecked")
    var entries = (LoadEntry<V>[]) new LoadEntry<?>[] {entry};
    while (!handleAbortedWait(participant, entries, 0, result)) {
      result = Parker.await(participant, entry, Parker.NO_DEADLINE);
    }
    return entries[0];
  }

  /**
   * Completes the entries up to the first that fails, and releases the rest.
   *
   * @return false if a key was invalidated while the thread was suspended in a serial scope
   */
  static <V> boolean awaitAll(Participant participant, LoadEntry<V>[] entries) {
    int index = 0;
    while (index < entries.length && entries[index].isComplete()) {
      if (entries[index++].getResult() instanceof Failure) {
        release(participant.getScope(), entries, index, entries.length);
        return true;
      }
    }
    if (index == entries.length) {
      return true;
    }
    InvalidationLog log =
        ScopedBatch.of(entries[index]).getPartition().getCache().getInvalidationLog();
    if (log == null) {
      awaitFrom(participant, entries, index);
      return true;
    }
    long version = log.beginWait();
    try {
      awaitFrom(participant, entries, index);
      return log.getVersion() == version
          || Arrays.stream(entries).noneMatch(entry -> isStale(entry, log, version));
    } finally {
      log.endWait();
    }
  }

  /** Returns whether the key was invalidated after both the wait and the entry's call began. */
  private static boolean isStale(LoadEntry<?> entry, InvalidationLog log, long waitVersion) {
    long callVersion = entry.findOwner() instanceof ScopedBatch batch ? batch.getStartVersion() : 0;
    return entry.isCached()
        && log.isInvalidatedSince(Math.max(waitVersion, callVersion), entry.getCacheKey());
  }

  private static <V> void awaitFrom(
      Participant participant, LoadEntry<V>[] entries, int fromIndex) {
    Scope scope = participant.getScope();
    ScopedBatch firstBatch = ScopedBatch.of(entries[fromIndex]);
    if (!tryCallOnCallerThread(participant, firstBatch)) {
      String cause = findReasonNotToPark(participant);
      if (cause != null && fetchDirectly(participant, entries, fromIndex, cause)) {
        return;
      }
    }
    long deadlineNanos = firstBatch.getLoader().newDeadline(scope);
    for (int i = fromIndex; i < entries.length; i++) {
      while (!entries[i].isComplete()) {
        ScopedBatch.of(entries[i]).markAwaited();
        Parker.WaitResult result = Parker.await(participant, entries[i], deadlineNanos);
        handleAbortedWait(participant, entries, i, result);
      }
      if (entries[i].getResult() instanceof Failure) {
        release(scope, entries, i + 1, entries.length);
        return;
      }
    }
  }

  /**
   * Throws if the wait was aborted, unless the thread is pinned: then it fetches the keys directly.
   *
   * @return whether the entry at {@code index} is complete
   */
  private static <V> boolean handleAbortedWait(
      Participant participant, LoadEntry<V>[] entries, int index, Parker.WaitResult result) {
    if (result == Parker.WaitResult.COMPLETED) {
      return true;
    }
    Scope scope = participant.getScope();
    if (result == Parker.WaitResult.PINNED) {
      scope.runLocked(scope::detachCalls); // The call may be waiting for this thread.
      return fetchDirectly(participant, entries, index, DirectLoads.PINNED_CAUSE);
    }
    LoaderState<?, ?> loader = ScopedBatch.of(entries[index]).getLoader();
    release(scope, entries, index, entries.length);
    throw newAbortException(participant, loader, result);
  }

  private static RuntimeException newAbortException(
      Participant participant, LoaderState<?, ?> loader, Parker.WaitResult result) {
    Scope scope = participant.getScope();
    if (result != Parker.WaitResult.CANCELLED) {
      scope.runLocked(scope::detachCalls);
    }
    return result == Parker.WaitResult.TIMED_OUT
        ? loader.newTimeoutException()
        : participant.getCancellationCause(loader);
  }

  private static @Nullable String findReasonNotToPark(Participant participant) {
    if (participant.wasPinned() && PinningDetector.isPinned()) {
      return DirectLoads.PINNED_CAUSE;
    }
    String code =
        participant.getScope().isOnlyParticipant(participant)
            ? null
            : participant.findNonReentrantCode();
    return code == null ? null : DirectLoads.describeNonReentrantCause(code);
  }

  /**
   * Marks the batch as awaited, and runs its call like a method call if nothing could be gained
   * from another thread: no sibling can add a key, no other call could overlap, and no timeout
   * applies.
   */
  private static boolean tryCallOnCallerThread(Participant participant, ScopedBatch batch) {
    batch.markAwaited();
    Scope scope = participant.getScope();
    if (participant.getKind() != Participant.Kind.OWNER
        || batch.getOpener() != participant
        || !scope.isOnlyParticipant(participant)
        || !mayCallOnCallerThread(participant, batch)) {
      return false;
    }
    BatchCall call;
    scope.lock();
    try {
      call =
          scope.isOnlyParticipant(participant)
              ? ScopeDispatcher.of(scope).getQueue().tryDispatchAlone(batch)
              : null;
    } catch (VirtualMachineError e) {
      throw scope.abort(e);
    } finally {
      scope.unlock();
    }
    if (call == null) {
      return false;
    }
    try {
      participant.publishCounts();
      participant
          .getBridges()
          .runWithInheritedIdentity(
              () -> call.runOnCallerThread(participant, batch.needsConcurrencyPermit()));
      scope.runLocked(call::completeOnlyPart);
    } catch (VirtualMachineError e) {
      throw scope.abort(e);
    }
    return true;
  }

  private static boolean mayCallOnCallerThread(Participant participant, ScopedBatch batch) {
    LoaderState<?, ?> loader = batch.getLoader();
    Scope scope = participant.getScope();
    CallChain caller = participant.getCallChain();
    return loader.getMerger() == null
        && loader.getProducer() == null // It may release this thread before it returns.
        && loader.getLimits().timeoutNanos() == 0
        && scope.getConfig().timeoutNanos() == 0
        && !loader.getConfig().has(LoaderConfig.Flag.IGNORE_IDENTITY)
        && !loader.getConfig().has(LoaderConfig.Flag.INTERRUPT_CALLS)
        && (caller == null || caller.getDepth() < MAX_CALLER_THREAD_DEPTH)
        && !Thread.currentThread().isInterrupted()
        && scope.sharesTransaction()
        && Objects.equals(participant.getIdentity(), batch.getIdentity());
  }

  /**
   * Replaces the incomplete entries from {@code fromIndex} on with those of a direct call.
   *
   * @return false if it did not, because a batch of writes has already been dispatched
   */
  @SuppressWarnings("unchecked")
  private static <V> boolean fetchDirectly(
      Participant participant, LoadEntry<V>[] entries, int fromIndex, String cause) {
    Scope scope = participant.getScope();
    ScopedBatch batch = ScopedBatch.of(entries[fromIndex]);
    var loader = (LoaderState<Object, V>) batch.getLoader();
    List<Integer> indexes = new ArrayList<>();
    scope.runLocked(() -> {
      if (!batch.isDispatched() || !loader.getConfig().has(LoaderConfig.Flag.WRITES)) {
        for (int i = fromIndex; i < entries.length; i++) {
          if (!entries[i].isComplete()) {
            indexes.add(i);
          }
        }
        indexes.reversed().forEach(index -> ScopedBatch.release(entries[index]));
      }
    });
    if (!indexes.isEmpty()) {
      List<Object> keys = indexes.stream().map(index -> entries[index].getKey()).toList();
      LoadEntry<V>[] fetched = DirectLoads.reload(loader, keys, participant, cause);
      for (int i = 0; i < fetched.length; i++) {
        entries[indexes.get(i)] = fetched[i];
      }
    }
    return !indexes.isEmpty();
  }

  /** Waits for a deferred entry. Its caller may retry, so an aborted wait does not release it. */
  static <V> LoadEntry<V> awaitDeferred(LoadEntry<V> entry, long timeoutNanos) {
    ScopedBatch batch = ScopedBatch.of(entry);
    return Parker.callAsParticipant(
        batch.getScope(),
        participant -> {
          InvalidationLog log = batch.getPartition().getCache().getInvalidationLog();
          if (log == null) {
            return awaitDeferred(participant, entry, timeoutNanos);
          }
          long version = log.beginWait();
          try {
            LoadEntry<V> result = awaitDeferred(participant, entry, timeoutNanos);
            return isStale(result, log, version)
                ? callUnderBatchIdentity(participant, batch, () -> reload(participant, entry))
                : result;
          } finally {
            log.endWait();
          }
        });
  }

  private static <V> LoadEntry<V> awaitDeferred(
      Participant participant, LoadEntry<V> entry, long timeoutNanos) {
    ScopedBatch batch = ScopedBatch.of(entry);
    Scope scope = batch.getScope();
    LoaderState<?, ?> loader = batch.getLoader();
    if (!LoadCursor.sharesTransaction(scope, loader)) {
      // The batch's call might need the connection that this thread holds.
      return fetchDeferred(participant, entry, DirectLoads.TRANSACTION_CAUSE);
    }
    if (timeoutNanos == Parker.NO_TIMEOUT && tryCallOnCallerThread(participant, batch)) {
      return entry;
    }
    String cause = findReasonNotToPark(participant);
    if (cause != null) {
      return fetchDeferred(participant, entry, cause);
    }
    batch.markAwaited();
    long loaderTimeoutNanos = loader.getLimits().timeoutNanos();
    boolean ownTimeout =
        timeoutNanos != Parker.NO_TIMEOUT
            && (loaderTimeoutNanos == 0 || timeoutNanos < loaderTimeoutNanos);
    long deadlineNanos =
        ownTimeout ? Parker.newDeadline(scope, timeoutNanos) : loader.newDeadline(scope);
    Parker.WaitResult result = Parker.await(participant, entry, deadlineNanos);
    if (result == Parker.WaitResult.COMPLETED) {
      return entry;
    }
    if (result == Parker.WaitResult.PINNED) {
      scope.runLocked(scope::detachCalls);
      return fetchDeferred(participant, entry, DirectLoads.PINNED_CAUSE);
    }
    RuntimeException exception = newAbortException(participant, loader, result);
    if (result == Parker.WaitResult.TIMED_OUT && ownTimeout) {
      if (entry.isDone()) { // As a poll, it keeps a loop of short waits from starving the call.
        return entry;
      }
      throw Parker.newWaitTimeoutException("A load from " + loader, timeoutNanos);
    }
    if (result == Parker.WaitResult.TIMED_OUT) {
      scope.runLocked(() -> {
        if (entry.addReferences(0) == 1) {
          batch.cancelEntry(entry, new Failure(exception, false));
        } else {
          batch.getPartition().evict(entry); // A new load of the key should not join it.
        }
      });
    }
    throw exception;
  }

  @SuppressWarnings("unchecked")
  private static <V> LoadEntry<V> reload(Participant participant, LoadEntry<V> entry) {
    var loader = (LoaderState<Object, V>) ScopedBatch.of(entry).getLoader();
    return DirectLoads.reload(loader, List.of(entry.getKey()), participant, null)[0];
  }

  /** Fetches a deferred key directly. Its entry stays queued, for other readers. */
  @SuppressWarnings("unchecked")
  private static <V> LoadEntry<V> fetchDeferred(
      Participant participant, LoadEntry<V> entry, String cause) {
    ScopedBatch batch = ScopedBatch.of(entry);
    var loader = (LoaderState<Object, V>) batch.getLoader();
    return callUnderBatchIdentity(
        participant,
        batch,
        () -> DirectLoads.reload(loader, List.of(entry.getKey()), participant, cause)[0]);
  }

  private static <T> T callUnderBatchIdentity(
      Participant participant,
      ScopedBatch batch,
      ScopedValue.CallableOp<T, RuntimeException> fetch) {
    return Objects.equals(
            LoadCursor.getIdentity(participant, batch.getLoader()), batch.getIdentity())
        ? fetch.call()
        : batch.getContext().callAndRestore(fetch);
  }

  /**
   * Keeps a large request from filling a congested loader's queue: dispatches its full batches, and
   * waits for them while the backend keeps up.
   */
  static void applyBackpressure(
      Participant participant, LoaderState<?, ?> loader, boolean mayWait) {
    // The tasks that waited for one batch resume together, and may congest the queue again.
    boolean waited = true;
    while (waited && loader.getCallLimiter().isCongested()) {
      waited = drainFullBatches(participant, loader, mayWait);
    }
  }

  /** Returns whether it waited until the batches had finished. */
  private static boolean drainFullBatches(
      Participant participant, LoaderState<?, ?> loader, boolean mayWait) {
    Scope scope = participant.getScope();
    BatchQueue queue = ScopeDispatcher.of(scope).getQueue();
    List<LoadEntry<?>> awaited = new ArrayList<>(1);
    participant.beforeSharingScope();
    scope.runLocked(() -> {
      ScopedBatch newest = queue.dispatchFullBatches(loader);
      if (newest != null) {
        awaited.add(newest.getPendingEntries()[0]);
      }
    });
    if (!mayWait
        || awaited.isEmpty()
        || participant.getCallChain() != null
        || findReasonNotToPark(participant) != null) {
      return false;
    }
    int finishedCount;
    do {
      finishedCount = queue.getFinishedCount();
      long deadlineNanos = Parker.newDeadline(scope, BACKPRESSURE_TIMEOUT_NANOS);
      Parker.WaitResult result = Parker.await(participant, awaited.getFirst(), deadlineNanos);
      if (result != Parker.WaitResult.TIMED_OUT) {
        return result == Parker.WaitResult.COMPLETED;
      }
    } while (queue.getFinishedCount() != finishedCount);
    queue.markStalled(finishedCount);
    return false;
  }

  static void release(Scope scope, LoadEntry<?>[] entries, int fromIndex, int toIndex) {
    if (fromIndex < toIndex) {
      scope.runLocked(() -> {
        // In reverse, or each cancelled batch would start the call of the next.
        for (int i = toIndex - 1; i >= fromIndex; i--) {
          ScopedBatch.release(entries[i]);
        }
      });
    }
  }
}
