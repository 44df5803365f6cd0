package dev.batten.internal.task;

import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.internal.context.ContextSnapshot;
import dev.batten.internal.context.LoadHistory;
import dev.batten.internal.context.PinningDetector;
import dev.batten.internal.scope.Completion;
import dev.batten.internal.scope.Parker;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.Scope;
import dev.batten.internal.scope.TaskCanceller;
import dev.batten.internal.scope.TaskLimiter;
import dev.batten.internal.util.ThreadSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** One call of {@code BatchScope.map}. It completes when its last worker has exited. */
@SuppressWarnings("GuardedBy") // The checker cannot follow Scope.runLocked.
public final class ParallelMap extends Completion implements TaskLimiter.Client {
  /** The function applied to each item. */
  @FunctionalInterface
  public interface ItemFunction {
    @Nullable Object apply(@Nullable Object item) throws Exception;
  }

  /** Recursion over cyclic data would otherwise fill the heap with parked threads. */
  private static final int MAX_DEPTH = 1000;

  /** Cyclic data that branches fills it sooner, so a scope with many tasks has a lower limit. */
  private static final int MAX_DEPTH_OF_LARGE_SCOPE = 16;

  private static final int LARGE_SCOPE_TASK_COUNT = 100_000;

  private final Scope scope;
  private final Participant parent;
  private final ContextSnapshot context;
  private final WorkerGroup workerGroup;
  private final ItemFunction function;

  /** Each item, until the worker that took it replaces it with the result. */
  private final @Nullable Object[] elements;

  private final AtomicInteger nextIndex = new AtomicInteger();

  @GuardedBy("scope")
  private final List<Participant> workers = new ArrayList<>();

  /** The merged histories of the workers that have exited. */
  @GuardedBy("scope")
  private final LoadHistory workerHistory = new LoadHistory();

  @GuardedBy("scope")
  private int liveWorkerCount;

  @GuardedBy("scope")
  private int lastObservedIndex;

  /** Whether the task limit has denied a worker. Written under the lock; stale reads are safe. */
  private boolean throttled;

  /** The first failure. Written under the lock. */
  private volatile @Nullable Throwable failure;

  private ParallelMap(Participant parent, @Nullable Object[] elements, ItemFunction function) {
    this.scope = parent.getScope();
    this.parent = parent;
    this.context = parent.captureContext();
    this.workerGroup = new WorkerGroup(scope, parent.newThreadSource(), this::newWorker);
    this.elements = elements;
    this.function = function;
  }

  /**
   * Applies the function to each item in a task of {@code parent}'s scope, and returns the results.
   *
   * @param userFunction the application's object that {@code function} calls
   */
  @SuppressWarnings("unchecked")
  public static <R extends @Nullable Object, X extends Exception> List<R> map(
      Participant parent, Iterable<?> items, ItemFunction function, Object userFunction) throws X {
    parent.checkMayUseScope();
    @Nullable Object[] elements =
        items instanceof Collection<?> collection
            ? collection.toArray(new Object[0])
            : StreamSupport.stream(items.spliterator(), false).toArray(Object[]::new);
    Throwable failure = null;
    if (parent.isPinned(PinningDetector.forFunction(userFunction))
        || parent.findNonReentrantCode() != null) {
      failure = applyInLoop(elements, function);
    } else if (elements.length > 0) {
      checkDepth(parent);
      failure = new ParallelMap(parent, elements, function).applyInTasks();
    }
    if (failure instanceof Error error) {
      throw error;
    } else if (failure != null) {
      throw (X) failure;
    }
    return (List<R>) Collections.unmodifiableList(Arrays.asList(elements));
  }

  private static @Nullable Throwable applyInLoop(
      @Nullable Object[] elements, ItemFunction function) {
    try {
      for (int i = 0; i < elements.length; i++) {
        elements[i] = function.apply(elements[i]);
      }
      return null;
    } catch (Exception e) {
      return e;
    }
  }

