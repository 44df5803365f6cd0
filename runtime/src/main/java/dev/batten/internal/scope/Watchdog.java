package dev.batten.internal.scope;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.internal.util.ScheduledTask;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Inspects a scope twice a second while any of its threads waits. Guarded by the scope's lock. */
@SuppressWarnings("GuardedBy") // Callers hold the scope's lock, which the checker cannot follow.
final class Watchdog {
  private static final long PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private final Scope scope;
  private final ParticipantRegistry registry;

  @GuardedBy("scope")
  private @Nullable ScheduledTask inspectionTask;

  @GuardedBy("scope")
  private @Nullable DeadlockDetector deadlockDetector;

  @GuardedBy("scope")
  private boolean stopped;

  Watchdog(Scope scope, ParticipantRegistry registry) {
    this.scope = scope;
    this.registry = registry;
  }

  /** Schedules an inspection if a participant waits. Call it whenever one may have begun to. */
  void ensureScheduled() {
    RunQueue runQueue = scope.getRunQueue();
    if (inspectionTask == null
        && !stopped
        && (registry.hasParked() || (runQueue != null && runQueue.hasQueuedParticipants()))) {
      inspectionTask = scope.schedule(PERIOD_NANOS, this::inspect);
    }
  }

  /** Checks shortly that the calls just dispatched have found a carrier. */
  void scheduleCarrierCheck() {
    scope.schedule(CarrierFallback.DELAY_NANOS, () -> CarrierFallback.requestForCalls(scope));
  }

  /** Has the timer, whose stack is shallow, wind up an aborted scope. Needs no lock. */
  void scheduleRecovery() {
    scope.schedule(CarrierFallback.DELAY_NANOS, scope::recover);
  }

  void stop() {
    stopped = true;
    if (inspectionTask != null) {
      inspectionTask.cancel();
    }
  }

  private void inspect() {
    if (stopped) {
      return;
    }
    if (scope.isAborted()) {
      scope.recover();
      return;
    }
    long now = scope.getPlatform().nanoTime();
    if (scope.getDispatcher().inspectStalls(now)) {
      CarrierFallback.requestForCalls(scope);
    }
    if (deadlockDetector == null) {
      deadlockDetector = new DeadlockDetector(scope, registry);
    }
    deadlockDetector.inspect(now);
    scope.getTaskLimiter().resumeThrottled();
    inspectionTask = null;
    ensureScheduled();
  }
}
