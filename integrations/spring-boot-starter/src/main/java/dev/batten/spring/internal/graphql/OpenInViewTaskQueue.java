package dev.batten.spring.internal.graphql;

import dev.batten.BatchScope;
import dev.batten.spi.ScopeHandle;
import dev.batten.spring.internal.transaction.TransactionBridge;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Batches the tasks of one GraphQL operation on open-in-view's entity manager.
 *
 * <p>The operation's scope is parallel, so it cannot use the entity manager. Tasks are therefore
 * queued as the engine reaches their fields, and the request thread runs each round of queued tasks
 * with {@code map}, which is serial there. A task completes its field before it yields, so the
 * getters of child fields may load lazily, and the tasks of child fields form the next round. Each
 * round has its own cache, so a mutation's result is never stale.
 */
final class OpenInViewTaskQueue {

  /** The request thread's resource holders. Empty before the operation and after the last round. */
  private volatile Set<Object> holders = Set.of();

  /** Accessed only by the running thread that has the holders, as is {@link #parent}. */
  private final List<Runnable> queuedTasks = new ArrayList<>();

  /** Opened in a fetcher, to pass the operation's options and context on to the rounds. */
  private @Nullable ScopeHandle parent;

  /** Starts to accept tasks if this thread holds a resource and has no transaction. */
  void open() {
    if (!TransactionSynchronizationManager.isActualTransactionActive()) {
      holders = TransactionBridge.getResourceHolders();
    }
  }

  /** Returns whether the queue is open and the calling thread has the request's resources. */
  boolean acceptsTasks() {
    Set<Object> expected = holders;
    return !expected.isEmpty() && expected.equals(TransactionBridge.getResourceHolders());
  }

  /** Queues a task for the next round. {@link #acceptsTasks} must be true. */
  void add(Runnable task) {
    if (parent == null) {
      parent = BatchScope.options().open();
    }
    queuedTasks.add(task);
  }

  /** Runs rounds until the queue is empty. Called on the request thread. */
  void runAll() {
    try (ScopeHandle scope = parent) {
      while (scope != null && !queuedTasks.isEmpty()) {
        List<Runnable> round = List.copyOf(queuedTasks);
        queuedTasks.clear();
        scope.call(() -> {
          BatchScope.forEach(round, Runnable::run);
          return true;
        });
      }
    } finally {
      holders = Set.of();
    }
  }
}
