package dev.batten.internal.scope;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.TimeUnit;

/**
 * Starts platform threads for participants whose virtual threads get no carrier. The scheduler does
 * not preempt, so threads that compute or are pinned can occupy every carrier. Whichever of a
 * participant's two threads runs first does its job.
 *
 * <p>A waiting thread starts them, rather than the timer, so that they inherit its thread-locals.
 * Call these methods under the scope's lock.
 */
@SuppressWarnings("GuardedBy") // Callers hold the scope's lock, which the checker cannot follow.
final class CarrierFallback {
  /** How long a virtual thread may take to get a carrier, once starvation is suspected. */
  static final long DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  private CarrierFallback() {}

  /** Asks a waiting platform thread to move the calls. A virtual one has no carrier either. */
  static void requestForCalls(Scope scope) {
    for (Participant waiter : scope.getRegistry().toList()) {
      if (waiter.isParked() && !requireNonNull(waiter.getThread()).isVirtual()) {
        waiter.requestFallback();
        return;
      }
    }
  }

  /** Moves the calls that have not started and, for a pinned waiter, the tasks too. */
  static void startThreads(Scope scope, boolean includesTasks) {
    scope
        .getRegistry()
        .forEach(participant -> {
          if (participant.isAwaitingCarrier()
              && (includesTasks || participant.getKind() == Participant.Kind.CALL)) {
            scope.runAfterUnlock(() ->
                scope
                    .getPlatform()
                    .startFallbackThread(
                        participant.getThreadName(), participant::runOnOwnThread, true));
          }
        });
    scope.getDispatcher().startFallbackThreads();
  }
}
