package dev.batten.jdbc.internal;

import static java.util.Objects.requireNonNullElse;

import dev.batten.BatchScope;
import dev.batten.StatementEvent;
import dev.batten.spi.StatementTracer;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A driver's statement that is not merged. It adds its executions to the current traces. */
final class DirectStatement<T extends Statement> extends JdbcProxy<T> {
  private final T statement;
  private final Connection connection;

  /** Null for a plain statement, which gets its SQL at each execution. */
  private final @Nullable String sql;

  DirectStatement(Class<T> type, T statement, Connection connection, @Nullable String sql) {
    super(type);
    this.statement = statement;
    this.connection = connection;
    this.sql = sql;
  }

  @Override
  @Nullable Object handle(Method method, @Nullable Object[] arguments) throws SQLException {
    if (method.getName().equals("getConnection")) {
      return connection;
    }
    return invokeTraced(
        statement, method, arguments, sql, "it is not a prepared, forward-only query");
  }

  /**
   * Calls the method and, if it executes the statement, records that.
   *
   * @param reason why the statement was not merged; null outside a scope
   */
  static @Nullable Object invokeTraced(
      Statement statement,
      Method method,
      @Nullable Object[] arguments,
      @Nullable String preparedSql,
      @Nullable String reason)
      throws SQLException {
    if (!method.getName().startsWith("execute") || !StatementTracer.isRecording()) {
      return delegate(statement, method, arguments);
    }
    String sql =
        arguments.length > 0 && arguments[0] instanceof String text
            ? text
            : requireNonNullElse(preparedSql, "(a batch of statements)");
    long startNanos = System.nanoTime();
    SQLException failure = null;
    Object result = null;
    try {
      result = delegate(statement, method, arguments);
      return result;
    } catch (SQLException e) {
      failure = e;
      throw e;
    } finally {
      int executionCount =
          switch (result) {
            case int[] counts -> counts.length;
            case long[] counts -> counts.length;
            case null, default -> 1;
          };
      StatementTracer.record(
          new StatementEvent(
              sql,
              executionCount,
              startNanos,
              Duration.ofNanos(System.nanoTime() - startNanos),
              failure,
              StatementTracer.findCallSite(),
              reason == null || !BatchScope.isActive()
                  ? null
                  : "It was not merged, because " + reason + "."));
    }
  }
}
