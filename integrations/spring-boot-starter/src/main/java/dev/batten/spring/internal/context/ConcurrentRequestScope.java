package dev.batten.spring.internal.context;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.beans.factory.ObjectFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.Scope;
import org.springframework.web.context.WebApplicationContext;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.RequestScope;

/**
 * A request scope that creates each bean once per request even if parallel tasks ask for it
 * concurrently. Spring's assumes one thread per request, and would create several instances.
 */
public final class ConcurrentRequestScope extends RequestScope {

  private record BeanKey(Object request, String beanName) {}

  /** One lock per bean being created, so that creating one bean never blocks another. */
  private final Map<BeanKey, Object> creationLocks = new ConcurrentHashMap<>();

  private ConcurrentRequestScope() {}

  /** Replaces Spring's request scope, unless the application has registered its own. */
  public static void replaceDefaultScope(ConfigurableListableBeanFactory beanFactory) {
    Scope scope = beanFactory.getRegisteredScope(WebApplicationContext.SCOPE_REQUEST);
    if (scope != null && scope.getClass() == RequestScope.class) {
      beanFactory.registerScope(WebApplicationContext.SCOPE_REQUEST, new ConcurrentRequestScope());
    }
  }

  @Override
  public Object get(String name, ObjectFactory<?> objectFactory) {
    RequestAttributes attributes = RequestContextHolder.currentRequestAttributes();
    Object existing = attributes.getAttribute(name, getScope());
    if (existing != null) {
      return existing;
    }
    Object request = attributes.resolveReference(RequestAttributes.REFERENCE_REQUEST);
    var key = new BeanKey(Objects.requireNonNullElse(request, attributes), name);
    Object lock = creationLocks.computeIfAbsent(key, _ -> new Object());
    try {
      synchronized (lock) {
        return super.get(name, objectFactory);
      }
    } finally {
      creationLocks.remove(key, lock);
    }
  }
}
