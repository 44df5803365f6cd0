package dev.batten.internal.call;

import dev.batten.BatchEvent;
import dev.batten.BatchListener;
import dev.batten.FlushReason;
import dev.batten.internal.context.CallChain;
import dev.batten.internal.monitor.JfrEvents;
import dev.batten.internal.monitor.Listeners;
import dev.batten.internal.scope.Completion;
import dev.batten.internal.scope.CurrentParticipant;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.util.InterruptGuard;
import dev.batten.internal.util.Platform;
import dev.batten.internal.util.Preconditions;
import dev.batten.internal.util.VmErrors;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One invocation of a batch function, for one batch or for several merged ones: it acquires the
 * loader's permits, runs the function and notifies listeners. Its fields are confined to the thread
 * that runs it, unless they are volatile.
 */
public final class BatchCall {
  private final LoaderState<?, ?> loader;
  private final CallLimiter limiter;
  private final List<? extends Batch> parts;

  /** Covers the wait for permits, and the function only if the loader allows interrupts. */
  private final @Nullable InterruptGuard interruptGuard;

  /** Set when the function is about to run. */
  private volatile @Nullable Thread thread;

  private @Nullable KeyMapping mapping;
  private @Nullable Throwable failure;
  private @Nullable FlushReason reasonOverride;
  private boolean holdsConcurrencyPermit;
  private boolean holdsRatePermit;
  private boolean onCallerThread;

  /** Creates a call for the pending entries of {@code parts}, oldest first. */
  public BatchCall(LoaderState<?, ?> loader, List<? extends Batch> parts) {
    this.loader = loader;
    this.limiter = loader.getCallLimiter();
    this.parts = parts;
    this.interruptGuard = limiter.isLimited() || interruptsFunction() ? new InterruptGuard() : null;
  }

  private boolean interruptsFunction() {
    return loader.getConfig().has(LoaderConfig.Flag.INTERRUPT_CALLS);
  }

  public @Nullable Thread getThread() {
    return thread;
  }

  public @Nullable Throwable getFailure() {
    return failure;
  }

  public void setFailure(Throwable failure) {
    this.failure = failure;
  }

  /** Reports {@code reason} instead of the oldest part's. */
  void overrideReason(FlushReason reason) {
    reasonOverride = reason;
  }

  /** Ends the call's wait for permits if no load waits for any of its keys any longer. */
  public void cancelIfUnreferenced() {
    if (interruptGuard != null && parts.stream().allMatch(Batch::isFinished)) {
      interruptGuard.interrupt();
    }
  }

  /**
   * Acquires the loader's permits, then runs the function on a thread that the runtime started.
   *
   * @param serial whether the call's waiters cannot run until it ends. It then applies their
   *     timeout to its wait for permits, and is never interrupted after that.
   */
  public void acquireAndRun(
      Participant participant, boolean needsConcurrencyPermit, boolean serial) {
    try {
      if (interruptGuard == null || interruptGuard.tryEnter()) {
        acquire(needsConcurrencyPermit, serial);
        // If an interrupt came before the guard was left, no entry is pending any longer.
        if (interruptGuard != null && (serial || !interruptsFunction())) {
          interruptGuard.exit();
        }
        run(participant);
      }
    } catch (Throwable t) {
      failure = t;
    } finally {
      releasePermits();
    }
  }

  /**
   * Acquires the loader's permits, then runs the function like a method call of the loading thread.
   *
   * @param participant the current thread's, if it has one
   */
  public void runOnCallerThread(@Nullable Participant participant, boolean needsConcurrencyPermit) {
    onCallerThread = true;
    try {
      if (limiter.isLimited()) {
        VmErrors.checkStackHeadroom(); // So that the permits can be released.
        acquire(needsConcurrencyPermit, true);
      }
      run(participant);
    } catch (Throwable t) {
      failure = t;
    } finally {
      releasePermits();
    }
    if (failure instanceof InterruptedException) {
      Thread.currentThread().interrupt(); // The interrupt was meant for the caller.
      failure = Participant.newCancellationException(loader).initCause(failure);
    }
  }

  /** Takes over both permits from a caller that has acquired them. */
  void adoptPermits() {
    holdsConcurrencyPermit = true;
    holdsRatePermit = true;
  }

  /** Runs the function after {@link #adoptPermits}. Follow with {@link #releasePermits}. */
  void runWithPermits(Participant participant) {
    if (interruptGuard != null && interruptsFunction()) {
      interruptGuard.tryEnter();
    }
    try {
      run(participant);
    } finally {
      releasePermits();
    }
  }

