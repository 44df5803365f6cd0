package dev.batten.spring.internal.context;

import dev.batten.spring.internal.jdbc.RoutingDataSources;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.PersistenceException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Collects one application context's tenant resolvers as its beans are created. */
public final class TenantResolvers extends JvmRegistration implements BeanPostProcessor {

  private static final ClassLoader CLASS_LOADER = TenantResolvers.class.getClassLoader();
  private static final boolean JDBC_PRESENT =
      ClassUtils.isPresent("org.springframework.jdbc.core.JdbcTemplate", CLASS_LOADER);
  private static final boolean HIBERNATE_PRESENT =
      ClassUtils.isPresent("org.hibernate.SessionFactory", CLASS_LOADER);

  private static final List<TenantResolvers> REGISTERED = new CopyOnWriteArrayList<>();

  private final List<TenantResolver> resolvers = new CopyOnWriteArrayList<>();

  /** Inspected at first use, because a factory may still be bootstrapping in the background. */
  private final Queue<Object> uninspectedFactories = new ConcurrentLinkedQueue<>();

  /** Creates an empty collection. */
  public TenantResolvers() {}

  /** Returns the resolvers of all running application contexts. */
  static List<TenantResolver> getAll() {
    List<TenantResolver> all = List.of();
    for (TenantResolvers context : REGISTERED) {
      if (!context.uninspectedFactories.isEmpty()) {
        context.inspectFactories();
      }
      if (!context.resolvers.isEmpty()) {
        all = new ArrayList<>(all);
        all.addAll(context.resolvers);
      }
    }
    return all;
  }

  @Override
  Runnable register() {
    REGISTERED.add(this);
    return () -> REGISTERED.remove(this);
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    if (JDBC_PRESENT && bean instanceof DataSource) {
      JdbcSupport.collectRouters(bean, this);
    } else if (HIBERNATE_PRESENT && HibernateSupport.isFactory(bean)) {
      uninspectedFactories.add(bean);
    }
    return bean;
  }

  /** A factory stays queued until it has been inspected, so no thread misses its resolver. */
  private void inspectFactories() {
    for (Object factory : List.copyOf(uninspectedFactories)) {
      HibernateSupport.collectResolver(factory, this);
      uninspectedFactories.remove(factory);
    }
  }

  private synchronized void add(TenantResolver resolver) {
    if (resolvers.stream().noneMatch(other -> other.source().equals(resolver.source()))) {
      resolvers.add(resolver);
    }
  }

  /** Isolates the optional spring-jdbc dependency. */
  private static final class JdbcSupport {
    /** The method is protected, and no public one returns the key without opening a connection. */
    private static final Method DETERMINE_KEY =
        Objects.requireNonNull(
            ReflectionUtils.findMethod(
                AbstractRoutingDataSource.class, "determineCurrentLookupKey"));

    static {
      ReflectionUtils.makeAccessible(DETERMINE_KEY);
    }

    static void collectRouters(@Nullable Object dataSource, TenantResolvers target) {
      if (dataSource != null && AopUtils.isAopProxy(dataSource)) {
        collectRouters(AopProxyUtils.getSingletonTarget(dataSource), target);
      } else if (dataSource instanceof DelegatingDataSource delegating) {
        collectRouters(delegating.getTargetDataSource(), target);
      } else if (dataSource instanceof AbstractRoutingDataSource router) {
        target.add(
            new TenantResolver(router, () -> ReflectionUtils.invokeMethod(DETERMINE_KEY, router)));
        RoutingDataSources.getRoutes(router)
            .values()
            .forEach(route -> collectRouters(route, target));
      }
    }
  }

  /** Isolates the optional Hibernate dependency. */
  private static final class HibernateSupport {

    static boolean isFactory(Object bean) {
      return bean instanceof EntityManagerFactory;
    }

    static void collectResolver(Object factory, TenantResolvers target) {
      CurrentTenantIdentifierResolver<?> resolver;
      try {
        var sessionFactory =
            ((EntityManagerFactory) factory).unwrap(SessionFactoryImplementor.class);
        resolver =
            sessionFactory == null ? null : sessionFactory.getCurrentTenantIdentifierResolver();
      } catch (PersistenceException _) {
        return; // The factory belongs to another JPA provider.
      }
      if (resolver != null) {
        target.add(new TenantResolver(resolver, resolver::resolveCurrentTenantIdentifier));
      }
    }
  }
}
