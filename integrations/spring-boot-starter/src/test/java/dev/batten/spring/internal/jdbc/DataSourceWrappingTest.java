package dev.batten.spring.internal.jdbc;

import static dev.batten.spring.tenancy.Tenants.callAs;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.batten.BatchScope;
import dev.batten.Trace;
import dev.batten.jdbc.BatchingDataSource;
import dev.batten.spring.BattenAutoConfiguration;
import dev.batten.spring.BattenJdbcAutoConfiguration;
import dev.batten.spring.tenancy.Tenants;
import dev.batten.spring.testing.LogCapture;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.flyway.autoconfigure.FlywayAutoConfiguration;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.health.DataSourceHealthContributorAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.metrics.DataSourcePoolMetricsAutoConfiguration;
import org.springframework.boot.micrometer.metrics.autoconfigure.MetricsAutoConfiguration;
import org.springframework.boot.micrometer.metrics.autoconfigure.export.simple.SimpleMetricsExportAutoConfiguration;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.task.TaskDecorator;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;

/** Tests {@code batten.jdbc.enabled}. */
class DataSourceWrappingTest {

  private static final List<Integer> IDS = List.of(1, 2, 3);

  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  BattenAutoConfiguration.class,
                  BattenJdbcAutoConfiguration.class,
                  DataSourceAutoConfiguration.class))
          .withPropertyValues("batten.window=1h", "batten.grace=1h");
  private final ApplicationContextRunner enabledRunner =
      runner.withPropertyValues("batten.jdbc.enabled=true");

  private static String findCity(DataSource dataSource, int id) {
    return JdbcClient.create(dataSource)
        .sql("select name from city where id = ?")
        .param(id)
        .query(String.class)
        .single();
  }

  @ParameterizedTest(name = "connection-fetch: {0}")
  @ValueSource(strings = {"eager", "lazy"})
  @Tag("extended")
  void bootsPool_enabled_mergesAndKeepsMigrationsMetricsAndHealth(String connectionFetch) {
    var pool = new AtomicReference<HikariDataSource>();

    enabledRunner
        .withConfiguration(
            AutoConfigurations.of(
                DataSourceHealthContributorAutoConfiguration.class,
                DataSourcePoolMetricsAutoConfiguration.class,
                FlywayAutoConfiguration.class,
                MetricsAutoConfiguration.class,
                SimpleMetricsExportAutoConfiguration.class))
        .withPropertyValues(
            "spring.datasource.connection-fetch=" + connectionFetch,
            "spring.datasource.hikari.maximum-pool-size=3",
            "spring.flyway.locations=classpath:migrations")
        .run(context -> {
          DataSource dataSource = context.getBean(DataSource.class);
          pool.set(dataSource.unwrap(HikariDataSource.class));

          Trace trace =
              Trace.record(() ->
                  assertThat(BatchScope.map(IDS, id -> findCity(dataSource, id)))
                      .containsExactly("Oslo", "Lima", "Pune"));
          assertThat(trace.statements()).hasSize(1);
          assertThat(context.getBean(HealthIndicator.class).health().getStatus())
              .isEqualTo(Status.UP);
          MeterRegistry meters = context.getBean(MeterRegistry.class);
          try (var _ = pool.get().getConnection()) {
            assertThat(meters.get("jdbc.connections.active").gauge().value()).isEqualTo(1);
          }
          assertThat(meters.get("jdbc.connections.max").gauge().value()).isEqualTo(3);
          assertThat(meters.get("hikaricp.connections.acquire").timer().count()).isPositive();
        });

    assertThat(pool.get().isClosed()).isTrue();
  }

  @Test
  void pool_enabled_remainsInjectableByItsOwnType() {
    enabledRunner.run(context ->
        assertThat(context.getBean(HikariDataSource.class)).isInstanceOf(WrappedPool.class));
  }

  @Test
  void pool_notEnabledOrStarterDisabled_isUnchanged() {
    for (var disabled : List.of(runner, enabledRunner.withPropertyValues("batten.enabled=false"))) {
      disabled.run(context ->
          assertThat(context.getBean(DataSource.class))
              .isExactlyInstanceOf(HikariDataSource.class));
    }
  }

  @Test
  void routerBehindLazyProxy_tasksOfTwoTenants_mergesPerTenant() {
    List<String> tenants = List.of("north", "south", "north", "south");

    enabledRunner
        .withBean(DataSource.class, () -> new LazyConnectionDataSourceProxy(new Tenants.Router()))
        .withBean(TaskDecorator.class, () -> Tenants::decorate)
        .run(context -> {
          DataSource dataSource = context.getBean(DataSource.class);
          for (String tenant : List.of("north", "south")) {
            String sql =
                "create table city (id int, name varchar) as select *, '%s' from system_range(0, 3)"
                    .formatted(tenant);
            callAs(tenant, () -> JdbcClient.create(dataSource).sql(sql).update());
          }

          Trace trace =
              Trace.record(() ->
                  assertThat(
                          BatchScope.map(
                              List.of(0, 1, 2, 3),
                              id -> callAs(tenants.get(id), () -> findCity(dataSource, id))))
                      .isEqualTo(tenants));
          assertThat(trace.statements()).hasSize(2);
        });
  }

  @Test
  void unknownDataSourceType_enabled_isUnchangedAndLogged() {
    var subclass = new HikariDataSource() {};

    try (var log = new LogCapture()) {
      enabledRunner
          .withBean("tenantPool", DataSource.class, () -> subclass)
          .run(context -> assertThat(context.getBean(DataSource.class)).isSameAs(subclass));

      assertThat(log.getMessages()).singleElement().asString().contains("'tenantPool'");
    }
  }

  @Test
  void startup_jdbcModuleMissing_failsAndNamesDependency() {
    enabledRunner
        .withClassLoader(new FilteredClassLoader(BatchingDataSource.class))
        .run(context ->
            assertThat(context)
                .getFailure()
                .rootCause()
                .hasMessageContainingAll("batten.jdbc.enabled", "dev.batten:batten-jdbc"));
  }
}
