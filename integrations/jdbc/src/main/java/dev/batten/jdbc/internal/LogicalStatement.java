package dev.batten.jdbc.internal;

import static java.util.Objects.requireNonNull;

import dev.batten.BatchScope;
import dev.batten.BatchTimeoutException;
import dev.batten.spi.ScopeHandle;
import java.lang.reflect.Method;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A prepared statement that records its parameters, so that its execution can be merged with
 * others. Any use that rules this out prepares it on the connection's own physical one, for good.
 * Like a driver's statement it is used by one thread at a time, except for {@code cancel} and
 * {@code close}.
 */
final class LogicalStatement extends JdbcProxy<PreparedStatement> {
  /** They concern the last execution, even if the driver's statement was prepared after it. */
  private static final Set<String> RESULT_METHODS =
      Set.of("getResultSet", "getMoreResults", "getUpdateCount", "getLargeUpdateCount");

  private final LogicalConnection connection;
  private final Query query;
  private final @Nullable Binding[] bindings;

  private volatile @Nullable PreparedStatement physical;
  private volatile @Nullable Execution runningExecution;
  private volatile @Nullable ResultView result;
  private volatile boolean closed;

  /** Whether {@code getMoreResults} has moved past {@link #result}. */
  private boolean pastResult;

  /** Why {@link #physical} was prepared. */
  private @Nullable String directReason;

  LogicalStatement(LogicalConnection connection, Query query) {
    super(PreparedStatement.class);
    this.connection = connection;
    this.query = query;
    this.bindings = new Binding[query.getParameterCount()];
  }

  /** Prepares the driver's statement, unless that was done before, and binds what was recorded. */
  PreparedStatement prepareDirectly(String reason) throws SQLException {
    PreparedStatement statement = physical;
    if (statement == null) {
      directReason = reason;
      statement = connection.attach().prepareStatement(query.getSql());
      physical = statement;
      for (int i = 0; i < bindings.length; i++) {
        Binding binding = bindings[i];
        if (binding != null) {
          binding.apply(statement, i + 1);
        }
      }
    }
    return statement;
  }

  void close() throws SQLException {
    closed = true;
    connection.onStatementClosed(this);
    try (var _ = physical) {
      closeResult();
    }
  }

  private void closeResult() {
    ResultView view = result;
    result = null;
    if (view != null) {
      view.close();
    }
  }

  @Override
  @Nullable Object handle(Method method, @Nullable Object[] arguments) throws SQLException {
    String name = method.getName();
    if (name.equals("close")) {
      close();
      return null;
    }
    if (name.equals("getConnection")) {
      return connection.getProxy();
    }
    if (physical != null && (result == null || !RESULT_METHODS.contains(name))) {
      return invokeDirectly(method, arguments, "");
    }
    if (name.equals("isClosed")) {
      return closed;
    }
    if (closed) {
      throw new SQLException("The statement is closed", "55000");
    }
    if (method.getDeclaringClass() == PreparedStatement.class && name.startsWith("set")) {
      return bind(method, arguments);
    }
    return handleUnprepared(method, arguments);
  }

  private @Nullable Object handleUnprepared(Method method, @Nullable Object[] arguments)
      throws SQLException {
    String name = method.getName();
    ResultView view = result;
    switch (name) {
      case "executeQuery", "execute" -> {
        if (arguments.length == 0) {
          return execute(method, arguments);
        }
      }
      case "getResultSet" -> {
        return view == null || pastResult ? null : view.getProxy();
      }
      case "getMoreResults" -> {
        pastResult = true;
        if (view != null && !Arrays.asList(arguments).contains(Statement.KEEP_CURRENT_RESULT)) {
          view.close();
        }
        return false;
      }
      case "getUpdateCount" -> {
        return -1;
      }
      case "getLargeUpdateCount" -> {
        return -1L;
      }
      case "getMaxRows", "getQueryTimeout", "getFetchSize" -> {
        return 0;
      }
      case "setMaxRows", "setQueryTimeout", "setFetchSize" -> {
        if (Objects.equals(arguments[0], 0)) {
          return null;
        }
      }
      case "getResultSetType" -> {
        return ResultSet.TYPE_FORWARD_ONLY;
      }
      case "getWarnings", "clearWarnings" -> {
        return null;
      }
      case "clearParameters" -> {
        Arrays.fill(bindings, null);
        return null;
      }
      case "cancel" -> {
        Execution execution = runningExecution;
        if (execution != null) {
          execution.cancel();
        }
        return null;
      }
      case "getParameterMetaData" -> {
        return new CachedMetaData<>(
                ParameterMetaData.class,
                query.getParameterMetaDataAnswers(),
                this::describeParameter)
            .getProxy();
      }
      default -> {}
    }
    return invokeDirectly(method, arguments, "its statement's " + name + " was called");
  }

