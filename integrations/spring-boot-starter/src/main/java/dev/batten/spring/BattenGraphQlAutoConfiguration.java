package dev.batten.spring;

import com.netflix.graphql.dgs.internal.DgsSchemaProvider;
import dev.batten.spring.internal.graphql.ControllerExecutor;
import dev.batten.spring.internal.graphql.DgsSupport;
import dev.batten.spring.internal.graphql.FieldCatalog;
import dev.batten.spring.internal.graphql.InstrumentationInstaller;
import dev.batten.spring.internal.graphql.UnbatchedLoadListener;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.graphql.autoconfigure.GraphQlSourceBuilderCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.graphql.data.method.annotation.support.AnnotatedControllerConfigurer;

/**
 * Runs blocking GraphQL controller methods as tasks of one scope per operation: those annotated
 * {@link BatchScoped}, those that Spring already runs on a thread of their own, or all of them with
 * {@code batten.graphql.enabled=true}.
 */
@AutoConfiguration
@ConditionalOnClass({AnnotatedControllerConfigurer.class, GraphQlSourceBuilderCustomizer.class})
@ConditionalOnBooleanProperty(name = "batten.enabled", matchIfMissing = true)
@ConditionalOnBooleanProperty(name = "batten.graphql.enabled", matchIfMissing = true)
public final class BattenGraphQlAutoConfiguration {

  BattenGraphQlAutoConfiguration() {}

  @Bean
  FieldCatalog battenFieldCatalog(ListableBeanFactory beanFactory, Environment environment) {
    return new FieldCatalog(
        beanFactory, environment.getProperty("batten.graphql.enabled", Boolean.class, false));
  }

  @Bean
  GraphQlSourceBuilderCustomizer battenGraphQlSourceCustomizer(FieldCatalog catalog) {
    return source -> source.configureGraphQl(new InstrumentationInstaller(catalog));
  }

  @Bean
  static BeanPostProcessor battenControllerExecutor() {
    return ControllerExecutor.newPostProcessor();
  }

  @Bean
  UnbatchedLoadListener battenUnbatchedLoadListener() {
    return new UnbatchedLoadListener();
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(DgsSchemaProvider.class)
  static class DgsConfiguration {

    @Bean
    static DgsSupport battenDgsSupport(ListableBeanFactory beanFactory) {
      return new DgsSupport(beanFactory);
    }
  }
}
