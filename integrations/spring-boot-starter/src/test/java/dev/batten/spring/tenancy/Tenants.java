package dev.batten.spring.tenancy;

import java.util.Map;
import java.util.concurrent.Callable;
import javax.sql.DataSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/** Thread-local multi-tenancy, as applications usually write it. */
public final class Tenants {

  public static final ThreadLocal<String> TENANT = new ThreadLocal<>();

  private Tenants() {}

  /** Routes to one in-memory database per tenant, and to "fallback" if there is no tenant. */
  public static class Router extends AbstractRoutingDataSource {
    @SuppressWarnings("this-escape") // Initialization calls nothing that a subclass overrides.
    public Router() {
      super.setTargetDataSources(
          Map.of("north", newDatabase("north"), "south", newDatabase("south")));
      super.setDefaultTargetDataSource(newDatabase("fallback"));
      super.initialize();
    }

    @Override
    protected Object determineCurrentLookupKey() {
      return TENANT.get();
    }
  }

  private static DataSource newDatabase(String name) {
    return new DriverManagerDataSource(
        "jdbc:h2:mem:" + name + ";DB_CLOSE_DELAY=-1;DATABASE_TO_LOWER=TRUE");
  }

  public static String queryDatabaseName(DataSource dataSource) {
    return JdbcClient.create(dataSource).sql("select database()").query(String.class).single();
  }

  /** A task decorator that clears the tenant afterwards, instead of restoring it. */
  public static Runnable decorate(Runnable task) {
    String tenant = TENANT.get();
    return () -> {
      TENANT.set(tenant);
      try {
        task.run();
      } finally {
        TENANT.remove();
      }
    };
  }

  public static <T> T callAs(String tenant, Callable<T> body) throws Exception {
    TENANT.set(tenant);
    try {
      return body.call();
    } finally {
      TENANT.remove();
    }
  }
}
