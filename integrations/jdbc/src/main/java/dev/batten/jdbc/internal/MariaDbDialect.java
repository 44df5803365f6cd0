package dev.batten.jdbc.internal;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.List;

/**
 * Repeats the query in one compound statement, which returns a result set for each repeat. MariaDB
 * has no lateral subqueries, and a union would lose each branch's order and column types.
 */
record MariaDbDialect() implements Dialect {
  @Override
  public int getMaxExecutionCount(ParsedQuery query) {
    return Dialect.getMaxRepeatCount(query, Integer.MAX_VALUE);
  }

  @Override
  public PreparedStatement prepare(
      Connection connection, ParsedQuery query, List<List<Binding>> executions)
      throws SQLException {
    String sql = "begin not atomic\n" + (query.text() + ";\n").repeat(executions.size()) + "end";
    return Dialect.prepareRepeated(connection, sql, ResultSet.TYPE_FORWARD_ONLY, executions);
  }

  @Override
  public boolean hasSeparateResults() {
    return true;
  }

  /** The driver reads every value with its row. */
  @Override
  public boolean isUnmergeable(ResultSetMetaData metaData, int column) {
    return false;
  }
}
