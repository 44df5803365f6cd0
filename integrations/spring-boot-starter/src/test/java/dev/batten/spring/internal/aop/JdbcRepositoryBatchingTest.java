package dev.batten.spring.internal.aop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchScope;
import dev.batten.Trace;
import dev.batten.spring.BattenAutoConfiguration;
import dev.batten.spring.BattenBatchingAutoConfiguration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.FilterType;
import org.springframework.data.annotation.Id;
import org.springframework.data.jdbc.repository.config.AbstractJdbcConfiguration;
import org.springframework.data.jdbc.repository.config.EnableJdbcRepositories;
import org.springframework.data.relational.core.mapping.Table;
import org.springframework.data.repository.CrudRepository;
import org.springframework.jdbc.core.JdbcTemplate;

/** Tests {@code batten.repositories.enabled} on Spring Data JDBC. */
@Tag("extended")
class JdbcRepositoryBatchingTest {

  @Table
  record Country(@Id String code, String name) {}

  interface CountryRepository extends CrudRepository<Country, String> {}

  @Configuration(proxyBeanMethods = false)
  @EnableJdbcRepositories(
      considerNestedRepositories = true,
      includeFilters =
          @ComponentScan.Filter(
              type = FilterType.ASSIGNABLE_TYPE,
              classes = CountryRepository.class))
  static class RepositoryConfiguration extends AbstractJdbcConfiguration {}

  @ParameterizedTest(name = "enabled: {0}")
  @ValueSource(booleans = {false, true})
  void findById_caseInsensitiveIds_returnsSameEntitiesAsWithoutBatching(boolean enabled) {
    new ApplicationContextRunner()
        .withConfiguration(
            AutoConfigurations.of(
                BattenAutoConfiguration.class,
                BattenBatchingAutoConfiguration.class,
                DataSourceAutoConfiguration.class,
                DataSourceTransactionManagerAutoConfiguration.class,
                JdbcTemplateAutoConfiguration.class))
        .withUserConfiguration(RepositoryConfiguration.class)
        .withPropertyValues(
            "batten.window=1h", "batten.grace=1h", "batten.repositories.enabled=" + enabled)
        .run(context -> {
          var jdbc = context.getBean(JdbcTemplate.class);
          jdbc.execute("create table country (code varchar_ignorecase primary key, name varchar)");
          jdbc.execute("insert into country values ('no', 'Norway'), ('pe', 'Peru')");
          var countries = context.getBean(CountryRepository.class);

          Trace trace =
              Trace.record(() ->
                  assertThat(BatchScope.map(List.of("no", "NO", "PE", "xx"), countries::findById))
                      .map(country -> country.map(Country::name).orElse("absent"))
                      .containsExactly("Norway", "Norway", "Peru", "absent"));

          trace.assertCalls(enabled ? 1 : 0);
        });
  }
}
