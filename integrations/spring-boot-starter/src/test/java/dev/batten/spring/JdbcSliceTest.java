package dev.batten.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchScope;
import dev.batten.Trace;
import dev.batten.spring.tenancy.Tenants;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.jdbc.test.autoconfigure.JdbcTest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

@JdbcTest(
    properties = {
      "batten.window=1h",
      "batten.grace=1h",
      "batten.jdbc.enabled=true",
      "spring.flyway.locations=classpath:migrations",
      "spring.main.banner-mode=off"
    })
@DirtiesContext
class JdbcSliceTest {

  @Configuration(proxyBeanMethods = false)
  static class TenantConfiguration {
    @Bean
    BatchOptionsCustomizer propagateTenant() {
      return options -> options.propagate(Tenants.TENANT);
    }
  }

  @Autowired private JdbcClient jdbc;

  private String findCity(int id) {
    return jdbc.sql("select name from city where id = ?").param(id).query(String.class).single();
  }

  @Test
  void map_testTransaction_appliesCustomizerAndSeesUncommittedRows() throws Exception {
    jdbc.sql("insert into city values (4, 'Kobe')").update();

    assertThat(
            Tenants.callAs(
                "north",
                () -> BatchScope.map(List.of(1, 4), id -> Tenants.TENANT.get() + findCity(id))))
        .containsExactly("northOslo", "northKobe");
  }

  @Test
  @Transactional(propagation = Propagation.NOT_SUPPORTED)
  void map_embeddedDatabase_mergesStatements() {
    Trace trace =
        Trace.record(() ->
            assertThat(BatchScope.map(List.of(1, 2, 3), this::findCity))
                .containsExactly("Oslo", "Lima", "Pune"));
    assertThat(trace.statements()).hasSize(1);
  }
}
