package dev.batten.internal.scope;

import dev.batten.internal.util.InterruptGuard;
import dev.batten.internal.util.Platform;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Runs a scope's body on the current thread, and waits for the scope to terminate. */
@SuppressWarnings("GuardedBy") // The checker cannot follow Scope.runLocked.
public final class ScopeRunner {
  private static final long ABORT_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  /** Longer than the delay after which cancelled tasks are interrupted. */
  private static final long ABORT_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(2);

  private ScopeRunner() {}

  /**
   * Runs the body in a new scope, nested in the current thread's if it has one.
   *
   * @param options transforms the inherited configuration
   */
  public static <T extends @Nullable Object, X extends Exception> T call(
      UnaryOperator<ScopeConfig> options,
      Function<Scope, Dispatcher> dispatcherFactory,
      ScopedValue.CallableOp<T, X> body)
      throws X {
    Participant parent = CurrentParticipant.get();
    ScopeConfig config = options.apply(DefaultScopeConfig.getInherited(parent));
    Object resource = config.bridges().getPropagatedResource();
    boolean serial = config.scheduling().serial() || resource != null;
    var scope = new Scope(config, serial, parent, resource, dispatcherFactory);
    if (parent == null) {
      return run(scope, body);
    }
    parent.setNestedScope(scope);
    try {
      if (parent.isCancelled()) { // A later cancellation reaches the scope through the parent.
        throw parent.getCancellationCause("a nested scope");
      }
      return run(scope, body);
    } finally {
      parent.setNestedScope(null);
    }
  }

  private static <T extends @Nullable Object, X extends Exception> T run(
      Scope scope, ScopedValue.CallableOp<T, X> body) throws X {
    Participant owner = scope.registerCurrentThread(Participant.Kind.OWNER);
    InterruptGuard timeoutGuard = null;
    if (scope.getConfig().timeoutNanos() > 0) {
      timeoutGuard = new InterruptGuard();
      timeoutGuard.tryEnter();
      owner.setInterruptGuard(timeoutGuard);
      scope.startTimeout();
    }
    T result;
    try {
      result = CurrentParticipant.callAs(owner, body);
    } catch (Throwable failure) {
      RuntimeException earlierCause = scope.getCancellationCause();
      awaitTermination(owner, timeoutGuard, true);
      if (earlierCause != null) { // A timeout or a deadlock, which caused the body's failure.
        if (earlierCause != failure && earlierCause != failure.getCause()) {
          earlierCause.addSuppressed(failure);
        }
        throw earlierCause;
      }
      throw failure;
    }
    awaitTermination(owner, timeoutGuard, false);
    RuntimeException cancellationCause = scope.getCancellationCause();
    if (cancellationCause != null) {
      throw cancellationCause;
    }
    throwUnreadFailures(scope.getUnreadFailures());
    return result;
  }

  /** Closes the scope, and waits until its tasks and the calls that are not detached have ended. */
  private static void awaitTermination(
      Participant owner, @Nullable InterruptGuard timeoutGuard, boolean bodyFailed) {
    Scope scope = owner.getScope();
    try {
      if (bodyFailed) {
        // A body that was interrupted in a wait passes the interrupt on to its tasks.
        TaskCanceller.Mode mode =
            Thread.currentThread().isInterrupted()
                ? owner.getCancellationMode()
                : TaskCanceller.Mode.GRACEFUL;
        scope.runLocked(
            () -> scope.cancel(new CancellationException("The scope's body failed"), mode));
      }
      scope.runLocked(scope::close);
      Completion termination = scope.getTermination();
      Parker.awaitTasks(
          owner,
          termination,
          mode ->
              scope.runLocked(() ->
                  scope.cancel(Participant.newCancellationException("the scope's tasks"), mode)));
      scope.deregister(owner);
      scope.throwIfAborted();
    } catch (VirtualMachineError e) {
      awaitAbortedThreads(owner, scope.abort(e));
      throw e;
    } finally {
      if (timeoutGuard != null) {
        timeoutGuard.exit();
      }
      scope.closeResources();
    }
  }

  /**
   * Waits for the threads of an aborted scope, which may be using its owner's transaction. The wait
   * is bounded, since the error may have left one that can never be scheduled.
   */
  private static void awaitAbortedThreads(Participant owner, VirtualMachineError error) {
    Scope scope = owner.getScope();
    Platform platform = scope.getPlatform();
    scope.runLocked(scope::recover);
    long deadlineNanos = platform.nanoTime() + ABORT_TIMEOUT_NANOS;
    var running = new AtomicBoolean(true);
    boolean interrupted = false;
    while (running.get() && deadlineNanos - platform.nanoTime() > 0) {
      scope.runLocked(() -> running.set(scope.getRegistry().hasStartedRuntimeThread()));
      if (running.get()) {
        interrupted |= Thread.interrupted();
        platform.park(error, ABORT_POLL_NANOS);
      }
    }
    scope.runLocked(scope::stopTimers);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Throws the first failure, with the others suppressed in it. */
  private static void throwUnreadFailures(List<Failure> failures) {
    if (!failures.isEmpty()) {
      RuntimeException first = failures.getFirst().toUnchecked("A forked task");
      failures.stream().skip(1).forEach(other -> first.addSuppressed(other.cause()));
      throw first;
    }
  }
}
