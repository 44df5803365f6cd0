package dev.batten.internal.task;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.batten.Pending;
import dev.batten.internal.context.ContextSnapshot;
import dev.batten.internal.context.LoadHistory;
import dev.batten.internal.context.PinningDetector;
import dev.batten.internal.scope.Completion;
import dev.batten.internal.scope.CurrentParticipant;
import dev.batten.internal.scope.Failure;
import dev.batten.internal.scope.Parker;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.Scope;
import dev.batten.internal.util.Preconditions;
import dev.batten.internal.util.ThreadSource;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.NonNull;
import org.jspecify.annotations.Nullable;

/** The task of {@code BatchScope.fork}, and its result. */
@SuppressWarnings("GuardedBy") // The checker cannot follow Scope.runLocked.
public final class ForkedTask<T extends @Nullable Object> extends Completion
    implements Pending<T>, Participant.Job {
  private final Scope scope;

  // Confined to the task's thread, and cleared at its exit so that the result retains nothing.
  private @Nullable ContextSnapshot context;
  private ScopedValue.@Nullable CallableOp<T, ?> task;
  private Object outcome = NO_VALUE;

  /** The task's loads, which count as those of whoever reads its result. Set before the result. */
  private @Nullable LoadHistory history;

  private ForkedTask(Scope scope, ScopedValue.CallableOp<T, ?> task) {
    this.scope = scope;
    this.task = task;
  }

  /** Starts the task in {@code parent}'s scope. */
  public static <T extends @Nullable Object> ForkedTask<T> start(
      Participant parent, ScopedValue.CallableOp<T, ?> task) {
    Scope scope = parent.getScope();
    parent.checkMayUseScope();
    var fork = new ForkedTask<T>(scope, task);
    if (!scope.sharesTransaction()
        || parent.isPinned(PinningDetector.forFunction(task))
        || parent.findNonReentrantCode() != null) {
      // No other thread could join the caller's transaction, or run while it is where it is.
      parent.getBridges().checkMayStartTasks();
      fork.runTask();
      scope.runLocked(() -> fork.onExit(parent));
      return fork;
    }
    fork.context = parent.captureContext();
    parent.beforeSharingScope();
    ThreadSource source =
        scope.startsTasksImmediately()
            ? null
            : CurrentParticipant.newThreadSource(scope.getPlatform());
    var participant = new Participant(scope, Participant.Kind.TASK, parent, fork, source);
    scope.runLocked(() -> {
      scope.checkOpen();
      scope.start(participant, false);
    });
    return fork;
  }

  @Override
  public void run(Participant participant) {
    try {
      if (participant.isCancelled()) {
        throw participant.getCancellationCause(this);
      }
      requireNonNull(context).run(this::runTask, false);
    } catch (Throwable t) {
      outcome = new Failure(t, false);
    }
  }

  private void runTask() {
    try {
      outcome = requireNonNullElse(requireNonNull(task).call(), NO_VALUE);
    } catch (Throwable t) {
      outcome = new Failure(t, false);
    }
  }

  @Override
  public void onExit(Participant participant) {
    history = participant.getHistory();
    task = null;
    context = null;
    complete(outcome);
    if (outcome instanceof Failure) {
      scope.addUnreadFailure(this);
    }
  }

  @Override
  public boolean isDone() {
    if (!isComplete()) {
      Parker.onPoll(scope, this, true);
    }
    return isComplete();
  }

  @Override
  public T get() {
    return await(Parker.NO_TIMEOUT);
  }

  @Override
  public T get(Duration timeout) {
    return await(Preconditions.toNonNegativeNanos(timeout, "timeout"));
  }

  @Override
  public Optional<@NonNull T> find() {
    return Optional.ofNullable(get());
  }

  @SuppressWarnings({"unchecked", "NullAway"}) // Null only if the task returned it as a T.
  private T await(long timeoutNanos) {
    if (!isComplete()) {
      long deadlineNanos = Parker.newDeadline(scope, timeoutNanos);
      Parker.callAsParticipant(
          scope,
          participant ->
              switch (Parker.await(participant, this, deadlineNanos)) {
                case COMPLETED -> true;
                case TIMED_OUT ->
                    throw Parker.newWaitTimeoutException("A forked task", timeoutNanos);
                default -> throw participant.getCancellationCause(this);
              });
    }
    Participant reader = CurrentParticipant.get();
    if (reader != null && reader.getScope() == scope) {
      reader.getHistory().merge(requireNonNull(history));
    }
    Object result = getResult();
    if (result instanceof Failure failure) {
      scope.runLocked(() -> scope.removeUnreadFailure(this));
      throw failure.toUnchecked("A forked task");
    }
    return result == NO_VALUE ? null : (T) result;
  }

  @Override
  public String toString() {
    return "a forked task";
  }
}
