package dev.batten.jdbc.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.BatchScope;
import dev.batten.spi.StatementTracer;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The connection that the application sees. In a scope it borrows a physical one only when a use
 * needs it, and keeps that until it is closed. Outside a scope it borrows one immediately and
 * returns the driver's own statements; it still has to be a wrapper, because a read-only
 * transaction usually begins before the scope whose queries it merges. Thread-safe.
 */
public final class LogicalConnection extends JdbcProxy<Connection> {
  /** Work on a physical connection. */
  interface ConnectionFunction {
    @Nullable Object apply(Connection connection) throws SQLException;
  }

  private final Database database;
  private final Thread opener = Thread.currentThread();

  @GuardedBy("this")
  private final Set<LogicalStatement> openStatements = new HashSet<>(2);

  /** Written under this object's monitor. */
  private volatile @Nullable Connection physical;

  /** Shared by the executions that are merged on {@link #physical}. */
  @GuardedBy("this")
  private @Nullable Lease ownLease;

  // The application's settings; null while one has the pool's default.
  private volatile @Nullable Boolean autoCommit;
  private volatile @Nullable Boolean readOnly;
  private volatile @Nullable Integer isolation;

  private volatile boolean closed;

  private LogicalConnection(Database database) {
    super(Connection.class);
    this.database = database;
  }

  /**
   * Opens a connection.
   *
   * @param database the wrapped pool
   * @return a connection for the application
   * @throws SQLException if a physical connection is needed now, and the pool throws
   */
  public static Connection open(Database database) throws SQLException {
    var connection = new LogicalConnection(database);
    if (!BatchScope.isActive() || database.getProfile().dialect() == null) {
      connection.attach();
    }
    return connection.getProxy();
  }

  /** Returns the physical connection, which is borrowed and configured at the first call. */
  Connection attach() throws SQLException {
    Connection existing = physical;
    return existing != null ? existing : borrow();
  }

  private synchronized Connection borrow() throws SQLException {
    Connection connection = physical;
    if (connection != null) {
      return connection;
    }
    checkOpen();
    connection = database.connect();
    try {
      if (readOnly != null) {
        connection.setReadOnly(readOnly);
      }
      if (isolation != null) {
        connection.setTransactionIsolation(isolation);
      }
      if (autoCommit != null) {
        connection.setAutoCommit(autoCommit);
      }
    } catch (SQLException | RuntimeException e) {
      connection.close();
      throw e;
    }
    physical = connection;
    return connection;
  }

  private void checkOpen() throws SQLException {
    if (closed) {
      throw new SQLException("The connection is closed", "08003");
    }
  }

  /** Runs the function on this connection's physical one if it has one, and else on the scope's. */
  @Nullable Object callWithAnyConnection(ConnectionFunction function) throws SQLException {
    Connection existing = physical;
    if (existing != null) {
      return function.apply(existing);
    }
    Lease lease = database.getScopeConnection().acquire();
    try {
      return lease.use(() -> function.apply(lease.getConnection()));
    } finally {
      lease.endSending();
    }
  }

  private boolean isAutoCommit() throws SQLException {
    return requireNonNullElse(autoCommit, database.getProfile().autoCommit());
  }

  private boolean isReadOnly() throws SQLException {
    return requireNonNullElse(readOnly, database.getProfile().readOnly());
  }

  private int getIsolation() throws SQLException {
    return requireNonNullElse(isolation, database.getProfile().isolation());
  }

  /** Returns whether a query would see on any other connection what it sees on this one. */
  private boolean canUseScopeConnection() throws SQLException {
    int level = getIsolation();
    return physical == null
        && (isAutoCommit()
            ? level == database.getProfile().isolation()
            : level == Connection.TRANSACTION_READ_COMMITTED
                && database.getProfile().isolation() >= Connection.TRANSACTION_READ_COMMITTED);
  }

  /** Returns why the current thread's next query has to run directly, or null if it need not. */
  @SuppressWarnings("ReferenceEquality")
  @Nullable String findReasonNotToMerge() throws SQLException {
    if (!BatchScope.isActive()) {
      return "it ran outside a scope";
    }
    if (!isAutoCommit() && !isReadOnly()) {
      return "it ran in a read-write transaction";
    }
    // A task's connection is shared with its siblings only if another thread opened it.
    if (canUseScopeConnection() || Thread.currentThread() != opener) {
      return null;
    }
    return physical != null
        ? "its connection had been used for something that is not merged"
        : "its own transaction's isolation level is not read committed";
  }

