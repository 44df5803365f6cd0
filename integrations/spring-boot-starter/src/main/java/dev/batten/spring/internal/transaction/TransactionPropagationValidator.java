package dev.batten.spring.internal.transaction;

import java.lang.reflect.Method;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ReflectionUtils;

/**
 * Checks that binding a thread's resources on another thread also propagates its transaction.
 *
 * <p>A bound resource is not sufficient: a connection used under JTA is bound too, while the
 * transaction stays on its thread. A transaction is propagated only if one of the resources is
 * known to hold it. The JDBC and JPA holders report that themselves. For other stores and for JTA,
 * this post-processor observes the transaction manager beans.
 */
public final class TransactionPropagationValidator implements BeanPostProcessor, DisposableBean {

  /** Spring's JDBC and JPA holders each have this method, protected and in no common type. */
  private static final ClassValue<Optional<Method>> IS_TRANSACTION_ACTIVE =
      new ClassValue<>() {
        @Override
        protected Optional<Method> computeValue(Class<?> holder) {
          return Optional.ofNullable(ReflectionUtils.findMethod(holder, "isTransactionActive"))
              .filter(Method::trySetAccessible);
        }
      };

  /** Holders without that method on which a transaction manager bean began a transaction. */
  private static final Set<Object> transactionalHolders =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  /** The JTA providers of all live application contexts. */
  private static final List<JtaStatus> providers = new CopyOnWriteArrayList<>();

  private final List<JtaStatus> ownProviders = new CopyOnWriteArrayList<>();

  /** Returns the JTA provider that has a transaction on this thread, or null. */
  static @Nullable JtaStatus findActiveJtaProvider() {
    for (JtaStatus provider : providers) {
      if (provider.hasTransaction()) {
        return provider;
      }
    }
    return null;
  }

  /** Throws if this thread's transaction is not known to be held by one of its resources. */
  static void validateCurrentTransaction() {
    if (findActiveJtaProvider() != null) {
      throw newUnsupportedException("JTA binds it to the calling thread");
    }
    // Inactive synchronization means that the transaction has already completed.
    if (TransactionSynchronizationManager.isActualTransactionActive()
        && TransactionSynchronizationManager.isSynchronizationActive()
        && TransactionSynchronizationManager.getResourceMap().values().stream()
            .noneMatch(resource ->
                isTransactionHolder(resource) || transactionalHolders.contains(resource))) {
      throw newUnsupportedException(
          "its manager is not known to keep it in a thread-bound resource");
    }
  }

  private static boolean isTransactionHolder(Object resource) {
    return IS_TRANSACTION_ACTIVE
        .get(resource.getClass())
        .filter(method -> Boolean.TRUE.equals(ReflectionUtils.invokeMethod(method, resource)))
        .isPresent();
  }

  private static IllegalStateException newUnsupportedException(String reason) {
    String name = TransactionSynchronizationManager.getCurrentTransactionName();
    return new IllegalStateException(
        ("Batten's tasks and batch calls run on other threads, and transaction '%s' cannot be"
                + " propagated to them: %s. Use a JDBC or JPA transaction manager, or open the scope outside"
                + " the transaction (Propagation.NOT_SUPPORTED)")
            .formatted(name == null ? "unnamed" : name, reason));
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof JtaTransactionManager manager) {
      var provider = new JtaStatus(manager);
      ownProviders.add(provider);
      providers.add(provider);
    } else if (bean instanceof ResourceTransactionManager manager
        && bean instanceof ConfigurableTransactionManager configurable) {
      configurable.addListener(new TransactionBeginListener(manager));
    }
    return bean;
  }

  @Override
  public void destroy() {
    ownProviders.forEach(providers::remove);
  }

  private record TransactionBeginListener(ResourceTransactionManager manager)
      implements TransactionExecutionListener {
    @Override
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
      Object holder = TransactionSynchronizationManager.getResource(manager.getResourceFactory());
      if (failure == null
          && holder != null
          && IS_TRANSACTION_ACTIVE.get(holder.getClass()).isEmpty()) {
        transactionalHolders.add(holder);
      }
    }
  }
}
