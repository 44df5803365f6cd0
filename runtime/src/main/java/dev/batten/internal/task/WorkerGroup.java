package dev.batten.internal.task;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.internal.scope.Participant;
import dev.batten.internal.scope.Scope;
import dev.batten.internal.util.ThreadSource;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Starts the workers for one queue of work. A worker takes items until one of them blocks. While
 * items remain, another worker is pending, so an item that blocks never delays the rest, and items
 * that do not block share a thread. The pending worker also delays the flush for those items.
 */
@SuppressWarnings("GuardedBy") // Callers hold the scope's lock, which the checker cannot follow.
final class WorkerGroup {
  /** The most by which one step multiplies the number of workers. */
  private static final int GROWTH_FACTOR = 8;

  private final Scope scope;
  private final ThreadSource threadSource;

  /** Creates a worker whose thread comes from the given source, or from the caller for null. */
  private final Function<@Nullable ThreadSource, Participant> workerFactory;

  /** Workers that have been started and have not yet run. */
  private final AtomicInteger pendingWorkerCount = new AtomicInteger();

  @GuardedBy("scope")
  private long startedCount;

  WorkerGroup(
      Scope scope,
      ThreadSource threadSource,
      Function<@Nullable ThreadSource, Participant> workerFactory) {
    this.scope = scope;
    this.threadSource = threadSource;
    this.workerFactory = workerFactory;
  }

  boolean hasPendingWorker() {
    return pendingWorkerCount.get() > 0;
  }

  /** Called by each worker before it takes its first item. */
  void onWorkerStarted() {
    pendingWorkerCount.decrementAndGet();
  }

  /**
   * Starts up to {@code capacity} workers, if items remain and no worker is pending.
   *
   * @param callerIsClean whether the current thread's inheritable values are still those that the
   *     workers should have, so that it can construct their threads itself
   */
  @GuardedBy("scope")
  void startWorkers(
      long takenItemCount, int remainingItemCount, int capacity, boolean callerIsClean) {
    if (remainingItemCount <= 0 || capacity <= 0 || hasPendingWorker()) {
      return;
    }
    // Assumes that the remaining items block as often as the earlier ones did.
    long estimate =
        Math.min(
            remainingItemCount * startedCount / Math.max(1, takenItemCount),
            GROWTH_FACTOR * startedCount);
    int count =
        scope.isSerial() ? 1 : Math.clamp(estimate, 1, Math.min(remainingItemCount, capacity));
    pendingWorkerCount.addAndGet(count);
    ThreadSource source = callerIsClean && scope.startsTasksImmediately() ? null : threadSource;
    for (int i = 0; i < count; i++) {
      // In a serial scope, a queue's items run consecutively, ahead of other ready tasks.
      scope.start(workerFactory.apply(source), startedCount++ > 0);
    }
  }
}
