package dev.batten.jdbc.internal;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What every connection of a pool has in common, read once from the first.
 *
 * @param dialect null if the database's statements are not merged
 */
record PoolProfile(
    String productName,
    @Nullable Dialect dialect,
    boolean autoCommit,
    boolean readOnly,
    int isolation) {

  static PoolProfile read(Connection connection) throws SQLException {
    String productName = connection.getMetaData().getDatabaseProductName();
    boolean autoCommit = connection.getAutoCommit();
    if (!Set.of("PostgreSQL", "H2", "MariaDB").contains(productName)) {
      return new PoolProfile(productName, null, autoCommit, false, Connection.TRANSACTION_NONE);
    }
    connection.setAutoCommit(true); // So that the queries below leave no transaction open.
    try {
      Dialect dialect =
          switch (productName) {
            case "PostgreSQL" -> PostgresDialect.detect(connection);
            case "H2" -> new H2Dialect();
            default -> new MariaDbDialect();
          };
      return new PoolProfile(
          productName,
          dialect,
          autoCommit,
          connection.isReadOnly(),
          connection.getTransactionIsolation());
    } finally {
      connection.setAutoCommit(autoCommit);
    }
  }
}