  private @Nullable Object describeParameter(
      Method method, @Nullable Object[] arguments, boolean constant) throws SQLException {
    if (!constant) {
      return delegate(
          prepareDirectly("its metadata was unwrapped").getParameterMetaData(), method, arguments);
    }
    return connection.callWithAnyConnection(borrowed -> {
      try (PreparedStatement statement = borrowed.prepareStatement(query.getSql())) {
        return delegate(statement.getParameterMetaData(), method, arguments);
      }
    });
  }

  private @Nullable Object describeColumn(
      List<Binding> values, Method method, @Nullable Object[] arguments) throws SQLException {
    return connection.callWithAnyConnection(borrowed -> {
      try (PreparedStatement statement = borrowed.prepareStatement(query.getSql())) {
        Binding.applyAll(values, statement, 1);
        return delegate(statement.getMetaData(), method, arguments);
      }
    });
  }

  private @Nullable Object bind(Method setter, @Nullable Object[] arguments) throws SQLException {
    int index = (int) requireNonNull(arguments[0]) - 1;
    Binding binding =
        index >= 0 && index < bindings.length ? Binding.record(setter, arguments) : null;
    if (binding == null) {
      return invokeDirectly(setter, arguments, "a parameter has an unsupported type");
    }
    bindings[index] = binding;
    return null;
  }

  private @Nullable Object execute(Method method, @Nullable Object[] arguments)
      throws SQLException {
    closeResult();
    String reason = query.getDirectReason();
    reason = reason != null ? reason : connection.findReasonNotToMerge();
    if (reason == null && Arrays.asList(bindings).contains(null)) {
      reason = "a parameter is not set";
    }
    if (reason != null) {
      return invokeDirectly(method, arguments, reason);
    }
    @SuppressWarnings("NullAway") // Each is set.
    List<Binding> values = List.of(bindings);
    Execution execution = query.newExecution(values, connection.getOwnLease());
    runningExecution = execution;
    Execution.Outcome outcome;
    try {
      outcome = query.execute(execution);
    } catch (BatchTimeoutException | IllegalStateException e) {
      execution.abandon();
      if (!ScopeHandle.isInBatchFunction() || Thread.currentThread().isInterrupted()) {
        throw e;
      }
      // The function may have written already, and a started call runs to its end.
      return invokeDirectly(method, arguments, "its scope had been cancelled");
    } finally {
      runningExecution = null;
    }
    return switch (outcome) {
      case Execution.Rows rows -> {
        var view =
            new ResultView(
                rows,
                getProxy(),
                (getter, getterArguments, _) -> describeColumn(values, getter, getterArguments));
        result = view;
        pastResult = false;
        yield method.getName().equals("execute") ? true : view.getProxy();
      }
      case Execution.Failed(SQLException exception) -> throw exception;
      case Execution.NotMergeable _ ->
          invokeDirectly(method, arguments, requireNonNull(query.getDirectReason()));
    };
  }

  private @Nullable Object invokeDirectly(
      Method method, @Nullable Object[] arguments, String reason) throws SQLException {
    PreparedStatement statement = prepareDirectly(reason);
    if (method.getName().startsWith("execute")) {
      closeResult();
      if (BatchScope.isActive()) {
        query.logDirectExecution(requireNonNull(directReason));
      }
    }
    return DirectStatement.invokeTraced(statement, method, arguments, query.getSql(), directReason);
  }
}
