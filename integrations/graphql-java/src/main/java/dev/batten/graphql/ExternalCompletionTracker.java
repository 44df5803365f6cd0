package dev.batten.graphql;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Applies the scope's grace period to futures that threads outside the scope complete one after
 * another. No task waits for such a future, so the scope would otherwise flush after each. Instead,
 * the task that handles one external event then blocks until the next event or until no future is
 * pending, and the scope treats it as any thread that is blocked outside Batten.
 */
final class ExternalCompletionTracker {
  private final Executor scope;

  @GuardedBy("this")
  private int pendingCount;

  /** Releases the task that handled the latest event, with an action for it to run. */
  @GuardedBy("this")
  private CompletableFuture<Runnable> release = CompletableFuture.completedFuture(() -> {});

  @GuardedBy("this")
  private boolean closed;

  ExternalCompletionTracker(Executor scope) {
    this.scope = scope;
  }

  /** Counts a future that an external thread may complete. */
  synchronized void addPending() {
    pendingCount++;
  }

  /** Stops counting a future, once the work that its completion causes has been started. */
  synchronized void removePending() {
    if (--pendingCount == 0) {
      release.complete(() -> {});
    }
  }

  /**
   * Runs the handler of an external thread's event in a task of the scope.
   *
   * @param counted whether the event completes a future that is still counted as pending
   * @throws IllegalStateException if the scope has ended
   */
  void handleEvent(Runnable handler, boolean counted) {
    Thread externalThread = Thread.currentThread();
    CompletableFuture<Runnable> previous;
    var next = new CompletableFuture<Runnable>();
    synchronized (this) {
      previous = release;
      release = next;
      if (pendingCount == (counted ? 1 : 0) || closed) {
        next.complete(() -> {});
      }
    }
    Runnable startTask =
        () ->
            scope.execute(() -> {
              handler.run();
              // In a transaction, a task runs on the thread that starts it, which must not block.
              if (!Thread.currentThread().equals(externalThread)) {
                next.join().run();
              }
            });
    // If the previous task is blocked, it starts this one. The scope then sees a thread resume and
    // load, and lengthens its grace period if that has expired in between.
    if (previous.getNumberOfDependents() == 0 || !previous.complete(startTask)) {
      try {
        startTask.run();
      } finally {
        previous.complete(() -> {});
      }
    }
  }

  synchronized void close() {
    closed = true;
    release.complete(() -> {});
  }
}
