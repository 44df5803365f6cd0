package dev.batten.spring.internal.transaction;

import dev.batten.spi.ContextBridge.Snapshot;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * One thread's binding to a {@link SharedTransactionState}. The thread is either the owner, which
 * began the transaction, or a participant: a task or batch call of a serial scope.
 *
 * <p>Spring keeps a transaction in thread-locals and adds to them as it runs, for example a second
 * data source's connection or an after-commit hook. A thread therefore calls {@link
 * #publishChanges} before it yields, and {@link #applyChanges} when it resumes. Resources are
 * copied to every thread. Synchronizations are registered with the owner only, so the cost of
 * yielding is independent of their number; a participant forwards Spring's callbacks to them.
 *
 * <p>A binding is bound as a resource, for fast lookup, and registered as a synchronization, so
 * that it is suspended and resumed with its transaction. It is confined to its thread.
 */
final class TransactionBinding implements TransactionSynchronization {

  private static final Object KEY = new Object();

  private final SharedTransactionState sharedState;
  private final boolean owner;

  /** Equal for all threads whose work may be interleaved. */
  private Object identity;

  /** The thread's resources when it last published or applied changes. */
  private Map<Object, Object> lastSyncedResources = Map.of();

  private List<TransactionSynchronization> suspended = List.of();

  /** Set at completion. An after-commit hook may still suspend and resume the binding. */
  private boolean completed;

  private TransactionBinding(SharedTransactionState sharedState, boolean owner, Object identity) {
    this.sharedState = sharedState;
    this.owner = owner;
    this.identity = identity;
  }

  static @Nullable TransactionBinding find() {
    return (TransactionBinding) TransactionSynchronizationManager.getResource(KEY);
  }

  /**
   * Returns this thread's binding, creating an owner's if needed. Synchronization must be active.
   */
  static TransactionBinding getOrCreate() {
    TransactionBinding binding = find();
    if (binding == null) {
      binding = new TransactionBinding(new SharedTransactionState(), true, new Object());
      TransactionSynchronizationManager.bindResource(KEY, binding);
      TransactionSynchronizationManager.registerSynchronization(binding);
    }
    return binding;
  }

  Object getIdentity() {
    return identity;
  }

  /** Returns a snapshot that runs actions in this transaction. */
  Snapshot captureSnapshot() {
    publishChanges();
    var attributes = TransactionThreadState.Attributes.read();
    Object capturedIdentity = identity;
    return action -> {
      TransactionBinding existing = find();
      if (existing != null && existing.sharedState.equals(sharedState)) {
        existing.runAs(capturedIdentity, action);
      } else {
        TransactionBinding participant =
            new TransactionBinding(sharedState, false, capturedIdentity);
        new TransactionThreadState(Map.of(KEY, participant), List.of(participant), attributes)
            .run(() -> participant.runAs(capturedIdentity, action));
      }
    };
  }

  private void runAs(Object capturedIdentity, Runnable action) {
    Object previous = identity;
    identity = capturedIdentity;
    applyChanges();
    try {
      action.run();
    } finally {
      identity = previous;
      publishChanges();
    }
  }

  /** Copies this thread's new resources and synchronizations to the shared state. */
  void publishChanges() {
    Map<Object, Object> bound = new HashMap<>(TransactionSynchronizationManager.getResourceMap());
    bound.remove(KEY);
    lastSyncedResources.forEach((key, value) -> {
      if (!bound.containsKey(key)) {
        sharedState.removeResource(key, value);
      }
    });
    bound.forEach((key, value) -> {
      if (!isSame(value, lastSyncedResources.get(key))) {
        sharedState.putResource(key, value);
      }
    });
    lastSyncedResources = bound;

    List<TransactionSynchronization> registered =
        TransactionSynchronizationManager.getSynchronizations();
    if (owner) {
      sharedState.setOwnerSynchronizations(registered);
    } else if (registered.size() > 1) {
      registered.stream()
          .filter(other -> !equals(other))
          .forEach(sharedState::addPendingSynchronization);
      TransactionSynchronizationManager.clearSynchronization();
      TransactionSynchronizationManager.initSynchronization();
      TransactionSynchronizationManager.registerSynchronization(this);
    }
  }

  /** Applies to this thread the changes that other threads have published. */
  void applyChanges() {
    lastSyncedResources.forEach((key, value) -> {
      if (!isSame(value, sharedState.getResources().get(key))) {
        TransactionSynchronizationManager.unbindResourceIfPossible(key);
      }
    });
    sharedState
        .getResources()
        .forEach((key, value) -> {
          if (!isSame(value, lastSyncedResources.get(key))) {
            TransactionSynchronizationManager.bindResource(key, value);
          }
        });
    lastSyncedResources = Map.copyOf(sharedState.getResources());

    if (owner) {
      sharedState.drainPendingSynchronizations(
          TransactionSynchronizationManager::registerSynchronization);
    }
  }

  /** Compares by reference, because a resource may be a mutable collection. */
  @SuppressWarnings("ReferenceEquality")
  private static boolean isSame(Object resource, @Nullable Object other) {
    return resource == other;
  }

  /** Returns the synchronizations that Spring cannot see from this thread. */
  private List<TransactionSynchronization> getOtherThreadSynchronizations() {
    return owner
        ? List.of()
        : sharedState.getSynchronizations().stream()
            .filter(other -> !(other instanceof TransactionBinding))
            .toList();
  }

  @Override
  public void suspend() {
    if (!completed) {
      TransactionSynchronizationManager.unbindResource(KEY);
    }
    suspended = getOtherThreadSynchronizations();
    suspended.forEach(TransactionSynchronization::suspend);
  }

  @Override
  public void resume() {
    suspended.forEach(TransactionSynchronization::resume);
    suspended = List.of();
    if (!completed) {
      TransactionSynchronizationManager.bindResource(KEY, this);
    }
  }

  @Override
  public void flush() {
    getOtherThreadSynchronizations().forEach(TransactionSynchronization::flush);
  }

  /**
   * Changes this thread's identity, so that its loads run directly and it never yields. A rollback
   * to the savepoint would otherwise undo the writes of other tasks. The change is permanent
   * because Spring does not report the savepoint's release.
   */
  @Override
  public void savepoint(Object savepoint) {
    identity = new Object();
    getOtherThreadSynchronizations().forEach(other -> other.savepoint(savepoint));
  }

  @Override
  public void savepointRollback(Object savepoint) {
    identity = new Object();
    getOtherThreadSynchronizations().forEach(other -> other.savepointRollback(savepoint));
  }

  /**
   * Unbinds before completion, as Spring's holders do, since JTA may complete on another thread.
   */
  @Override
  public void beforeCompletion() {
    unbind();
  }

  /** Unbinds a binding that a hook created after {@link #beforeCompletion}. */
  @Override
  public void afterCompletion(int status) {
    unbind();
  }

  private void unbind() {
    completed = true;
    if (equals(find())) {
      TransactionSynchronizationManager.unbindResource(KEY);
    }
  }
}