  /** Returns the physical connection on which to merge a query, or null for the scope's. */
  @Nullable Lease getOwnLease() throws SQLException {
    if (canUseScopeConnection()) {
      return null;
    }
    synchronized (this) {
      if (ownLease == null) {
        ownLease = Lease.of(attach());
      }
      return ownLease;
    }
  }

  synchronized void onStatementClosed(LogicalStatement statement) {
    openStatements.remove(statement);
  }

  @Override
  @Nullable Object handle(Method method, @Nullable Object[] arguments) throws SQLException {
    String name = method.getName();
    switch (name) {
      case "close" -> {
        close();
        return null;
      }
      case "prepareStatement", "prepareCall", "createStatement" -> {
        return newStatement(method, arguments);
      }
      default -> {}
    }
    Connection existing = physical;
    Object result =
        existing != null
            ? delegate(existing, method, arguments)
            : handleUnattached(method, arguments);
    switch (name) {
      case "setAutoCommit" -> autoCommit = (Boolean) arguments[0];
      case "setReadOnly" -> readOnly = (Boolean) arguments[0];
      case "setTransactionIsolation" -> isolation = (Integer) arguments[0];
      default -> {}
    }
    return result;
  }

  private @Nullable Object handleUnattached(Method method, @Nullable Object[] arguments)
      throws SQLException {
    String name = method.getName();
    if (name.equals("isClosed")) {
      return closed;
    }
    if (closed && name.equals("isValid")) {
      return false;
    }
    checkOpen();
    return switch (name) {
      case "getAutoCommit" -> isAutoCommit();
      case "isReadOnly" -> isReadOnly();
      case "getTransactionIsolation" -> getIsolation();
      case "setAutoCommit",
          "setReadOnly",
          "setTransactionIsolation",
          "getWarnings",
          "clearWarnings" ->
          null;
      case "getMetaData" ->
          new CachedMetaData<>(
                  DatabaseMetaData.class, database.getMetaDataAnswers(), this::describeDatabase)
              .getProxy();
      case "commit", "rollback" ->
          arguments.length == 0 && !isAutoCommit() ? null : delegate(attach(), method, arguments);
      default -> delegate(attach(), method, arguments);
    };
  }

  private @Nullable Object describeDatabase(
      Method method, @Nullable Object[] arguments, boolean constant) throws SQLException {
    if (method.getName().equals("getConnection")) {
      return getProxy();
    }
    ConnectionFunction describe =
        connection -> delegate(connection.getMetaData(), method, arguments);
    return constant ? callWithAnyConnection(describe) : describe.apply(attach());
  }

  private @Nullable Object newStatement(Method method, @Nullable Object[] arguments)
      throws SQLException {
    boolean inScope = BatchScope.isActive();
    if (inScope
        && isPlainPrepare(method, arguments)
        && arguments[0] instanceof String sql
        && !closed) {
      Query query = database.getQuery(sql);
      var statement = new LogicalStatement(this, query);
      String reason = query.getDirectReason();
      if (reason != null) {
        statement.prepareDirectly(reason);
      }
      synchronized (this) {
        openStatements.add(statement);
      }
      return statement.getProxy();
    }
    Object statement = requireNonNull(delegate(attach(), method, arguments));
    if (!StatementTracer.isRecording()) {
      return statement;
    }
    String sql = arguments.length > 0 && arguments[0] instanceof String text ? text : null;
    return trace(method.getReturnType().asSubclass(Statement.class), statement, sql);
  }

  private <T extends Statement> T trace(Class<T> type, Object statement, @Nullable String sql) {
    return new DirectStatement<>(type, type.cast(statement), getProxy(), sql).getProxy();
  }

  /** Returns whether the call is {@code prepareStatement(sql)}, or equivalent to it. */
  private static boolean isPlainPrepare(Method method, @Nullable Object[] arguments) {
    return method.getName().equals("prepareStatement")
        && switch (arguments.length) {
          case 1 -> true;
          case 2 -> Objects.equals(arguments[1], Statement.NO_GENERATED_KEYS);
          case 3 ->
              Objects.equals(arguments[1], ResultSet.TYPE_FORWARD_ONLY)
                  && Objects.equals(arguments[2], ResultSet.CONCUR_READ_ONLY);
          default -> false;
        };
  }

  private void close() throws SQLException {
    List<LogicalStatement> statements;
    synchronized (this) {
      closed = true;
      statements = openStatements.isEmpty() ? List.of() : List.copyOf(openStatements);
    }
    try (var _ = physical) {
      for (LogicalStatement statement : statements) {
        statement.close();
      }
    }
  }
}
