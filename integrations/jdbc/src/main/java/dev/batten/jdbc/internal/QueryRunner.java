package dev.batten.jdbc.internal;

import dev.batten.StatementEvent;
import dev.batten.spi.StatementTracer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The batch function of one query: it sends a batch's executions, and gives each its outcome. */
final class QueryRunner {

  private static final int VALIDATION_TIMEOUT_SECONDS = 5;

  /**
   * Merged statements that fail in a row, while their executions succeed alone, before giving up.
   */
  private static final int MAX_UNEXPLAINED_FAILURES = 3;

  private final String sql;
  private final ParsedQuery parsed;
  private final Dialect dialect;
  private final Supplier<ScopeConnection> scopeConnection;

  /** Receives the reason why the query must no longer be merged. */
  private final Consumer<String> disabler;

  private final AtomicInteger unexplainedFailureCount = new AtomicInteger();

  /** Whether a result has shown that no column rules out merging. */
  private volatile boolean columnsChecked;

  QueryRunner(
      String sql,
      ParsedQuery parsed,
      Dialect dialect,
      Supplier<ScopeConnection> scopeConnection,
      Consumer<String> disabler) {
    this.sql = sql;
    this.parsed = parsed;
    this.dialect = dialect;
    this.scopeConnection = scopeConnection;
    this.disabler = disabler;
  }

  /** Returns one outcome for each execution. They have equal merge keys. */
  List<Execution.Outcome> run(List<Execution> executions) {
    ScopeConnection scope = scopeConnection.get();
    boolean merges = executions.size() > 1 && executions.stream().noneMatch(Execution::isCancelled);
    SQLException mergedFailure = null;
    List<Execution.Outcome> outcomes = new ArrayList<>(executions.size());
    try {
      if (merges) {
        List<Execution.Outcome> merged = runTogether(scope, executions);
        if (!(merged.getFirst() instanceof Execution.Failed failed)) {
          unexplainedFailureCount.set(0);
          return merged;
        }
        mergedFailure = failed.exception();
      }
      for (Execution execution : executions) {
        outcomes.add(
            execution.isCancelled()
                ? new Execution.Failed(Execution.newCancelledException())
                : runTogether(scope, List.of(execution)).getFirst());
      }
    } catch (SQLException e) { // There is no connection for the rest.
      outcomes.addAll(
          Collections.nCopies(executions.size() - outcomes.size(), new Execution.Failed(e)));
    }
    if (mergedFailure != null
        && outcomes.stream().noneMatch(Execution.Failed.class::isInstance)
        && unexplainedFailureCount.incrementAndGet() >= MAX_UNEXPLAINED_FAILURES) {
      disabler.accept("its merged form fails with SQLState " + mergedFailure.getSQLState());
    }
    return outcomes;
  }

  /** Returns the outcomes of one statement, or a single failure. Throws if it has no connection. */
  private List<Execution.Outcome> runTogether(ScopeConnection scope, List<Execution> executions)
      throws SQLException {
    Lease ownLease = executions.getFirst().getLease();
    Lease lease = ownLease != null ? ownLease : scope.acquire();
    try {
      return lease.use(() -> sendWithSavepoint(scope, lease, executions));
    } finally {
      if (ownLease == null) {
        lease.endSending();
      }
    }
  }

  /** A merged statement's failure must not abort a transaction that no single execution would. */
  private List<Execution.Outcome> sendWithSavepoint(
      ScopeConnection scope, Lease lease, List<Execution> executions) throws SQLException {
    Connection connection = lease.getConnection();
    Savepoint savepoint =
        executions.size() > 1 && dialect.abortsTransactionOnFailure() && !connection.getAutoCommit()
            ? connection.setSavepoint()
            : null;
    try {
      List<Execution.Outcome> outcomes = send(scope, lease, executions);
      if (savepoint != null) {
        connection.releaseSavepoint(savepoint);
      }
      return outcomes;
    } catch (SQLException e) {
      if (savepoint != null && !connection.isClosed()) {
        connection.rollback(savepoint);
      }
      // The server may have gone, or the pool may have evicted the connection for this exception.
      if (!connection.isValid(VALIDATION_TIMEOUT_SECONDS)) {
        lease.markBroken();
      }
      return List.of(new Execution.Failed(e));
    }
  }

  /**
   * Bypasses the pool's proxy, which would evict the shared connection for one reader's exception.
   */
  private static ResultSet unwrap(ResultSet resultSet) throws SQLException {
    return resultSet.unwrap(ResultSet.class);
  }

