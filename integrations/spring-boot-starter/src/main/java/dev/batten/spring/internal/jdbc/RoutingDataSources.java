package dev.batten.spring.internal.jdbc;

import java.util.Map;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/** Operations on {@link AbstractRoutingDataSource}. */
public final class RoutingDataSources {

  private RoutingDataSources() {}

  /** Returns the router's targets by lookup key, or none if it resolves them in its own way. */
  public static Map<Object, DataSource> getRoutes(AbstractRoutingDataSource router) {
    try {
      return router.getResolvedDataSources();
    } catch (IllegalStateException _) {
      return Map.of(); // The router has not been initialized.
    }
  }
}
