package dev.batten.spring;

import dev.batten.spring.internal.jdbc.DataSourcePostProcessor;
import dev.batten.spring.internal.jdbc.WrappedPoolMetadataProvider;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * Wraps the application's connection pools with {@code batten.jdbc.enabled=true}. It precedes
 * Boot's data source configuration, because Boot asks metadata providers in order of registration.
 */
@AutoConfiguration(
    beforeName = "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration")
@ConditionalOnBooleanProperty(name = "batten.enabled", matchIfMissing = true)
@ConditionalOnBooleanProperty("batten.jdbc.enabled")
public final class BattenJdbcAutoConfiguration {

  private static final String WRAPPER_CLASS = "dev.batten.jdbc.BatchingDataSource";

  BattenJdbcAutoConfiguration() {}

  @Bean
  @ConditionalOnMissingClass(WRAPPER_CLASS)
  @SuppressWarnings("DoNotCallSuggester") // Spring calls it, and start-up fails.
  static BeanFactoryPostProcessor battenMissingJdbcModule() {
    throw new InvalidConfigurationPropertyValueException(
        "batten.jdbc.enabled", true, "Add the dependency dev.batten:batten-jdbc");
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = {WRAPPER_CLASS, "org.springframework.boot.jdbc.DataSourceUnwrapper"})
  static class WrapperConfiguration {

    @Bean
    static DataSourcePostProcessor battenDataSourcePostProcessor() {
      return new DataSourcePostProcessor();
    }

    @Bean
    DataSourcePoolMetadataProvider battenPoolMetadataProvider(
        ObjectProvider<DataSourcePoolMetadataProvider> providers) {
      return new WrappedPoolMetadataProvider(providers);
    }
  }
}
