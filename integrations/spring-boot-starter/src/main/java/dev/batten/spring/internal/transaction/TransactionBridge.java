package dev.batten.spring.internal.transaction;

import dev.batten.spi.ContextBridge;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.ResourceHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Propagates the thread's transaction to a serial scope. A connection or entity manager that is
 * bound without a transaction, as by open-in-view, is not thread-safe either and is treated the
 * same way.
 */
public final class TransactionBridge implements ContextBridge {

  /**
   * Spring's methods that hold a lock or a permit while they call application code, by class name.
   * If a serial task yielded inside one, the next task could block on it and never resume the
   * first.
   */
  private static final Map<String, String> NON_REENTRANT_METHODS =
      Map.of(
          "org.springframework.cache.interceptor.CacheAspectSupport", "executeSynchronized",
          "org.springframework.aop.interceptor.ConcurrencyThrottleInterceptor", "invoke",
          "org.springframework.beans.factory.support.AbstractBeanFactory", "doGetBean");

  /** Called by the service loader. */
  public TransactionBridge() {}

  @Override
  public Role role() {
    return Role.EXCLUSIVE;
  }

  @Override
  public @Nullable Object current() {
    if (!hasExclusiveResource()) {
      return TransactionPropagationValidator.findActiveJtaProvider();
    }
    return TransactionSynchronizationManager.isSynchronizationActive()
        ? TransactionBinding.getOrCreate().getIdentity()
        : getResourceHolders();
  }

  @Override
  public Snapshot capture() {
    TransactionPropagationValidator.validateCurrentTransaction();
    if (!hasExclusiveResource()) {
      return TransactionThreadState.NONE::run;
    }
    return TransactionSynchronizationManager.isSynchronizationActive()
        ? TransactionBinding.getOrCreate().captureSnapshot()
        : TransactionThreadState.read()::run;
  }

  @Override
  public void beforeWait() {
    TransactionBinding binding = findBinding();
    if (binding != null) {
      binding.publishChanges();
    }
  }

  @Override
  public void afterWait() {
    TransactionBinding binding = findBinding();
    if (binding != null) {
      binding.applyChanges();
    }
  }

  @Override
  public boolean isNonReentrant(StackWalker.StackFrame frame) {
    String method = NON_REENTRANT_METHODS.get(frame.getClassName());
    return method != null && method.equals(frame.getMethodName());
  }

  private static @Nullable TransactionBinding findBinding() {
    return TransactionSynchronizationManager.isSynchronizationActive()
        ? TransactionBinding.find()
        : null;
  }

  private static boolean hasExclusiveResource() {
    return TransactionSynchronizationManager.isActualTransactionActive()
        || (!TransactionSynchronizationManager.getResourceMap().isEmpty()
            && !getResourceHolders().isEmpty());
  }

  /**
   * Returns this thread's connection and session holders. Other resources, such as Spring Data's
   * method metadata, are not exclusive.
   */
  public static Set<Object> getResourceHolders() {
    return TransactionSynchronizationManager.getResourceMap().values().stream()
        .filter(resource -> resource instanceof ResourceHolder holder && !holder.isVoid())
        .collect(Collectors.toSet());
  }
}
