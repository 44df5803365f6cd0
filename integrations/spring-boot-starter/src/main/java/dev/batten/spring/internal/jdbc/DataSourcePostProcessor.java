package dev.batten.spring.internal.jdbc;

import dev.batten.jdbc.BatchingDataSource;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.AopInfrastructureBean;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.Ordered;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/**
 * Makes each connection pool return the connections of a {@link BatchingDataSource}. A pool is
 * replaced by a subclass proxy, so it can still be injected and managed by its own type.
 *
 * <p>Only known pool types are wrapped. Any other data source may choose a database or set session
 * state per caller, and merging statements above it would mix those callers' data.
 */
public final class DataSourcePostProcessor implements BeanPostProcessor, Ordered {

  private static final Logger LOG = LoggerFactory.getLogger("dev.batten");

  private static final List<String> POOL_CLASS_PREFIXES =
      List.of(
          "com.zaxxer.hikari.",
          "org.apache.commons.dbcp2.",
          "org.apache.tomcat.jdbc.pool.",
          "org.springframework.jdbc.datasource.DriverManagerDataSource",
          "org.springframework.jdbc.datasource.SimpleDriverDataSource",
          "org.springframework.jdbc.datasource.embedded.");

  /** Creates the post-processor. */
  public DataSourcePostProcessor() {}

  /** Runs before other post-processors wrap a pool in a data source of their own. */
  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    return bean instanceof DataSource dataSource ? wrapPools(dataSource, beanName) : bean;
  }

  /**
   * Returns a proxy of a pool, or the same delegating data source with the pools below it wrapped.
   */
  private static DataSource wrapPools(DataSource dataSource, String beanName) {
    String className = dataSource.getClass().getName();
    if (dataSource instanceof WrappedPool
        || dataSource instanceof BatchingDataSource
        || dataSource instanceof AopInfrastructureBean) {
      return dataSource;
    }
    if (POOL_CLASS_PREFIXES.stream().anyMatch(className::startsWith)) {
      return newProxy(dataSource);
    }
    if (dataSource instanceof DelegatingDataSource delegating
        && delegating.getTargetDataSource() != null) {
      delegating.setTargetDataSource(wrapPools(delegating.getTargetDataSource(), beanName));
    } else if (dataSource instanceof AbstractRoutingDataSource router) {
      wrapRoutes(router, beanName);
    } else {
      LOG.warn(
          "batten.jdbc.enabled does not wrap {} of bean '{}', which is not a known pool type. Call"
              + " BatchingDataSource.wrap on the physical pool.",
          className,
          beanName);
    }
    return dataSource;
  }

  /**
   * Sets the resolved routes directly. The public setter would replace the map of targets, to which
   * an application may keep a reference in order to add tenants later.
   */
  private static void wrapRoutes(AbstractRoutingDataSource router, String beanName) {
    Map<DataSource, DataSource> wrappers = new HashMap<>();
    Map<Object, DataSource> routes = new HashMap<>(RoutingDataSources.getRoutes(router));
    routes.replaceAll(
        (_, route) -> wrappers.computeIfAbsent(route, pool -> wrapPools(pool, beanName)));
    var fields = new DirectFieldAccessor(router);
    if (!routes.isEmpty()) {
      fields.setPropertyValue("resolvedDataSources", routes);
    }
    DataSource defaultRoute = router.getResolvedDefaultDataSource();
    if (defaultRoute != null) {
      fields.setPropertyValue(
          "resolvedDefaultDataSource",
          wrappers.computeIfAbsent(defaultRoute, pool -> wrapPools(pool, beanName)));
    }
  }

  private static DataSource newProxy(DataSource pool) {
    DataSource batching = BatchingDataSource.wrap(pool);
    var factory = new ProxyFactory(pool);
    factory.setProxyTargetClass(Modifier.isPublic(pool.getClass().getModifiers()));
    factory.addInterface(WrappedPool.class);
    factory.addAdvice(
        (MethodInterceptor)
            invocation -> {
              if (!invocation.getMethod().getName().equals("getConnection")) {
                return invocation.proceed();
              }
              @Nullable Object[] credentials = invocation.getArguments();
              return credentials.length == 0
                  ? batching.getConnection()
                  : batching.getConnection((String) credentials[0], (String) credentials[1]);
            });
    return (DataSource) factory.getProxy();
  }
}
