package dev.batten.spring.internal.transaction;

import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * The complete state of {@link TransactionSynchronizationManager} for one thread.
 *
 * @param synchronizations null if synchronization is not active
 */
public record TransactionThreadState(
    Map<Object, Object> resources,
    @Nullable List<TransactionSynchronization> synchronizations,
    Attributes attributes) {

  /** The transaction's flags, name and isolation level. */
  public record Attributes(
      boolean active, @Nullable String name, boolean readOnly, @Nullable Integer isolation) {

    static Attributes read() {
      return new Attributes(
          TransactionSynchronizationManager.isActualTransactionActive(),
          TransactionSynchronizationManager.getCurrentTransactionName(),
          TransactionSynchronizationManager.isCurrentTransactionReadOnly(),
          TransactionSynchronizationManager.getCurrentTransactionIsolationLevel());
    }

    private void write() {
      TransactionSynchronizationManager.setActualTransactionActive(active);
      TransactionSynchronizationManager.setCurrentTransactionName(name);
      TransactionSynchronizationManager.setCurrentTransactionReadOnly(readOnly);
      TransactionSynchronizationManager.setCurrentTransactionIsolationLevel(isolation);
    }
  }

  /** The state of a thread with no transaction and no resources. */
  public static final TransactionThreadState NONE =
      new TransactionThreadState(Map.of(), null, new Attributes(false, null, false, null));

  static TransactionThreadState read() {
    return new TransactionThreadState(
        getBoundResources(),
        TransactionSynchronizationManager.isSynchronizationActive()
            ? TransactionSynchronizationManager.getSynchronizations()
            : null,
        Attributes.read());
  }

  static Map<Object, Object> getBoundResources() {
    return Map.copyOf(TransactionSynchronizationManager.getResourceMap());
  }

  /** Runs the action under this state, then restores the thread's previous state. */
  public void run(Runnable action) {
    TransactionThreadState previous = read();
    write();
    try {
      action.run();
    } finally {
      previous.write();
    }
  }

  /** Calls the supplier with the transaction's attributes hidden, and its resources still bound. */
  public static <T> T callWithoutAttributes(Supplier<T> supplier) {
    Attributes attributes = Attributes.read();
    if (attributes.equals(NONE.attributes())) {
      return supplier.get();
    }
    NONE.attributes().write();
    try {
      return supplier.get();
    } finally {
      attributes.write();
    }
  }

  private void write() {
    TransactionSynchronizationManager.clear();
    getBoundResources()
        .keySet()
        .forEach(TransactionSynchronizationManager::unbindResourceIfPossible);
    resources.forEach(TransactionSynchronizationManager::bindResource);
    if (synchronizations != null) {
      TransactionSynchronizationManager.initSynchronization();
      synchronizations.forEach(TransactionSynchronizationManager::registerSynchronization);
    }
    attributes.write();
  }
}
