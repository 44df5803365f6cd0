package dev.batten.spring.internal.aop;

import dev.batten.BatchScope;
import dev.batten.Loader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.data.repository.CrudRepository;
import org.springframework.data.repository.core.EntityInformation;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Batches a repository's {@code findById} through {@code findAllById}. It is the repository's first
 * advice, so a caller waits before any transaction or session operation has begun.
 *
 * <p>An identifier that {@code findAllById} does not return is looked up with {@code findById},
 * because the two can disagree: a Hibernate filter applies to queries only, and a case-insensitive
 * column returns an identifier that is not equal to the requested one.
 */
final class FindByIdInterceptor implements MethodInterceptor {

  /** The interceptor whose batch function is calling {@code findById} on this thread. */
  private static final ScopedValue<FindByIdInterceptor> BYPASSED = ScopedValue.newInstance();

  private final CrudRepository<Object, Object> repository;
  private final EntityInformation<Object, Object> entityInformation;

  /** Has no value for an identifier that needs a lookup of its own. */
  private final Loader<Object, Optional<Object>> loader;

  FindByIdInterceptor(
      String name,
      CrudRepository<Object, Object> repository,
      EntityInformation<Object, Object> entityInformation) {
    this.repository = repository;
    this.entityInformation = entityInformation;
    this.loader = Loader.builder().name(name).cache(false).build(this::findEntities);
  }

  @Override
  public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
    Object id = invocation.getArguments()[0];
    if (id == null
        || id.getClass().isArray()
        || !BatchScope.isActive()
        || isReadWriteTransactionActive()
        || (BYPASSED.isBound() && equals(BYPASSED.get()))) {
      return invocation.proceed();
    }
    Optional<Optional<Object>> result = loader.find(id);
    return result.isPresent() ? result.get() : invocation.proceed();
  }

  /** There a query would flush pending changes, and other tasks could write between calls. */
  private static boolean isReadWriteTransactionActive() {
    return TransactionSynchronizationManager.isActualTransactionActive()
        && !TransactionSynchronizationManager.isCurrentTransactionReadOnly();
  }

  private Map<Object, Optional<Object>> findEntities(List<Object> ids) {
    Map<Object, Optional<Object>> entities = HashMap.newHashMap(ids.size());
    if (ids.size() == 1) {
      // Unlike a query, findById can be answered from the persistence context or a cache.
      Object id = ids.getFirst();
      entities.put(id, ScopedValue.where(BYPASSED, this).call(() -> repository.findById(id)));
      return entities;
    }

    for (Object entity : repository.findAllById(ids)) {
      Object id = entityInformation.getId(entity);
      if (id != null) {
        entities.put(id, Optional.of(entity));
      }
    }
    return entities;
  }
}