  private void acquire(boolean needsConcurrencyPermit, boolean appliesTimeout)
      throws InterruptedException {
    long timeoutNanos = appliesTimeout ? loader.getLimits().timeoutNanos() : 0;
    // The wait is always timed, which tells the deadlock detector that it is not for a lock.
    if (!limiter.acquire(
        needsConcurrencyPermit,
        timeoutNanos > 0 ? timeoutNanos : Preconditions.MAX_DURATION.toNanos())) {
      throw loader.newTimeoutException();
    }
    holdsConcurrencyPermit = needsConcurrencyPermit;
    holdsRatePermit = true;
  }

  void releasePermits() {
    releaseConcurrencyPermit();
    if (holdsRatePermit) {
      holdsRatePermit = false;
      limiter.releaseRatePermit(false);
    }
    if (interruptGuard != null) {
      interruptGuard.exit();
    }
  }

  public void releaseConcurrencyPermit() {
    if (holdsConcurrencyPermit) {
      holdsConcurrencyPermit = false;
      limiter.releaseConcurrencyPermit();
    }
  }

  private void run(@Nullable Participant participant) {
    thread = Thread.currentThread();
    LoadEntry<?>[] entries = startParts();
    if (entries.length == 0) {
      return;
    }
    if (holdsRatePermit) {
      limiter.releaseRatePermit(true);
      holdsRatePermit = false;
    }
    Batch oldest = parts.getFirst();
    var keys = new KeyMapping(loader, entries, parts.size() > 1 || oldest.mayContainDuplicates());
    var chain =
        new CallChain(
            loader, oldest.getParentChain(), oldest.getLevel(), oldest.getCycleDetector());
    if (chain.getDepth() > 0) {
      chain.checkAcyclic(() -> keys.getQualifiedKeys(Arrays.asList(loader, oldest.getIdentity())));
    }
    mapping = keys;
    CurrentParticipant.runInCallChain(participant, chain, () -> fetch(keys));
  }

  private LoadEntry<?>[] startParts() {
    if (parts.size() == 1) {
      return parts.getFirst().start(this);
    }
    List<LoadEntry<?>> entries = new ArrayList<>();
    for (Batch batch : parts) {
      Collections.addAll(entries, batch.start(this));
    }
    return entries.toArray(new LoadEntry<?>[0]);
  }

  private void fetch(KeyMapping keys) {
    Platform clock = parts.getFirst().getPlatform();
    loader.getStats().recordCall(keys.getKeyCount(), getReason());
    List<BatchListener> listeners = JfrEvents.newCallListeners();
    for (int i = 0; i < parts.size(); i++) {
      listeners = Listeners.union(listeners, parts.get(i).getListeners());
    }
    long startNanos = listeners.isEmpty() ? 0 : clock.nanoTime();
    if (!listeners.isEmpty()) {
      BatchEvent event = newEvent(keys, startNanos, startNanos);
      Listeners.notifyAll(listeners, listener -> listener.onCallStart(event));
    }
    try {
      keys.fetch();
    } catch (Throwable t) {
      failure = t;
      loader.getStats().recordFailedCall();
    }
    loader.getStats().recordFailedKeys(keys.countFailedKeys(failure != null));
    if (!listeners.isEmpty()) {
      BatchEvent event = newEvent(keys, startNanos, clock.nanoTime());
      Listeners.notifyAll(listeners.reversed(), listener -> listener.onCallEnd(event));
    }
  }

  private FlushReason getReason() {
    return reasonOverride != null ? reasonOverride : parts.getFirst().getReason();
  }

  private BatchEvent newEvent(KeyMapping keys, long startNanos, long endNanos) {
    Batch oldest = parts.getFirst();
    return new BatchEvent(
        loader.getName(),
        keys.getKeyCount(),
        getReason(),
        startNanos,
        Duration.ofNanos(startNanos - oldest.getQueuedAtNanos()),
        Duration.ofNanos(endNanos - startNanos),
        failure,
        oldest.getBlockingThread(),
        oldest.getCallSite(),
        oldest.getDirectCause());
  }

  /** Completes the entries of a call that has one part. The caller holds that part's lock. */
  public void completeOnlyPart() {
    completePart(parts.getFirst(), 0, true);
  }

  /**
   * Completes the entries of each part, under that part's lock.
   *
   * @param isFinal false to complete only the keys that have their own result, before a retry
   */
  public void completeParts(boolean isFinal) {
    int index = 0;
    for (Batch batch : parts) {
      int fromIndex = index;
      batch.submit(() -> completePart(batch, fromIndex, isFinal));
      index = mapping == null ? 0 : mapping.findEndIndex(batch, fromIndex);
    }
  }

  private void completePart(Batch batch, int fromIndex, boolean isFinal) {
    if (mapping != null) {
      mapping.completeEntries(batch, fromIndex, failure == null ? Completion.NO_VALUE : null);
    }
    if (isFinal) {
      batch.endCall(failure, onCallerThread);
    }
  }
}
