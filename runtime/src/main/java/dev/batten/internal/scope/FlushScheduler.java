package dev.batten.internal.scope;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.FlushReason;
import dev.batten.internal.util.ScheduledTask;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a scope flushes. The last thread to park or exit flushes immediately. Changes that
 * no thread reports (a sleep, a join, the end of a subtask) are found by polling from the timer.
 * Guarded by the scope's lock.
 */
@SuppressWarnings("GuardedBy") // Callers hold the scope's lock, which the checker cannot follow.
final class FlushScheduler {
  /** The threads that a parking thread inspects before it leaves the rest to the timer. */
  private static final int INLINE_SCAN_LIMIT = 48;

  private static final long MIN_POLL_NANOS = TimeUnit.MICROSECONDS.toNanos(50);
  private static final long MIN_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long MAX_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
  private static final long MAX_BACKOFF_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  /**
   * Tasks that wait for a lock or a pool resume only because of a flush, so no grace period is long
   * enough for them. After this many longer periods in a row have gained nothing, doubling stops.
   */
  private static final int MAX_FUTILE_EXTENSIONS = 6;

  private final Scope scope;
  private final ParticipantRegistry registry;
  private final long windowNanos;

  /** Starts as the configured grace period, and doubles whenever that proves too short. */
  @GuardedBy("scope")
  private long graceNanos;

  @GuardedBy("scope")
  private int futileExtensionCount;

  /** Whether a queued key is awaited. */
  @GuardedBy("scope")
  private boolean flushRequested;

  @GuardedBy("scope")
  private long requestedAtNanos;

  /** It outlives the flush that it was scheduled for, so that fast rounds share one timer entry. */
  @GuardedBy("scope")
  private @Nullable ScheduledTask pollTask;

  @GuardedBy("scope")
  private long pollDelayNanos;

  /** Distinguishes the current poll from one that began to run before it was cancelled. */
  @GuardedBy("scope")
  private int timerGeneration;

  @GuardedBy("scope")
  private long lastModCount;

  /** Whether every poll since {@link #idleSinceNanos} found no thread running. */
  @GuardedBy("scope")
  private boolean idle;

  @GuardedBy("scope")
  private long idleSinceNanos;

  @GuardedBy("scope")
  private @Nullable SchedulerProbe probe;

  FlushScheduler(Scope scope, ParticipantRegistry registry) {
    this.scope = scope;
    this.registry = registry;
    this.windowNanos = scope.getConfig().windowNanos();
    this.graceNanos = getConfiguredGraceNanos();
  }

  /** Records that a key is awaited, which starts the window if any key is queued. */
  void requestFlush() {
    if (!flushRequested && scope.getDispatcher().hasQueuedKeys()) {
      flushRequested = true;
      requestedAtNanos = scope.getPlatform().nanoTime();
    }
  }

  /** Flushes if this is the checkpoint. Call it whenever a participant stops running. */
  void flushIfQuiescent() {
    if (!flushRequested) {
      return;
    }
    if (scope.isSerial()) {
      if (requireNonNull(scope.getRunQueue()).isIdle()) {
        flush(FlushReason.CHECKPOINT, null, true);
      }
    } else if (registry.scanThreadStates(INLINE_SCAN_LIMIT) == FlushPolicy.BlockerState.NONE) {
      flush(FlushReason.CHECKPOINT, null, true);
    } else {
      schedulePoll(
          Math.min(registry.requiresPolling() ? MIN_POLL_NANOS : getInterval(), windowNanos));
    }
  }

  private long getInterval() {
    return Math.clamp(graceNanos, MIN_INTERVAL_NANOS, MAX_INTERVAL_NANOS);
  }

