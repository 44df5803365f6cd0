package dev.batten.spring.internal.aop;

import dev.batten.spring.Batched;
import java.lang.reflect.Method;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.data.repository.CrudRepository;
import org.springframework.data.repository.core.RepositoryInformation;
import org.springframework.data.repository.core.support.RepositoryFactoryInformation;

/**
 * Adds a {@link FindByIdInterceptor} to each Spring Data {@code CrudRepository} whose {@code
 * findById} and {@code findAllById} are the store's standard implementations.
 */
public final class RepositoryPostProcessor implements BeanPostProcessor {

  private static final Logger LOG = LoggerFactory.getLogger("dev.batten");
  private static final String SPRING_DATA_PACKAGE = "org.springframework.data.";

  private final ConfigurableListableBeanFactory beanFactory;

  /** Creates a post-processor for the repositories of the given bean factory. */
  public RepositoryPostProcessor(ConfigurableListableBeanFactory beanFactory) {
    this.beanFactory = beanFactory;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    String factoryName = BeanFactory.FACTORY_BEAN_PREFIX + beanName;
    if (bean instanceof CrudRepository<?, ?>
        && bean instanceof Advised advised
        && beanFactory.containsBean(factoryName)
        && beanFactory.getBean(factoryName) instanceof RepositoryFactoryInformation<?, ?> factory) {
      addAdvice(Proxies.findInnermost(advised), factory);
    }
    return bean;
  }

  @SuppressWarnings("unchecked") // The repository and its factory have the same type arguments.
  private static void addAdvice(Advised repository, RepositoryFactoryInformation<?, ?> factory) {
    RepositoryInformation information = factory.getRepositoryInformation();
    String name = information.getRepositoryInterface().getSimpleName() + ".findById";
    Optional<Method> customized =
        Stream.of(information.getRepositoryInterface().getMethods())
            .filter(method -> isLookup(method, "findById") || isLookup(method, "findAllById"))
            .filter(method -> isCustomized(method, information))
            .findFirst();
    if (customized.isPresent()) {
      LOG.info(
          "{} is not batched, because {} has its own query, annotations or implementation. Use"
              + " @Batched with an equivalent bulk method.",
          name,
          customized.get().getName());
      return;
    }
    var interceptor =
        new FindByIdInterceptor(
            name,
            (CrudRepository<Object, Object>) repository,
            ((RepositoryFactoryInformation<Object, Object>) factory).getEntityInformation());
    repository.addAdvisor(
        0,
        Proxies.newAdvisor(
            method -> isLookup(method, "findById") && method.getReturnType() == Optional.class,
            interceptor));
  }

  private static boolean isLookup(Method method, String name) {
    return method.getName().equals(name) && method.getParameterCount() == 1 && !method.isBridge();
  }

  /**
   * Returns whether the method may differ from its counterpart in its rows, locks or fetch plan.
   */
  private static boolean isCustomized(Method method, RepositoryInformation information) {
    return method.isDefault()
        || information.isQueryMethod(method)
        || information.isCustomMethod(method)
        || !information
            .getTargetClassMethod(method)
            .getDeclaringClass()
            .getName()
            .startsWith(SPRING_DATA_PACKAGE)
        || MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY).stream()
            .map(annotation -> annotation.getType().getName())
            .anyMatch(type ->
                type.startsWith(SPRING_DATA_PACKAGE)
                    || type.endsWith(".Transactional")
                    || type.equals(Batched.class.getName()));
  }
}
