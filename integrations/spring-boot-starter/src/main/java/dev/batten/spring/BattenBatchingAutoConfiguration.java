package dev.batten.spring;

import dev.batten.spring.internal.aop.BatchedMethodPostProcessor;
import dev.batten.spring.internal.aop.RepositoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.repository.CrudRepository;

/** Batches the beans that ask for it: {@link Batched} methods and, if enabled, repositories. */
@AutoConfiguration
@ConditionalOnBooleanProperty(name = "batten.enabled", matchIfMissing = true)
public final class BattenBatchingAutoConfiguration {

  BattenBatchingAutoConfiguration() {}

  @Bean
  static BatchedMethodPostProcessor battenBatchedMethodPostProcessor(
      ConfigurableListableBeanFactory beanFactory) {
    return new BatchedMethodPostProcessor(beanFactory.getBeanClassLoader());
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(CrudRepository.class)
  @ConditionalOnBooleanProperty("batten.repositories.enabled")
  static class RepositoryConfiguration {

    @Bean
    static RepositoryPostProcessor battenRepositoryPostProcessor(
        ConfigurableListableBeanFactory beanFactory) {
      return new RepositoryPostProcessor(beanFactory);
    }
  }
}