  /** Flushes. If the dispatcher holds a batch, the request stands, and its window keeps running. */
  void flush(FlushReason reason, @Nullable String blockingThread, boolean mayHold) {
    reset();
    if (scope.getDispatcher().flush(reason, blockingThread, mayHold)) {
      flushRequested = true;
      if (!scope.isSerial()) {
        long windowLeftNanos = requestedAtNanos + windowNanos - scope.getPlatform().nanoTime();
        schedulePoll(Math.clamp(windowLeftNanos, 0, getInterval()));
      }
    }
    if (reason == FlushReason.WINDOW) { // The runnable threads may occupy every carrier.
      scope.getWatchdog().scheduleCarrierCheck();
    }
  }

  boolean extendGraceIfTooShort() {
    if (!registry.hasIgnoredThreadResumed()) {
      return false;
    }
    graceNanos =
        ++futileExtensionCount > MAX_FUTILE_EXTENSIONS
            ? getConfiguredGraceNanos()
            : Math.max(graceNanos, Math.min(2 * graceNanos, windowNanos));
    return true;
  }

  private long getConfiguredGraceNanos() {
    return scope.getConfig().scheduling().graceNanos();
  }

  /** Forgets the request, until a queued key is next awaited. */
  void reset() {
    flushRequested = false;
    idle = false;
    probe = null;
  }

  void stop() {
    reset();
    cancelPoll();
  }

  private void cancelPoll() {
    if (pollTask != null) {
      pollTask.cancel();
      pollTask = null;
      timerGeneration++;
    }
  }

  /** Schedules a poll, unless one with no longer a delay is scheduled. */
  private void schedulePoll(long delayNanos) {
    if ((pollTask == null || delayNanos < pollDelayNanos) && !scope.hasEnded()) {
      cancelPoll();
      int generation = timerGeneration;
      pollDelayNanos = delayNanos;
      pollTask = scope.schedule(delayNanos, () -> poll(generation));
    }
  }

  private void poll(int generation) {
    if (generation != timerGeneration) {
      return;
    }
    cancelPoll();
    if (!flushRequested) {
      return;
    }
    long now = scope.getPlatform().nanoTime();
    FlushPolicy.BlockerState state = registry.scanThreadStates(Integer.MAX_VALUE);
    updateIdleState(state, now);
    long windowLeftNanos = requestedAtNanos + windowNanos - now;
    long graceLeftNanos = idle ? idleSinceNanos + graceNanos - now : Long.MAX_VALUE;
    FlushReason reason = FlushPolicy.decide(state, windowLeftNanos, graceLeftNanos);
    if (reason == null) {
      // Back off: polling at the shortest delay would use a quarter of a core.
      long maxDelayNanos = Math.clamp(graceNanos, MIN_INTERVAL_NANOS, MAX_BACKOFF_NANOS);
      long backoffNanos = Math.clamp(2 * pollDelayNanos, MIN_POLL_NANOS, maxDelayNanos);
      schedulePoll(Math.min(backoffNanos, Math.min(windowLeftNanos, graceLeftNanos)));
      return;
    }
    String blockingThread = reason == FlushReason.WINDOW ? registry.describeFlushBlocker() : null;
    if (reason != FlushReason.CHECKPOINT) {
      registry.ignoreBlockingThreads();
    }
    flush(reason, blockingThread, windowLeftNanos > 0);
  }

  /** Starts or ends the idle period. Unregistered threads first get a chance to be scheduled. */
  private void updateIdleState(FlushPolicy.BlockerState state, long now) {
    boolean runnable = state == FlushPolicy.BlockerState.RUNNABLE;
    if (runnable || registry.getModCount() != lastModCount) {
      if (idle
          && graceNanos > getConfiguredGraceNanos()
          && now - idleSinceNanos > getConfiguredGraceNanos()) {
        futileExtensionCount = 0; // The configured period would have missed this thread.
      }
      lastModCount = registry.getModCount();
      idle = false;
      probe = null;
    }
    if (state == FlushPolicy.BlockerState.UNREGISTERED && probe == null) {
      idle = false;
      probe = new SchedulerProbe(scope.getPlatform());
      scope.runAfterUnlock(probe::start);
    }
    if (!idle && !runnable && (probe == null || probe.isComplete())) {
      idle = true;
      idleSinceNanos = now;
    }
  }
}
