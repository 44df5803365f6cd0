package dev.batten.internal.scope;

import dev.batten.BatchTimeoutException;
import dev.batten.internal.context.PinningDetector;
import dev.batten.internal.util.Strings;
import dev.batten.spi.ContextBridge;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Parks a participant's thread until a completion has its result. */
@SuppressWarnings("GuardedBy") // The checker cannot follow Scope.lock().
public final class Parker {
  public static final long NO_DEADLINE = Long.MIN_VALUE;

  public static final long NO_TIMEOUT = -1;

  private static final long POLL_PARK_NANOS = 50_000;

  /** Why a wait ended. */
  public enum WaitResult {
    COMPLETED,
    CANCELLED,
    INTERRUPTED,
    TIMED_OUT,
    /** The thread must run the batch function itself: see {@link PinningDetector}. */
    PINNED
  }

  /** What ends a wait before its result or its deadline. */
  private enum Abort {
    NEVER,
    ON_INTERRUPT,
    ON_INTERRUPT_OR_CANCELLATION
  }

  private Parker() {}

  public static long newDeadline(Scope scope, long timeoutNanos) {
    return timeoutNanos == NO_TIMEOUT ? NO_DEADLINE : scope.getPlatform().nanoTime() + timeoutNanos;
  }

  public static BatchTimeoutException newWaitTimeoutException(
      String description, long timeoutNanos) {
    return new BatchTimeoutException(
        BatchTimeoutException.Source.WAIT, description, Duration.ofNanos(timeoutNanos));
  }

  /** Parks until the completion has its result, or the wait is aborted. */
  public static WaitResult await(
      Participant participant, Completion completion, long deadlineNanos) {
    while (true) {
      WaitResult result =
          completion.isComplete()
              ? WaitResult.COMPLETED
              : getAbortReason(participant, deadlineNanos);
      if (result != null) {
        return result;
      }
      if (park(participant, completion, deadlineNanos, Abort.ON_INTERRUPT_OR_CANCELLATION)
          && !completion.isComplete()) {
        participant.markPinned();
        return WaitResult.PINNED;
      }
    }
  }

  /**
   * Parks until tasks have ended, whatever happens to the current thread. The interrupt status is
   * preserved.
   *
   * @param canceller cancels the tasks if the thread is cancelled or interrupted meanwhile
   */
  public static void awaitTasks(
      Participant participant, Completion completion, Consumer<TaskCanceller.Mode> canceller) {
    if (await(participant, completion, NO_DEADLINE) == WaitResult.COMPLETED) {
      return;
    }
    TaskCanceller.Mode mode = participant.getCancellationMode();
    canceller.accept(mode);
    // After a graceful cancellation, an interrupt still ends the wait for the calls.
    while (mode != TaskCanceller.Mode.IMMEDIATE && !completion.isComplete()) {
      if (Thread.currentThread().isInterrupted()) {
        mode = TaskCanceller.Mode.IMMEDIATE;
        canceller.accept(mode);
      } else {
        park(participant, completion, NO_DEADLINE, Abort.ON_INTERRUPT);
      }
    }
    awaitUninterruptibly(participant, completion);
  }

  private static void awaitUninterruptibly(Participant participant, Completion completion) {
    while (!completion.isComplete()) {
      park(participant, completion, NO_DEADLINE, Abort.NEVER);
    }
  }

  /**
   * Applies {@code wait} to the current thread's participant in the scope. An outside thread is
   * registered for the duration.
   */
  public static <T> T callAsParticipant(Scope scope, Function<Participant, T> wait) {
    Participant participant = CurrentParticipant.findInScope(scope);
    if (scope.isSerial()) {
      checkMayYield(scope, participant);
    }
    if (participant != null) {
      return wait.apply(participant);
    }
    Participant temporary = Participant.forCurrentThread(scope, Participant.Kind.WAITER, null);
    scope.runLocked(() -> scope.register(temporary));
    try {
      return wait.apply(temporary);
    } finally {
      scope.deregister(temporary);
    }
  }

  private static void checkMayYield(Scope scope, @Nullable Participant participant) {
    if (participant == null) {
      throw new IllegalStateException(
          "A Pending of a serial scope must be awaited by one of that scope's threads, but "
              + Strings.escapeControlCharacters(Thread.currentThread().toString())
              + " is not one. Call get first, and pass the value on.");
    }
    if (participant.getKind() == Participant.Kind.SUBTASK) {
      throw RunQueue.newExternalThreadException();
    }
    if (!scope.sharesTransaction()) {
      // Siblings would run during the wait, and their writes could fall inside this savepoint.
      throw new IllegalStateException(
          "A Pending must be awaited in the transaction that its scope was opened in, but this"
              + " thread has since begun another, or set a savepoint. Call get before that.");
    }
  }

