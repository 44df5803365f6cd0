package dev.batten.spring.internal.graphql;

import com.netflix.graphql.dgs.internal.DataFetcherReference;
import com.netflix.graphql.dgs.internal.DgsSchemaProvider;
import graphql.schema.FieldCoordinates;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.Map;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.task.AsyncTaskExecutor;

/**
 * Lets Netflix DGS data fetchers run as tasks. It reports their methods, and keeps DGS's executor,
 * if there is one, from moving a method out of its task to another thread.
 */
public final class DgsSupport implements FieldMethodSource, BeanPostProcessor {

  private static final String EXECUTOR_NAME = "dgsAsyncTaskExecutor";

  private final ListableBeanFactory beanFactory;

  /** Creates the support for the DGS beans of the given bean factory. */
  public DgsSupport(ListableBeanFactory beanFactory) {
    this.beanFactory = beanFactory;
  }

  @Override
  public Map<FieldCoordinates, Method> getMethods() {
    Map<FieldCoordinates, Method> methods = new HashMap<>();
    for (DgsSchemaProvider provider : beanFactory.getBeanProvider(DgsSchemaProvider.class)) {
      for (DataFetcherReference fetcher : provider.resolvedDataFetchers()) {
        methods.put(
            FieldCoordinates.coordinates(fetcher.getParentType(), fetcher.getField()),
            fetcher.getMethod());
      }
    }
    return methods;
  }

  @Override
  public boolean isAsynchronous() {
    return !BeanFactoryAnnotationUtils.qualifiedBeansOfType(
            beanFactory, AsyncTaskExecutor.class, EXECUTOR_NAME)
        .isEmpty();
  }

  /** DGS's own executor has a different bean name, and this name as its qualifier. */
  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    if (!(bean instanceof AsyncTaskExecutor)
        || !BeanFactoryAnnotationUtils.isQualifierMatch(
            EXECUTOR_NAME::equals, beanName, beanFactory)) {
      return bean;
    }
    var factory = new ProxyFactory(bean);
    factory.setProxyTargetClass(!Modifier.isFinal(bean.getClass().getModifiers()));
    factory.addAdvice(
        (MethodInterceptor)
            invocation -> {
              if (invocation.getMethod().getName().equals("execute")
                  && FieldInvocation.isInTask()
                  && invocation.getArguments()[0] instanceof Runnable method) {
                method.run();
                return null;
              }
              return invocation.proceed();
            });
    return factory.getProxy();
  }
}
