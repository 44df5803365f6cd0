package dev.batten.internal.task;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.internal.context.ContextSnapshot;
import dev.batten.internal.context.LoadHistory;
import dev.batten.internal.scope.CurrentParticipant;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.Scope;
import dev.batten.internal.scope.TaskCanceller;
import dev.batten.internal.util.Exceptions;
import dev.batten.internal.util.ThreadSource;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The tasks that a framework forks. A task usually forks its successor just before it ends, so the
 * successor reuses its thread.
 */
@SuppressWarnings("GuardedBy") // The checker cannot follow Scope.lock().
public final class TaskQueue implements Participant.Job {
  private record QueuedTask(Runnable action, int loadDepth, long usedLoaders) {}

  private final Scope scope;
  private final ContextSnapshot context;

  /** The participant for which the tasks work, if the framework joined an existing scope. */
  private final @Nullable Participant parent;

  private final WorkerGroup workerGroup;

  @GuardedBy("scope")
  private final Queue<QueuedTask> queue = new ArrayDeque<>();

  /** Kept only if there is a {@link #parent}: otherwise the scope's cancellation reaches them. */
  @GuardedBy("scope")
  private final Set<Participant> liveWorkers = new HashSet<>();

  @GuardedBy("scope")
  private long takenCount;

  private volatile boolean cancelled;

  /** Creates a queue whose tasks run in {@code scope}, under {@code context}. */
  public TaskQueue(
      Scope scope,
      ContextSnapshot context,
      ThreadSource threadSource,
      @Nullable Participant parent) {
    this.scope = scope;
    this.context = context;
    this.parent = parent;
    this.workerGroup =
        new WorkerGroup(
            scope,
            threadSource,
            source -> new Participant(scope, Participant.Kind.TASK, parent, this, source));
  }

  /** Queues a task, which continues the current thread's load history. What it throws is logged. */
  public void add(Runnable action) {
    Participant caller = CurrentParticipant.get();
    LoadHistory history =
        caller != null && caller.getScope() == scope ? caller.getHistory() : new LoadHistory();
    var task = new QueuedTask(action, history.getDepth(), history.getUsedLoaders());
    scope.lock();
    try {
      scope.checkOpen();
      scope.recordCallerActivity();
      queue.add(task);
      startWorkers(false);
    } catch (VirtualMachineError e) {
      throw scope.abort(e);
    } finally {
      scope.unlock();
    }
  }

  private void startWorkers(boolean callerIsClean) {
    workerGroup.startWorkers(takenCount, queue.size(), Integer.MAX_VALUE, callerIsClean);
  }

  /** Cancels this queue's present and future workers, and leaves the rest of the scope running. */
  public void cancel() {
    scope.runLocked(() -> {
      cancelled = true;
      cancel(List.copyOf(liveWorkers));
    });
  }

  private void cancel(List<Participant> workers) {
    scope
        .getCanceller()
        .cancel(workers, TaskCanceller.Mode.DETACHED, requireNonNull(parent).getCallChain());
  }

  public boolean isCancelled() {
    return cancelled;
  }

  @Override
  public void run(Participant participant) {
    workerGroup.onWorkerStarted();
    boolean threadReused = false;
    for (QueuedTask task;
        (task = takeNextTask(participant, threadReused)) != null;
        threadReused = true) {
      participant.resetInterruptStatus(); // One task's own interrupt must not reach the next.
      participant.onTaskStarted();
      participant.getHistory().set(task.loadDepth, task.usedLoaders);
      try {
        context.runUnverified(task.action, threadReused);
      } catch (Throwable failure) {
        Exceptions.log("A framework's task", failure);
      }
    }
  }

  private @Nullable QueuedTask takeNextTask(Participant participant, boolean threadReused) {
    scope.lock();
    try {
      if (parent != null && liveWorkers.add(participant) && cancelled) {
        cancel(List.of(participant));
      }
      QueuedTask task = queue.poll();
      if (task != null) {
        takenCount++;
        scope.recordActivity(participant); // It may have outlasted a grace period or a window.
        startWorkers(!threadReused);
      }
      return task;
    } finally {
      scope.unlock();
    }
  }

  @Override
  public void onExit(Participant participant) {
    if (parent != null) {
      liveWorkers.remove(participant);
    }
  }
}
