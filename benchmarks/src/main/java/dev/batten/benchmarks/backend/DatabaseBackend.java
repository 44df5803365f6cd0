package dev.batten.benchmarks.backend;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A database's connection pool and its hand-written bulk query. Counts every statement that is
 * prepared on the pool, whichever library prepares it.
 */
public final class DatabaseBackend implements Backend<Long> {
  private static final Map<Database, DatabaseBackend> INSTANCES = new ConcurrentHashMap<>();

  private final LongAdder statementCount = new LongAdder();
  private final DataSource dataSource;

  private DatabaseBackend(Database database) {
    try {
      dataSource = countStatements(DataSource.class, database.openPool());
    } catch (SQLException | IOException e) {
      throw new IllegalStateException("Cannot open " + database + ": " + e.getMessage(), e);
    }
  }

  /** Returns this JVM's backend for {@code database}. Its pool stays open until the JVM exits. */
  public static DatabaseBackend getInstance(Database database) {
    return INSTANCES.computeIfAbsent(database, DatabaseBackend::new);
  }

  public DataSource getDataSource() {
    return dataSource;
  }

  @Override
  public Map<Long, Long> fetch(List<Long> ids) {
    try (var connection = dataSource.getConnection();
        var query =
            connection.prepareStatement("select id, next_id from bench_node where id = any(?)")) {
      query.setObject(1, ids.stream().mapToLong(id -> id).toArray());
      try (var resultSet = query.executeQuery()) {
        Map<Long, Long> rows = HashMap.newHashMap(ids.size());
        while (resultSet.next()) {
          rows.put(resultSet.getLong(1), resultSet.getLong(2));
        }
        return rows;
      }
    } catch (SQLException e) {
      throw new IllegalStateException("The bulk query failed for " + ids.size() + " ids", e);
    }
  }

  @Override
  public long getCallCount() {
    return statementCount.sum();
  }

  /** Proxies a data source or a connection. Statements and result sets remain the pool's own. */
  @SuppressWarnings("ReferenceEquality") // The delegate's equals would not recognize the proxy.
  private <T> T countStatements(Class<T> type, T delegate) {
    return type.cast(
        Proxy.newProxyInstance(
            DatabaseBackend.class.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) ->
                method.getName().equals("equals")
                    ? proxy == arguments[0]
                    : invoke(delegate, method, arguments)));
  }

  private @Nullable Object invoke(Object delegate, Method method, Object @Nullable [] arguments)
      throws Throwable {
    if (method.getName().equals("prepareStatement")) {
      statementCount.increment();
    }
    try {
      Object result = method.invoke(delegate, arguments);
      return method.getName().equals("getConnection")
          ? countStatements(Connection.class, (Connection) result)
          : result;
    } catch (InvocationTargetException e) {
      throw requireNonNull(e.getCause());
    }
  }
}
