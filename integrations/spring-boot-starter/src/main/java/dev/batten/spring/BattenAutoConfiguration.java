package dev.batten.spring;

import dev.batten.BatchListener;
import dev.batten.BatchScope;
import dev.batten.Batcher;
import dev.batten.Loader;
import dev.batten.micrometer.ContextPropagation;
import dev.batten.micrometer.LoaderMetrics;
import dev.batten.micrometer.ObservationListener;
import dev.batten.spi.ContextBridge;
import dev.batten.spring.internal.context.AuthenticationIdentity;
import dev.batten.spring.internal.context.ConcurrentRequestScope;
import dev.batten.spring.internal.context.JvmRegistration;
import dev.batten.spring.internal.context.RequestAttributesBridge;
import dev.batten.spring.internal.context.TaskDecoratorBridge;
import dev.batten.spring.internal.context.TaskDecorators;
import dev.batten.spring.internal.context.TenantResolvers;
import dev.batten.spring.internal.transaction.TransactionPropagationValidator;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.observation.ObservationRegistry;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.task.TaskDecorator;
import org.springframework.security.core.context.SecurityContextHolderStrategy;
import org.springframework.web.context.request.RequestAttributesThreadLocalAccessor;
import org.springframework.web.context.request.RequestContextHolder;

/**
 * Installs the application's default scope options and context propagation, and meters its loaders.
 * Only the metrics depend on {@code batten.enabled}: an explicit scope must not lose its tenant or
 * transaction because of that property.
 */
@AutoConfiguration(
    afterName =
        "org.springframework.boot.micrometer.observation.autoconfigure.ObservationAutoConfiguration")
@EnableConfigurationProperties(BattenProperties.class)
public final class BattenAutoConfiguration {

  BattenAutoConfiguration() {}

  @Bean
  JvmRegistration battenDefaultOptions(
      BattenProperties properties,
      ObjectProvider<BatchListener> listeners,
      ObjectProvider<ContextBridge> bridges,
      ObjectProvider<BatchOptionsCustomizer> customizers,
      BeanFactory beanFactory) {
    BatchScope.Options options = properties.toOptions();
    for (BatchListener listener : listeners.orderedStream().toList()) {
      options = options.listener(listener);
    }
    for (ContextBridge bridge : bridges.orderedStream().toList()) {
      options = options.propagate(bridge);
    }
    for (BatchOptionsCustomizer customizer : customizers.orderedStream().toList()) {
      options = customizer.customize(options);
    }
    // Declared last, so that the decorator can read all other context on a task's thread.
    TaskDecorator decorator = TaskDecorators.findInApplication(beanFactory);
    if (decorator != null) {
      options = options.propagate(new TaskDecoratorBridge(decorator));
    }
    return JvmRegistration.of(options::installAsDefault);
  }

  @Bean
  static TransactionPropagationValidator battenTransactionPropagationValidator() {
    return new TransactionPropagationValidator();
  }

  @Bean
  @ConditionalOnBooleanProperty(name = "batten.tenant-check.enabled", matchIfMissing = true)
  static TenantResolvers battenTenantResolvers() {
    return new TenantResolvers();
  }

  @Bean
  @ConditionalOnBooleanProperty(name = "batten.enabled", matchIfMissing = true)
  @ConditionalOnBean(ObservationRegistry.class)
  @ConditionalOnMissingBean
  ObservationListener battenObservationListener(ObservationRegistry registry) {
    return new ObservationListener(registry);
  }

  /** Resolves the loaders at binding time, because one may depend on the meter registry. */
  @Bean
  @ConditionalOnBooleanProperty(name = "batten.enabled", matchIfMissing = true)
  MeterBinder battenLoaderMetrics(
      ObjectProvider<Loader<?, ?>> loaders, ObjectProvider<Batcher<?, ?>> batchers) {
    return registry ->
        new LoaderMetrics(loaders.stream().toList(), batchers.stream().toList()).bindTo(registry);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(SecurityContextHolderStrategy.class)
  static class SecurityConfiguration {

    /** Spring Security prefers such a bean to its static holder, so Batten must too. */
    @Bean
    JvmRegistration battenSecurityStrategy(ObjectProvider<SecurityContextHolderStrategy> beans) {
      SecurityContextHolderStrategy strategy = beans.getIfUnique();
      return JvmRegistration.of(
          () -> strategy == null ? () -> {} : AuthenticationIdentity.registerStrategy(strategy));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(RequestContextHolder.class)
  static class WebConfiguration {

    @Bean
    RequestAttributesBridge battenRequestAttributesBridge() {
      // This accessor returns a new wrapper at each read, so as an identity it would split batches.
      ContextPropagation.treatAsAmbient(RequestAttributesThreadLocalAccessor.KEY);
      return new RequestAttributesBridge();
    }

    @Bean
    static BeanFactoryPostProcessor battenRequestScope() {
      return ConcurrentRequestScope::replaceDefaultScope;
    }
  }
}