  /**
   * Keeps a thread that polls an incomplete result in a loop from starving the work it waits for.
   *
   * @param inProgress whether that work is running or ready to
   */
  public static void onPoll(Scope scope, Completion completion, boolean inProgress) {
    RunQueue runQueue = scope.getRunQueue();
    Participant poller = runQueue == null ? null : CurrentParticipant.findEnclosing(scope);
    boolean mustYield = false;
    if (runQueue != null && poller != null) {
      scope.lock();
      try {
        mustYield =
            (scope.isSerial() || (runQueue.isRunning(poller) && runQueue.hasQueuedParticipants()))
                && runQueue.recordPoll(completion);
      } finally {
        scope.unlock();
      }
    }
    if (!mustYield && !scope.isSerial() && inProgress && Thread.currentThread().isVirtual()) {
      // The work may need this thread's carrier, and a yield does not reliably give it up.
      LockSupport.parkNanos(POLL_PARK_NANOS);
    }
    if (mustYield) { // The work may be queued behind this thread.
      callAsParticipant(
          scope,
          participant -> {
            awaitUninterruptibly(participant, completion);
            return true;
          });
    }
  }

  private static @Nullable WaitResult getAbortReason(Participant participant, long deadlineNanos) {
    if (participant.isCancelled()) {
      return WaitResult.CANCELLED;
    }
    if (Thread.currentThread().isInterrupted()) {
      return WaitResult.INTERRUPTED;
    }
    return getRemainingNanos(participant, deadlineNanos) <= 0 ? WaitResult.TIMED_OUT : null;
  }

  private static long getRemainingNanos(Participant participant, long deadlineNanos) {
    return deadlineNanos == NO_DEADLINE
        ? Long.MAX_VALUE
        : deadlineNanos - participant.getScope().getPlatform().nanoTime();
  }

  /** Parks until signalled. Returns whether the thread found that it is pinned. */
  private static boolean park(
      Participant participant, Completion completion, long deadlineNanos, Abort abort) {
    Scope scope = participant.getScope();
    scope.throwIfAborted();
    participant.beforeWait();
    if (scope.isTransactional()) {
      scope.getConfig().bridges().notifyExclusive(ContextBridge::beforeWait);
    }
    boolean pinned = false;
    if (registerWaiter(participant, completion, abort)) {
      // A parked virtual thread's frames are on the heap, so the usual wait uses this small one.
      if (deadlineNanos == NO_DEADLINE && !participant.isSignalled() && !scope.isAborted()) {
        try {
          scope.getPlatform().park(completion, Long.MAX_VALUE);
        } catch (VirtualMachineError e) {
          throw scope.abort(e); // The scope still counts this thread as parked.
        }
      }
      if (!participant.isSignalled()) {
        pinned = parkUntilSignalled(participant, completion, deadlineNanos, abort);
      }
      participant.onResumed();
    }
    if (scope.isTransactional()) {
      scope.getConfig().bridges().notifyExclusive(ContextBridge::afterWait);
    }
    return pinned;
  }

  /** Returns false if the wait is already over. */
  private static boolean registerWaiter(
      Participant participant, Completion completion, Abort abort) {
    Scope scope = participant.getScope();
    scope.lock();
    try {
      if (completion.isComplete()
          || (abort == Abort.ON_INTERRUPT_OR_CANCELLATION && participant.isCancelled())) {
        return false;
      }
      participant.startWaiting(completion);
      scope.onParked(participant, completion.isKeyLoad());
      return true;
    } catch (VirtualMachineError e) {
      throw scope.abort(e);
    } finally {
      scope.unlock();
    }
  }

  /** Handles deadlines, interrupts and the watchdog's request until the thread is signalled. */
  private static boolean parkUntilSignalled(
      Participant participant, Completion completion, long deadlineNanos, Abort abort) {
    Scope scope = participant.getScope();
    Thread thread = Thread.currentThread();
    boolean interrupted = false;
    boolean checked = false;
    boolean pinned = false;
    String originalName = null;
    try {
      while (!participant.isSignalled()) {
        scope.throwIfAborted();
        interrupted |= Thread.interrupted(); // With the status set, park would return immediately.
        long remainingNanos = getRemainingNanos(participant, deadlineNanos);
        boolean aborts =
            (interrupted && abort != Abort.NEVER)
                || remainingNanos <= 0
                || (pinned && completion.isKeyLoad());
        if (!checked && participant.isPinningCheckRequested()) {
          checked = true;
          pinned = PinningDetector.isPinned();
          if (completion.isKeyLoad() && participant.getKind() == Participant.Kind.TASK) {
            originalName = thread.getName();
            thread.setName("awaiting " + completion); // Thread dumps show names, not blockers.
          }
        } else if (participant.takeFallbackRequest()) {
          scope.runLocked(() -> CarrierFallback.startThreads(scope, false));
        } else if (aborts && participant.isParked()) {
          scope.runLocked(() -> scope.wake(participant));
        } else if (pinned) { // It cannot run its tasks itself, as it can a batch function.
          scope.getPlatform().park(completion, CarrierFallback.DELAY_NANOS);
          scope.runLocked(() -> CarrierFallback.startThreads(scope, true));
        } else {
          scope
              .getPlatform()
              .park(completion, remainingNanos <= 0 ? Long.MAX_VALUE : remainingNanos);
        }
      }
    } catch (VirtualMachineError e) {
      throw scope.abort(e); // The scope still counts this thread as parked.
    } finally {
      if (originalName != null) {
        thread.setName(originalName);
      }
      if (interrupted) {
        thread.interrupt();
      }
    }
    return pinned && completion.isKeyLoad();
  }
}
