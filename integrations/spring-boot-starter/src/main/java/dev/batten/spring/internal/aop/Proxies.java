package dev.batten.spring.internal.aop;

import java.lang.reflect.Method;
import java.util.function.Predicate;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;

/** Operations on Spring AOP proxies. */
final class Proxies {

  private Proxies() {}

  /** Returns the innermost of nested proxies. Advice added to it runs inside all outer advice. */
  static Advised findInnermost(Advised proxy) {
    return AopProxyUtils.getSingletonTarget(proxy) instanceof Advised inner
        ? findInnermost(inner)
        : proxy;
  }

  /** Returns an advisor that applies the interceptor to the methods that match the predicate. */
  static Advisor newAdvisor(Predicate<Method> predicate, MethodInterceptor interceptor) {
    return new DefaultPointcutAdvisor(newPointcut(predicate), interceptor);
  }

  static Pointcut newPointcut(Predicate<Method> predicate) {
    return new StaticMethodMatcherPointcut() {
      @Override
      public boolean matches(Method method, Class<?> targetClass) {
        return predicate.test(method);
      }
    };
  }
}
