package dev.batten.jdbc.internal;

import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A scope's connection, in the exclusive use of one logical connection. Closing it resets what a
 * pool would, and returns it to the scope.
 */
final class ExclusiveConnection extends JdbcProxy<Connection> {
  private final Lease lease;
  private final PoolProfile profile;
  private final Queue<Statement> statements = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean closed = new AtomicBoolean();

  private ExclusiveConnection(Lease lease, PoolProfile profile) {
    super(Connection.class);
    this.lease = lease;
    this.profile = profile;
  }

  /** Wraps a lease after {@link Lease#tryLock}, with the settings of a connection from the pool. */
  static Connection open(Lease lease, PoolProfile profile) throws SQLException {
    Connection connection = new ExclusiveConnection(lease, profile).getProxy();
    try {
      connection.setAutoCommit(profile.autoCommit());
      return connection;
    } catch (SQLException | RuntimeException e) {
      connection.close();
      throw e;
    }
  }

  @Override
  @Nullable Object handle(Method method, @Nullable Object[] arguments) throws SQLException {
    String name = method.getName();
    if (name.equals("close")) {
      close();
      return null;
    }
    if (closed.get()) {
      return switch (name) {
        case "isClosed" -> true;
        case "isValid" -> false;
        default -> throw new SQLException("The connection is closed", "08003");
      };
    }
    switch (name) {
      case "setAutoCommit", "setReadOnly", "setTransactionIsolation", "setSavepoint" -> {}
      default -> {
        if (name.startsWith("set") || name.equals("unwrap") || name.equals("abort")) {
          lease.markBroken(); // Only the pool can reset it.
        }
      }
    }
    Object result = delegate(lease.getConnection(), method, arguments);
    if (result instanceof Statement statement) {
      Statement oldest = statements.peek();
      if (oldest != null && oldest.isClosed()) {
        statements.remove(oldest);
      }
      statements.add(statement);
    }
    return result;
  }

  private void close() throws SQLException {
    if (!closed.compareAndSet(false, true)) {
      return;
    }
    try {
      for (Statement statement : statements) {
        statement.close();
      }
      Connection connection = lease.getConnection();
      if (!connection.getAutoCommit()) {
        connection.rollback();
        connection.setAutoCommit(true);
      }
      connection.setReadOnly(profile.readOnly());
      connection.setTransactionIsolation(profile.isolation());
    } catch (SQLException | RuntimeException e) {
      lease.markBroken();
      throw e;
    } finally {
      lease.unlock();
    }
  }
}
