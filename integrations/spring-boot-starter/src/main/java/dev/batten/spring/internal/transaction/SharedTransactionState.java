package dev.batten.spring.internal.transaction;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.springframework.core.OrderComparator;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * The resources and synchronizations of one transaction, as last published by the threads of a
 * serial scope. Only the scope's running thread accesses it, so it needs no lock.
 */
final class SharedTransactionState {

  private final Map<Object, Object> resources = new HashMap<>();

  /** Registered by participants, in order, and not yet transferred to the owner. */
  private final List<TransactionSynchronization> pendingSynchronizations = new ArrayList<>();

  /** Registered on the thread that will commit. */
  private List<TransactionSynchronization> ownerSynchronizations = List.of();

  Map<Object, Object> getResources() {
    return Collections.unmodifiableMap(resources);
  }

  void putResource(Object key, Object resource) {
    resources.put(key, resource);
  }

  void removeResource(Object key, Object resource) {
    resources.remove(key, resource);
  }

  void setOwnerSynchronizations(List<TransactionSynchronization> synchronizations) {
    ownerSynchronizations = synchronizations;
  }

  void addPendingSynchronization(TransactionSynchronization synchronization) {
    pendingSynchronizations.add(synchronization);
  }

  void drainPendingSynchronizations(Consumer<TransactionSynchronization> consumer) {
    pendingSynchronizations.forEach(consumer);
    pendingSynchronizations.clear();
  }

  /** Returns all synchronizations, in the order in which Spring would call them. */
  List<TransactionSynchronization> getSynchronizations() {
    return Stream.concat(ownerSynchronizations.stream(), pendingSynchronizations.stream())
        .sorted(OrderComparator.INSTANCE)
        .toList();
  }
}
