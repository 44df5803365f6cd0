package dev.batten.jdbc.internal;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One caller's execution of a query. It is a loader's key, and equals no other. */
final class Execution {
  private static final String CANCELLED_STATE = "57014";

  /** What became of an execution. */
  sealed interface Outcome {}

  /**
   * The caller's rows.
   *
   * @param rowNumbers their positions in a result set that several executions share; null if the
   *     result set is this execution's own
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
  record Rows(OpenStatement statement, ResultSet resultSet, int @Nullable [] rowNumbers)
      implements Outcome {}

  /** The driver's exception. */
  record Failed(SQLException exception) implements Outcome {}

  /** The caller has to run the query on a connection of its own. */
  record NotMergeable() implements Outcome {}

  private final List<Binding> bindings;
  private final Object mergeKey;

  /** The caller's own connection; null to use the scope's. */
  private final @Nullable Lease lease;

  private final @Nullable StackTraceElement callSite;

  @GuardedBy("this")
  private @Nullable Statement runningStatement;

  @GuardedBy("this")
  private boolean cancelled;

  /** The statement that has rows for this execution. */
  @GuardedBy("this")
  private @Nullable OpenStatement openStatement;

  @GuardedBy("this")
  private boolean abandoned;

  Execution(
      List<Binding> bindings,
      Object mergeKey,
      @Nullable Lease lease,
      @Nullable StackTraceElement callSite) {
    this.bindings = bindings;
    this.mergeKey = mergeKey;
    this.lease = lease;
    this.callSite = callSite;
  }

  List<Binding> getBindings() {
    return bindings;
  }

  /** Returns a value that is equal for the executions that may share a statement. */
  Object getMergeKey() {
    return mergeKey;
  }

  @Nullable Lease getLease() {
    return lease;
  }

  @Nullable StackTraceElement getCallSite() {
    return callSite;
  }

  synchronized void setRunningStatement(@Nullable Statement statement) {
    runningStatement = statement;
  }

  static SQLException newCancelledException() {
    return new SQLException("The statement was cancelled", CANCELLED_STATE);
  }

  /** Records the execution's rows, or closes them if the caller has stopped waiting. */
  synchronized void onRowsFetched(OpenStatement statement) {
    openStatement = statement;
    if (abandoned) {
      statement.onResultClosed();
    }
  }

  /** Records that the caller has stopped waiting, and closes its rows if there are any. */
  synchronized void abandon() {
    abandoned = true;
    if (openStatement != null) {
      openStatement.onResultClosed();
    }
  }

  synchronized boolean isCancelled() {
    return cancelled;
  }

  /** Cancels the statement that serves this execution. Any others that it serves are run again. */
  synchronized void cancel() throws SQLException {
    cancelled = true;
    if (runningStatement != null) {
      runningStatement.cancel();
    }
  }
}
