package dev.batten.jdbc.internal;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.List;

/** How one kind of database runs several executions of a query as one statement. */
interface Dialect {
  /** The added last column of a merged result: the index of the execution that a row belongs to. */
  String INDEX_COLUMN = ParsedQuery.ALIAS_PREFIX + "index";

  /** Within every supported driver's limit on the parameters of a statement. */
  int MAX_PARAMETER_COUNT = 30_000;

  /**
   * Returns a value that is equal for the bindings of one parameter that may share a statement, if
   * the parameter is not {@linkplain ParsedQuery#isFixed fixed}.
   */
  default Object getMergeClass(Binding binding) {
    return Dialect.class;
  }

  /** Throws if this database cannot merge a query that others can. */
  default void checkSupported(ParsedQuery query) throws ParsedQuery.UnsupportedSqlException {}

  /** Returns the most executions of the query that one statement may serve. */
  int getMaxExecutionCount(ParsedQuery query);

  /** Returns a statement, with its parameters bound, that serves every execution. */
  PreparedStatement prepare(
      Connection connection, ParsedQuery query, List<List<Binding>> executions) throws SQLException;

  /**
   * Returns whether that statement has one result set per execution. Otherwise it has one
   * scrollable result set, with {@link #INDEX_COLUMN}.
   */
  default boolean hasSeparateResults() {
    return false;
  }

  /** Returns the most rows that several callers may read from one result set. */
  default int getMaxRowCount() {
    return Integer.MAX_VALUE;
  }

  /** Returns whether a merged result describes its columns as the query alone would. */
  default boolean preservesMetaData() {
    return true;
  }

  /** Returns whether a failed statement aborts its transaction. */
  default boolean abortsTransactionOnFailure() {
    return false;
  }

  /** Returns whether a column rules out merging, as one does whose values need their connection. */
  default boolean isUnmergeable(ResultSetMetaData metaData, int column) throws SQLException {
    int type = metaData.getColumnType(column);
    return type == Types.BLOB
        || type == Types.CLOB
        || type == Types.NCLOB
        || type == Types.REF_CURSOR;
  }

  /** For a statement that repeats the query's text, returns the most repeats of a bounded size. */
  static int getMaxRepeatCount(ParsedQuery query, int limit) {
    int byLength = 512 * 1024 / query.text().length();
    return Math.clamp(
        Math.min(byLength, MAX_PARAMETER_COUNT / Math.max(1, query.getParameterCount())), 1, limit);
  }

  /** Prepares a statement that repeats the query once per execution, and binds each repeat. */
  static PreparedStatement prepareRepeated(
      Connection connection, String sql, int resultSetType, List<List<Binding>> executions)
      throws SQLException {
    PreparedStatement statement =
        connection.prepareStatement(sql, resultSetType, ResultSet.CONCUR_READ_ONLY);
    try {
      for (int i = 0; i < executions.size(); i++) {
        Binding.applyAll(executions.get(i), statement, 1 + i * executions.get(i).size());
      }
      return statement;
    } catch (SQLException | RuntimeException e) {
      statement.close();
      throw e;
    }
  }
}
