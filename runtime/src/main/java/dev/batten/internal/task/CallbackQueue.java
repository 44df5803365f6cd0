package dev.batten.internal.task;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.internal.context.ContextSnapshot;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.Scope;
import dev.batten.internal.util.Exceptions;
import dev.batten.internal.util.ThreadSource;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs a framework's callbacks in a task of the scope, never on a batch call's thread. Callbacks
 * that become ready together share one task, and run in that order. Guarded by the scope's lock.
 */
@SuppressWarnings("GuardedBy") // Callers hold the scope's lock, which the checker cannot follow.
public final class CallbackQueue {
  private final Scope scope;
  private final ContextSnapshot context;
  private final ThreadSource threadSource;
  private final @Nullable Participant parent;

  /** The callbacks of the task that has been started and has not yet run, if there is one. */
  @GuardedBy("scope")
  private @Nullable List<Runnable> ready;

  /** Creates a queue whose callbacks run in {@code scope}, under {@code context}. */
  public CallbackQueue(
      Scope scope,
      ContextSnapshot context,
      ThreadSource threadSource,
      @Nullable Participant parent) {
    this.threadSource = threadSource;
    this.parent = parent;
    this.scope = scope;
    this.context = context;
  }

  /** Queues a callback. What it throws is logged. */
  @GuardedBy("scope")
  public void add(Runnable callback) {
    if (ready == null) {
      List<Runnable> callbacks = new ArrayList<>();
      ready = callbacks;
      scope.start(
          new Participant(
              scope, Participant.Kind.TASK, parent, task -> runAll(task, callbacks), threadSource),
          false);
    }
    ready.add(callback);
  }

  private void runAll(Participant participant, List<Runnable> callbacks) {
    scope.runLocked(() -> ready = null);
    for (Runnable callback : callbacks) {
      participant.onTaskStarted();
      try {
        context.runUnverified(callback, true);
      } catch (Throwable failure) {
        Exceptions.log("A load's callback", failure);
      }
    }
  }
}