  private static void checkDepth(Participant parent) {
    int depth = parent.getMapDepth();
    Scope scope = parent.getScope();
    int taskCount = scope.getTaskLimiter().getLiveTaskCount();
    boolean large = taskCount > LARGE_SCOPE_TASK_COUNT;
    if (depth >= (large ? MAX_DEPTH_OF_LARGE_SCOPE : MAX_DEPTH)) {
      var exception =
          new IllegalStateException(
              "BatchScope.map is nested %d deep with %d live tasks, possibly over cyclic data. The limit"
                      .formatted(depth, taskCount)
                  + " is 1,000 levels, or 16 beyond 100,000 tasks. Skip the items already visited, or"
                  + " traverse the data one level at a time.");
      if (large) {
        // Otherwise the other branches would grow back while this failure propagates.
        scope.runLocked(() -> {
          if (!scope.isCancelled()) {
            scope.cancel(exception, TaskCanceller.Mode.GRACEFUL);
          }
        });
      }
      throw exception;
    }
  }

  private @Nullable Throwable applyInTasks() {
    scope.runLocked(() -> {
      scope.checkOpen();
      startWorkers(true);
    });
    Parker.awaitTasks(parent, this, mode -> fail(parent.getCancellationCause(this), mode));
    parent.getHistory().merge(workerHistory);
    return failure;
  }

  @Override
  public void startWorkers() {
    startWorkers(false);
  }

  private void startWorkers(boolean callerIsClean) {
    if (failure == null) {
      int takenCount = Math.min(nextIndex.get(), elements.length);
      int capacity = liveWorkerCount == 0 ? 1 : scope.getTaskLimiter().getRemainingCapacity();
      workerGroup.startWorkers(takenCount, elements.length - takenCount, capacity, callerIsClean);
      if (capacity <= 0 && !throttled) {
        throttled = true;
        scope.getTaskLimiter().throttle(this);
      }
    }
  }

  private Participant newWorker(@Nullable ThreadSource source) {
    var worker = new Participant(scope, Participant.Kind.TASK, parent, new Worker(), source);
    worker.incrementMapDepth();
    workers.add(worker);
    liveWorkerCount++;
    return worker;
  }

  @Override
  public boolean hasProgressed() {
    int previous = lastObservedIndex;
    lastObservedIndex = nextIndex.get();
    return lastObservedIndex != previous;
  }

  /** Keeps the first failure, and cancels the other workers. */
  private void fail(Throwable cause, TaskCanceller.Mode mode) {
    scope.runLocked(() -> {
      if (failure == null || mode != TaskCanceller.Mode.GRACEFUL) {
        failure = requireNonNullElse(failure, cause);
        List<Participant> others = new ArrayList<>(workers);
        others.removeIf(worker -> worker.getThread() == Thread.currentThread());
        scope.getCanceller().cancel(others, mode, parent.getCallChain());
      }
    });
  }

  private final class Worker implements Participant.Job, Runnable {
    /** The item being processed. Confined to the worker's thread. */
    private int index;

    @Override
    public void run(Participant participant) {
      workerGroup.onWorkerStarted();
      try {
        for (boolean threadReused = false;
            takeNextItem(participant, threadReused);
            threadReused = true) {
          context.run(this, threadReused);
        }
      } catch (Throwable t) {
        fail(t, TaskCanceller.Mode.GRACEFUL);
      }
    }

    private boolean takeNextItem(Participant participant, boolean threadReused) {
      Thread.interrupted(); // One item's interrupt status must not reach the next.
      if (failure != null
          || nextIndex.get() >= elements.length
          || (index = nextIndex.getAndIncrement()) >= elements.length) {
        return false;
      }
      if (participant.isCancelled()) {
        throw participant.getCancellationCause(ParallelMap.this);
      }
      if (!workerGroup.hasPendingWorker()
          && index + 1 < elements.length
          && (!throttled || scope.getTaskLimiter().getRemainingCapacity() > 0)) {
        scope.runLocked(() -> startWorkers(!threadReused));
      }
      participant.onTaskStarted();
      if (threadReused) {
        participant.getHistory().set(parent.getHistory());
      }
      return true;
    }

    @Override
    public void run() {
      try {
        elements[index] = function.apply(elements[index]);
      } catch (Throwable t) {
        fail(t, TaskCanceller.Mode.GRACEFUL);
      }
    }

    @Override
    public void onExit(Participant participant) {
      workerHistory.merge(participant.getHistory());
      if (--liveWorkerCount == 0) {
        scope.getTaskLimiter().remove(ParallelMap.this);
        complete(NO_VALUE);
      }
    }
  }

  @Override
  public String toString() {
    return "the items of BatchScope.map";
  }
}
