package dev.batten.jdbc;

import static java.util.Objects.requireNonNull;

import dev.batten.BatchScope;
import dev.batten.jdbc.internal.Database;
import dev.batten.jdbc.internal.LogicalConnection;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Merges the queries that the tasks of a {@link BatchScope} execute.
 *
 * {@snippet :
 * DataSource dataSource = BatchingDataSource.wrap(pool);
 * List<Row> rows = BatchScope.map(orders, order -> new Row(order, customerDao.findById(order.customerId())));
 * }
 *
 * <p>In a scope, executing a prepared {@code SELECT} parks. At the checkpoint the executions of the
 * same SQL are sent as one statement, and each task reads its own rows, as the driver would have
 * returned them. Nothing is cached. PostgreSQL, H2 and MariaDB are supported. Any other statement,
 * and any statement on another database or outside a scope, runs as it would on the pool.
 */
public final class BatchingDataSource implements DataSource, AutoCloseable {
  private final DataSource pool;
  private final Database database;

  private BatchingDataSource(DataSource pool) {
    this.pool = pool;
    this.database = new Database(pool);
  }

  /**
   * Wraps a connection pool. Every connection of the pool must reach the same data with the same
   * privileges, so wrap the pools beneath a routing data source, and not that data source itself.
   *
   * @param pool the application's pool
   * @return a data source to use in its place; {@code pool} itself if that is already one
   */
  public static BatchingDataSource wrap(DataSource pool) {
    return pool instanceof BatchingDataSource wrapped
        ? wrapped
        : new BatchingDataSource(requireNonNull(pool, "pool must not be null"));
  }

  @Override
  public Connection getConnection() throws SQLException {
    return LogicalConnection.open(database);
  }

  /** Returns the pool's own connection: statements under other credentials are never merged. */
  @Override
  public Connection getConnection(String username, String password) throws SQLException {
    return pool.getConnection(username, password);
  }

  @Override
  public @Nullable PrintWriter getLogWriter() throws SQLException {
    return pool.getLogWriter();
  }

  @Override
  public void setLogWriter(@Nullable PrintWriter out) throws SQLException {
    pool.setLogWriter(out);
  }

  @Override
  public int getLoginTimeout() throws SQLException {
    return pool.getLoginTimeout();
  }

  @Override
  public void setLoginTimeout(int seconds) throws SQLException {
    pool.setLoginTimeout(seconds);
  }

  @Override
  public java.util.logging.Logger getParentLogger() throws SQLFeatureNotSupportedException {
    return pool.getParentLogger();
  }

  @Override
  public <T> T unwrap(Class<T> type) throws SQLException {
    if (type.isInstance(this)) {
      return type.cast(this);
    }
    return type.isInstance(pool) ? type.cast(pool) : pool.unwrap(type);
  }

  @Override
  public boolean isWrapperFor(Class<?> type) throws SQLException {
    return type.isInstance(this) || type.isInstance(pool) || pool.isWrapperFor(type);
  }

  /**
   * Closes the pool, if it is {@link AutoCloseable}.
   *
   * @throws SQLException if the pool fails to close
   */
  @Override
  public void close() throws SQLException {
    if (pool instanceof AutoCloseable closeable) {
      try {
        closeable.close();
      } catch (SQLException | RuntimeException e) {
        throw e;
      } catch (Exception e) {
        throw new SQLException("The pool failed to close", e);
      }
    }
  }

  @Override
  public String toString() {
    return "BatchingDataSource[" + pool + "]";
  }
}
