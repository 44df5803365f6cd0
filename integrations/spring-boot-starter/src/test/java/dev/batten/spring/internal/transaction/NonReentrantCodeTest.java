package dev.batten.spring.internal.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.spring.catalog.AbstractCatalogTest;
import dev.batten.spring.catalog.EntityCallbacks;
import dev.batten.spring.catalog.EntityCallbacks.Event;
import dev.batten.spring.catalog.Product;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntFunction;
import org.aopalliance.aop.Advice;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.interceptor.ConcurrencyThrottleInterceptor;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.support.SimpleCacheManager;

/** Tests loads from code inside which a serial task must not yield. */
class NonReentrantCodeTest extends AbstractCatalogTest {

  private final Loader<Integer, Integer> echo = Loader.of(BatchFunction.positional(keys -> keys));

  @AfterEach
  void clearCallbacks() {
    EntityCallbacks.ACTIONS.clear();
  }

  private String rename(long id) {
    Product product = products.findById(id).orElseThrow();
    product.setName(product.getName() + "!");
    products.flush();
    return product.getName();
  }

  @ParameterizedTest
  @EnumSource
  void map_loadInHibernateCallback_returnsLoopsResult(Event event) {
    var callbackCount = new AtomicInteger();
    EntityCallbacks.ACTIONS.put(event, () -> echo.load(callbackCount.incrementAndGet()));
    List<String> expected = List.of("p1!", "p2!", "p3!", "p4!", "p5!");

    runInTransaction(false, () -> assertThat(IDS).map(this::rename).isEqualTo(expected));
    int loopCallbackCount = callbackCount.getAndSet(0);
    runInTransaction(
        false, () -> assertThat(BatchScope.map(IDS, this::rename)).isEqualTo(expected));

    assertThat(callbackCount).hasPositiveValue().hasValue(loopCallbackCount);
  }

  @Test
  void map_findByIdInPostLoad_returnsLoopsResult() {
    EntityCallbacks.ACTIONS.put(
        Event.POST_LOAD, () -> assertThat(products.findById(20L)).isPresent());

    runInTransaction(true, () -> assertThat(service.describeAll(IDS)).isEqualTo(NAMES));
  }

  @Test
  void map_synchronizedCacheableInTransaction_returnsLoopsResult() {
    runInTransaction(
        true,
        () ->
            assertThat(BatchScope.map(List.of(1L, 2L, 1L, 2L), service::getSynchronizedName))
                .containsExactly("p1", "p2", "p1", "p2"));

    assertThat(getStatementCount()).isEqualTo(2);
  }

  @Test
  void map_synchronizedCacheableInParallel_returnsLoopsResult() {
    assertThat(
            BatchScope.options()
                .grace(Duration.ofMillis(1))
                .map(List.of(3L, 4L, 3L, 4L), service::getSynchronizedName))
        .containsExactly("p3", "p4", "p3", "p4");
  }

  class CachedLookup implements IntFunction<Integer> {
    @Override
    @Cacheable(cacheNames = "locking", sync = true)
    public Integer apply(int key) {
      return echo.load(key);
    }
  }

  /** Loads under one lock for the whole cache, as Redis's locking cache writer does. */
  private static final class LockingCache extends ConcurrentMapCache {
    private final ReentrantLock lock = new ReentrantLock();

    LockingCache() {
      super("locking");
    }

    @Override
    public <T> T get(Object key, Callable<T> valueLoader) {
      lock.lock();
      try {
        return valueLoader.call();
      } catch (Exception e) {
        throw new ValueRetrievalException(key, valueLoader, e);
      } finally {
        lock.unlock();
      }
    }
  }

  private void assertSerialMapSucceedsUnder(Advice advice) {
    var factory = new ProxyFactory(new CachedLookup());
    factory.addAdvice(advice);
    var lookup = (IntFunction<?>) factory.getProxy();

    assertThat(BatchScope.options().serial().map(List.of(1, 2, 3), lookup::apply))
        .isEqualTo(List.of(1, 2, 3));
  }

  @Test
  void map_synchronizedCacheableOnLockingCache_returnsLoopsResult() {
    var manager = new SimpleCacheManager();
    manager.setCaches(List.of(new LockingCache()));
    manager.afterPropertiesSet();
    var advice = new CacheInterceptor();
    advice.setCacheManager(manager);
    advice.setCacheOperationSource(new AnnotationCacheOperationSource(false));
    advice.afterSingletonsInstantiated();

    assertSerialMapSucceedsUnder(advice);
  }

  @Test
  void map_concurrencyLimit_returnsLoopsResult() {
    assertSerialMapSucceedsUnder(new ConcurrencyThrottleInterceptor(1));
  }
}
