package dev.batten.demo.data;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.UUID;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connection pool, and a schema with a random name that lasts as long as it does. Every statement
 * names its table through {@link #qualifyTable}, so nothing else in the database is modified.
 */
final class Schema implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Schema.class);

  private final String name = "tpch_demo_" + UUID.randomUUID().toString().substring(0, 8);
  private final Thread shutdownHook = new Thread(this::dropAtExit);
  private final HikariDataSource pool;
  private final String productName;

  Schema(String jdbcUrl, String productName) throws SQLException {
    var config = new HikariConfig();
    config.setJdbcUrl(jdbcUrl);
    this.pool = new HikariDataSource(config);
    this.productName = productName;
    try {
      execute("create schema " + name);
    } catch (SQLException e) {
      pool.close();
      throw e;
    }
    Runtime.getRuntime().addShutdownHook(shutdownHook);
  }

  String describe() {
    return "%s (schema %s)".formatted(productName, name);
  }

  String qualifyTable(String table) {
    return name + "." + table;
  }

  DataSource getPool() {
    return pool;
  }

  void execute(String sql) throws SQLException {
    try (Connection connection = pool.getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  static void bindParameters(PreparedStatement statement, List<?> parameters) throws SQLException {
    for (int i = 0; i < parameters.size(); i++) {
      statement.setObject(i + 1, parameters.get(i));
    }
  }

  @Override
  public void close() {
    dropSchema();
    Runtime.getRuntime().removeShutdownHook(shutdownHook);
  }

  private synchronized void dropSchema() {
    if (!pool.isClosed()) {
      try (pool) {
        execute("drop schema %s cascade".formatted(name));
      } catch (SQLException e) {
        LOG.warn("Could not drop the schema {}, so drop it manually: {}", name, e.getMessage());
      }
    }
  }

  /** Cleans up after Ctrl-C. */
  private void dropAtExit() {
    LOG.warn("Stopped early. Dropping the schema {}, which fails any query still running.", name);
    dropSchema();
  }
}