  /** Sends one statement: the query as written for one execution, or else its merged form. */
  private List<Execution.Outcome> send(
      ScopeConnection scope, Lease lease, List<Execution> executions) throws SQLException {
    boolean merged = executions.size() > 1;
    long startNanos = System.nanoTime();
    SQLException failure = null;
    List<List<Binding>> bindings = executions.stream().map(Execution::getBindings).toList();
    PreparedStatement statement =
        merged
            ? dialect.prepare(lease.getConnection(), parsed, bindings)
            : prepareAsWritten(lease, bindings.getFirst());
    var open =
        new OpenStatement(
            statement,
            lease,
            executions.size(),
            merged && !dialect.preservesMetaData()
                ? () -> prepareAsWritten(lease, bindings.getFirst())
                : null);
    boolean delivered = false;
    try {
      executions.forEach(execution -> execution.setRunningStatement(statement));
      if (executions.stream().anyMatch(Execution::isCancelled)) {
        throw Execution.newCancelledException(); // It came during the wait for the connection.
      }
      List<Execution.Rows> rows = execute(statement, open, executions.size());
      if (rows.stream()
              .mapToInt(each -> each.rowNumbers() == null ? 0 : each.rowNumbers().length)
              .sum()
          > dialect.getMaxRowCount()) {
        disabler.accept("its merged result had over " + dialect.getMaxRowCount() + " rows");
        return Collections.nCopies(executions.size(), new Execution.NotMergeable());
      }
      if (hasUnmergeableColumn(rows.getFirst().resultSet())) {
        disabler.accept("it returns a large object, a cursor or, on H2, a CHAR column");
        return Collections.nCopies(executions.size(), new Execution.NotMergeable());
      }
      if (executions.getFirst().getLease() == null) {
        scope.track(open);
      }
      delivered = true;
      executions.forEach(execution -> execution.onRowsFetched(open));
      return List.copyOf(rows);
    } catch (SQLException e) {
      failure = e;
      throw e;
    } finally {
      executions.forEach(execution -> execution.setRunningStatement(null));
      if (StatementTracer.isRecording()) {
        Duration running = Duration.ofNanos(System.nanoTime() - startNanos);
        StatementTracer.record(
            new StatementEvent(
                sql,
                executions.size(),
                startNanos,
                running,
                failure,
                executions.getFirst().getCallSite(),
                null));
      }
      if (!delivered) {
        open.close();
      }
    }
  }

  private PreparedStatement prepareAsWritten(Lease lease, List<Binding> bindings)
      throws SQLException {
    return Dialect.prepareRepeated(
        lease.getConnection(), sql, ResultSet.TYPE_FORWARD_ONLY, List.of(bindings));
  }

  private List<Execution.Rows> execute(
      PreparedStatement statement, OpenStatement open, int executionCount) throws SQLException {
    if (executionCount == 1) {
      return List.of(new Execution.Rows(open, unwrap(statement.executeQuery()), null));
    }
    if (!dialect.hasSeparateResults()) {
      return splitRows(unwrap(statement.executeQuery()), open, executionCount);
    }
    List<Execution.Rows> rows = new ArrayList<>(executionCount);
    for (boolean hasResult = statement.execute();
        hasResult;
        hasResult = statement.getMoreResults(Statement.KEEP_CURRENT_RESULT)) {
      rows.add(new Execution.Rows(open, unwrap(statement.getResultSet()), null));
    }
    if (rows.size() != executionCount) {
      throw new SQLException("Expected " + executionCount + " result sets, but got " + rows.size());
    }
    return List.copyOf(rows);
  }

  /** Assigns each row to the execution that its last column names, keeping their order. */
  private static List<Execution.Rows> splitRows(
      ResultSet resultSet, OpenStatement open, int executionCount) throws SQLException {
    int indexColumn = resultSet.getMetaData().getColumnCount();
    var counts = new int[executionCount];
    var owners = IntStream.builder();
    while (resultSet.next()) {
      int owner = resultSet.getInt(indexColumn);
      counts[owner]++;
      owners.add(owner);
    }
    var rowNumbers = new int[executionCount][];
    Arrays.setAll(rowNumbers, index -> new int[counts[index]]);
    int[] ownerByRow = owners.build().toArray();
    for (int row = ownerByRow.length - 1; row >= 0; row--) {
      rowNumbers[ownerByRow[row]][--counts[ownerByRow[row]]] = row + 1;
    }
    return Stream.of(rowNumbers)
        .map(numbers -> new Execution.Rows(open, resultSet, numbers))
        .toList();
  }

  private boolean hasUnmergeableColumn(ResultSet resultSet) throws SQLException {
    if (!columnsChecked) {
      ResultSetMetaData metaData = resultSet.getMetaData();
      for (int column = 1; column <= metaData.getColumnCount(); column++) {
        if (dialect.isUnmergeable(metaData, column)) {
          return true;
        }
      }
      columnsChecked = true;
    }
    return false;
  }
}
