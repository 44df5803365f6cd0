package dev.batten.internal.scope;

import static java.util.Objects.requireNonNullElseGet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.internal.context.CallChain;
import dev.batten.internal.util.ScheduledTask;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Cancels a scope's tasks, and decides when their threads are interrupted. An interrupt closes the
 * socket or channel that a virtual thread is using, so it is a last resort, and never reaches a
 * batch call. Guarded by the scope's lock.
 */
@SuppressWarnings("GuardedBy") // Callers hold the scope's lock, which the checker cannot follow.
public final class TaskCanceller {
  private static final long INTERRUPT_DELAY_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** How urgent a cancellation is, least urgent first. */
  public enum Mode {
    /** A failure: started calls are awaited, and tasks are interrupted after a second. */
    GRACEFUL,
    /** As {@link #GRACEFUL}, but started calls are not awaited. */
    DETACHED,
    /** A timeout or an interrupt: calls are not awaited, and tasks are interrupted now. */
    IMMEDIATE
  }

  private final Scope scope;

  @GuardedBy("scope")
  private final Set<DelayedInterrupt> delayedInterrupts = new HashSet<>();

  TaskCanceller(Scope scope) {
    this.scope = scope;
  }

  /**
   * Cancels tasks and the scopes nested in them.
   *
   * @param callChain that of the code which cancels; a thread in a deeper call is not interrupted
   */
  public void cancel(List<Participant> participants, Mode mode, @Nullable CallChain callChain) {
    if (mode != Mode.GRACEFUL) {
      scope.detachCalls();
    }
    List<Participant> interruptible = new ArrayList<>();
    for (Participant participant : participants) {
      if (!participant.isRegistered() || !participant.markCancelled(mode)) {
        continue;
      }
      if (participant.getKind() == Participant.Kind.TASK) {
        scope.wake(participant);
      }
      if (!scope.isSerial() && participant.isInterruptibleFrom(callChain)) {
        interruptible.add(participant);
      }
      cancelNestedScope(participant, mode, callChain);
    }
    if (mode == Mode.IMMEDIATE) {
      interrupt(interruptible);
    } else {
      interruptible.removeIf(participant -> participant.getKind() != Participant.Kind.TASK);
      interruptLater(interruptible);
    }
  }

  private void cancelNestedScope(Participant parent, Mode mode, @Nullable CallChain callChain) {
    Scope nested = parent.getNestedScope();
    if (nested != null) {
      RuntimeException cause =
          requireNonNullElseGet(
              scope.getCancellationCause(),
              () -> Participant.newCancellationException("a nested scope"));
      scope.runAfterUnlock(() -> nested.submit(() -> nested.cancel(cause, mode, callChain)));
    }
  }

  private void interrupt(List<Participant> participants) {
    List<Participant> inCalls = new ArrayList<>();
    for (Participant participant : participants) {
      if (participant.isRegistered() && !participant.tryInterrupt()) {
        inCalls.add(participant);
      }
    }
    interruptLater(inCalls);
  }

  private void interruptLater(List<Participant> participants) {
    if (!participants.isEmpty()) {
      delayedInterrupts.add(new DelayedInterrupt(participants));
    }
  }

  /** Drops the pending interrupts of a scope that has terminated. */
  void stop() {
    delayedInterrupts.forEach(delayed -> delayed.task.cancel());
  }

  private final class DelayedInterrupt {
    private final ScheduledTask task;

    DelayedInterrupt(List<Participant> participants) {
      task =
          scope.schedule(
              INTERRUPT_DELAY_NANOS,
              () -> {
                delayedInterrupts.remove(this);
                interrupt(participants);
              });
    }
  }
}
