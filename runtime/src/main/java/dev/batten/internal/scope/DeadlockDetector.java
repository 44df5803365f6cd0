package dev.batten.internal.scope;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.internal.monitor.WarningLogger;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;
import org.jspecify.annotations.Nullable;

/**
 * Breaks the deadlocks that serial scheduling and the task limit can cause, and logs any other
 * stall. The JDK does not expose which thread would end a wait, so only duration distinguishes a
 * deadlock from slow work. Guarded by the scope's lock.
 */
@SuppressWarnings("GuardedBy") // Callers hold the scope's lock, which the checker cannot follow.
final class DeadlockDetector {
  private static final long DEADLOCK_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final Scope scope;
  private final ParticipantRegistry registry;

  /** Changes whenever a participant starts a task, loads, parks, wakes or leaves. */
  @GuardedBy("scope")
  private long lastProgressCount = -1;

  @GuardedBy("scope")
  private long lastProgressNanos;

  /** Since when every inspection has found the symptoms of a deadlock. */
  @GuardedBy("scope")
  private long suspectedSinceNanos;

  /** What the running task of a serial scope was waiting for at the last inspection. */
  @GuardedBy("scope")
  private @Nullable Object lastBlocker;

  @GuardedBy("scope")
  private boolean stallReported;

  DeadlockDetector(Scope scope, ParticipantRegistry registry) {
    this.scope = scope;
    this.registry = registry;
  }

  void inspect(long now) {
    List<Participant> participants = registry.toList();
    long progressCount =
        (registry.getModCount() << 24)
            + participants.stream().mapToLong(Participant::getTaskCount).sum();
    if (progressCount != lastProgressCount) {
      lastProgressCount = progressCount;
      lastProgressNanos = now;
      suspectedSinceNanos = now;
      stallReported = false;
      return;
    }
    if (participants.stream().anyMatch(Participant::isAwaitingCarrier)) {
      // A thread that waits for those tasks may be pinned to the carrier that they need.
      participants.forEach(Participant::requestPinningCheck);
    }
    TaskLimiter limiter = scope.getTaskLimiter();
    if (scope.isSerial()) {
      inspectSerial(requireNonNull(scope.getRunQueue()), participants, now);
    } else if (hasPersisted(limiter.isStalled() && areAllBlocked(participants), now)) {
      suspectedSinceNanos = now;
      limiter.raiseLimit(); // The started items may be waiting for items that have not started.
    }
    if (!stallReported && now - lastProgressNanos >= WarningLogger.STALL_NANOS) {
      reportStall(participants);
    }
  }

  private boolean hasPersisted(boolean suspected, long now) {
    if (!suspected) {
      suspectedSinceNanos = now;
    }
    return now - suspectedSinceNanos >= DEADLOCK_NANOS;
  }

  /** Cancels a serial scope whose running task waits for a lock that a suspended one may hold. */
  private void inspectSerial(RunQueue runQueue, List<Participant> participants, long now) {
    Participant running = runQueue.getRunning();
    if (running == null) {
      return;
    }
    Object blocker = running.getBlocker();
    boolean suspected =
        (blocker == lastBlocker || suspectedSinceNanos == lastProgressNanos)
            && running.getKind() != Participant.Kind.CALL
            && isWaitingForLock(running)
            && participants.stream().anyMatch(DeadlockDetector::isSuspendedSibling);
    lastBlocker = blocker;
    if (hasPersisted(suspected, now)) {
      scope.cancel(
          new IllegalStateException(
              "Probable deadlock in a serial scope: "
                  + running
                  + " has waited 5 s for a lock, which a suspended sibling may hold. Release locks"
                  + " before a load, or load first."),
          TaskCanceller.Mode.GRACEFUL);
      runQueue.release(running);
    }
  }

  /** An owner that only waits for its tasks is their parent, and not one of their siblings. */
  private static boolean isSuspendedSibling(Participant participant) {
    return participant.isSuspended()
        && (participant.getKind() != Participant.Kind.OWNER
            || !participant.isParked()
            || (participant.getBlocker() instanceof Completion awaited && awaited.isKeyLoad()));
  }

  /** Logs the threads that are blocked in user code. A call's wait for its backend is not one. */
  private void reportStall(List<Participant> participants) {
    List<Thread> blockedThreads = new ArrayList<>();
    for (Participant participant : participants) {
      Thread.State state = participant.getThreadState();
      boolean blocked =
          participant.getKind() == Participant.Kind.CALL
              ? isWaitingForLock(participant)
              : state != Thread.State.RUNNABLE && state != Thread.State.TERMINATED;
      if (blocked && !(participant.getBlocker() instanceof Completion)) {
        blockedThreads.add(requireNonNull(participant.getThread()));
      }
    }
    if (!blockedThreads.isEmpty()) {
      stallReported = true;
      boolean serial = scope.isSerial();
      scope.logAsync(() -> WarningLogger.warnScopeStalled(blockedThreads, serial));
    }
  }

  /** Returns whether no call is in flight and every live thread waits without a timeout. */
  private boolean areAllBlocked(List<Participant> participants) {
    return !scope.getDispatcher().hasCallInFlight()
        && participants.stream()
            .map(Participant::getThreadState)
            .noneMatch(
                state -> state == Thread.State.RUNNABLE || state == Thread.State.TIMED_WAITING);
  }

  private static boolean isWaitingForLock(Participant participant) {
    Thread.State state = participant.getThreadState();
    Object blocker = participant.getBlocker();
    Class<?> type = blocker == null ? Object.class : blocker.getClass().getNestHost();
    return state == Thread.State.BLOCKED
        || (state == Thread.State.WAITING
            && (type == Semaphore.class
                || type == StampedLock.class
                || type == ReentrantLock.class
                || type == ReentrantReadWriteLock.class));
  }
}
