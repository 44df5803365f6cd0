package dev.batten.spring.internal.aop;

import dev.batten.spring.Batched;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.aop.Advisor;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.SpringProxy;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopInfrastructureBean;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.ComposablePointcut;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.MethodIntrospector.MetadataLookup;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.transaction.interceptor.TransactionalProxy;

/**
 * Adds a {@link BatchedMethodInterceptor} to each {@link Batched} method. It does not implement
 * {@code Ordered}, so it runs after the post-processors that add Spring's own advice.
 */
public final class BatchedMethodPostProcessor implements BeanPostProcessor {

  private final @Nullable ClassLoader classLoader;
  private final Map<Class<?>, List<MethodPair>> pairsByType = new ConcurrentHashMap<>();

  /** Creates a post-processor that defines proxies in the given class loader. */
  public BatchedMethodPostProcessor(@Nullable ClassLoader classLoader) {
    this.classLoader = classLoader;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    if (bean instanceof AopInfrastructureBean) {
      return bean; // Includes scoped proxies, whose targets are post-processed separately.
    }
    List<MethodPair> pairs =
        pairsByType.computeIfAbsent(getBeanType(bean), BatchedMethodPostProcessor::findPairs);
    if (pairs.isEmpty()) {
      return bean;
    }
    Object proxy = bean instanceof SpringProxy ? bean : newProxy(bean, pairs.getFirst());
    Advised innermost = proxy instanceof Advised advised ? Proxies.findInnermost(advised) : null;
    if (innermost == null || innermost.isFrozen()) {
      // An additional outer proxy would bypass this proxy's advice, including method security.
      throw MethodPair.newMismatchException(
          pairs.getFirst().single(), "the bean's proxy is frozen or opaque");
    }
    pairs.forEach(pair -> addAdvice(innermost, pair, proxy));
    return proxy;
  }

  /** Returns the type that declares the bean's methods. */
  private static Class<?> getBeanType(Object bean) {
    return bean instanceof Advised advised && isImplementedByAdvice(Proxies.findInnermost(advised))
        ? Proxies.findInnermost(advised).getClass()
        : AopProxyUtils.ultimateTargetClass(bean);
  }

  /** True for Spring Data repositories and HTTP clients, whose last advice never proceeds. */
  private static boolean isImplementedByAdvice(Advised proxy) {
    return proxy instanceof TransactionalProxy || proxy.getTargetClass() == null;
  }

  private static List<MethodPair> findPairs(Class<?> beanType) {
    Map<Method, Batched> annotations;
    try {
      annotations =
          MethodIntrospector.selectMethods(
              beanType,
              (MetadataLookup<Batched>)
                  method -> AnnotatedElementUtils.findMergedAnnotation(method, Batched.class));
    } catch (IllegalStateException | LinkageError e) {
      // A library's bean may have methods that refer to absent optional dependencies.
      LoggerFactory.getLogger("dev.batten").debug("Cannot introspect {}", beanType, e);
      return List.of();
    }
    return annotations.entrySet().stream()
        .map(entry -> MethodPair.resolve(beanType, entry.getKey(), entry.getValue().batchMethod()))
        .toList();
  }

  private Object newProxy(Object bean, MethodPair pair) {
    var factory = new ProxyFactory(bean);
    boolean finalClass = Modifier.isFinal(bean.getClass().getModifiers());
    if (finalClass && factory.getProxiedInterfaces().length == 0) {
      throw MethodPair.newMismatchException(
          pair.single(), "its class is final and implements no interface, so it cannot be proxied");
    }
    factory.setProxyTargetClass(!finalClass);
    return factory.getProxy(classLoader);
  }

  private static void addAdvice(Advised advised, MethodPair pair, Object proxy) {
    var _ = pair.findProxyMethod(pair.single(), proxy); // Throws if hidden.
    var interceptor = new BatchedMethodInterceptor(pair, proxy);
    Advisor advisor = Proxies.newAdvisor(interceptor::matches, interceptor);
    if (isImplementedByAdvice(advised)) {
      // A repository begins its transaction inside this proxy; a client's last advice is its call.
      int lastIndex = Math.max(0, advised.getAdvisorCount() - 1);
      advised.addAdvisor(advised instanceof TransactionalProxy ? 0 : lastIndex, advisor);
      return;
    }
    for (Advisor existing : advised.getAdvisors()) {
      if (existing instanceof PointcutAdvisor pointcutAdvisor
          && existing.getAdvice() instanceof TransactionInterceptor transactionAdvice) {
        splitTransactionAdvisor(advised, pointcutAdvisor, transactionAdvice, pair, interceptor);
      }
    }
    advised.addAdvisor(advisor);
  }

  /**
   * Replaces the advisor by two at the same index: one for the batched method, one for the rest.
   */
  private static void splitTransactionAdvisor(
      Advised advised,
      PointcutAdvisor advisor,
      TransactionInterceptor advice,
      MethodPair pair,
      BatchedMethodInterceptor interceptor) {
    if (!advisor.getPointcut().getMethodMatcher().matches(pair.single(), pair.beanType())) {
      return;
    }
    TransactionAttributeSource source = advice.getTransactionAttributeSource();
    if (source != null) {
      pair.validateTransactions(source);
    }
    var otherMethods =
        new ComposablePointcut(advisor.getPointcut())
            .intersection(Proxies.newPointcut(method -> !interceptor.matches(method)));
    advised.addAdvisor(
        advised.indexOf(advisor),
        Proxies.newAdvisor(
            interceptor::matches, BatchedMethodInterceptor.deferTransaction(advice)));
    advised.replaceAdvisor(advisor, new DefaultPointcutAdvisor(otherMethods, advice));
  }
}
