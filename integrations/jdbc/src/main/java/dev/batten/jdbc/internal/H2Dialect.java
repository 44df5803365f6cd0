package dev.batten.jdbc.internal;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.List;

/**
 * Repeats the query in a {@code UNION ALL}, with the execution's index added to each select list.
 * H2 evaluates each parenthesised branch by itself, with its own order and limit.
 */
record H2Dialect() implements Dialect {
  /** H2 parses and evaluates a union recursively. */
  private static final int MAX_BRANCH_COUNT = 256;

  @Override
  public void checkSupported(ParsedQuery query) throws ParsedQuery.UnsupportedSqlException {
    if (query.hasWithClause()) {
      throw new ParsedQuery.UnsupportedSqlException("H2 allows no WITH clause inside a union");
    }
  }

  @Override
  public int getMaxExecutionCount(ParsedQuery query) {
    return Dialect.getMaxRepeatCount(query, MAX_BRANCH_COUNT);
  }

  @Override
  public PreparedStatement prepare(
      Connection connection, ParsedQuery query, List<List<Binding>> executions)
      throws SQLException {
    var sql = new StringBuilder();
    appendUnion(sql, query, 0, executions.size());
    return Dialect.prepareRepeated(
        connection, sql.toString(), ResultSet.TYPE_SCROLL_INSENSITIVE, executions);
  }

  /** Builds a balanced tree, since each union copies the rows of both its operands. */
  private static void appendUnion(
      StringBuilder sql, ParsedQuery query, int fromIndex, int toIndex) {
    String text = query.text();
    if (toIndex - fromIndex == 1) {
      sql.append(text, 0, query.fromOffset());
      sql.append(", ").append(fromIndex).append(" as ").append(INDEX_COLUMN).append(' ');
      sql.append(text, query.fromOffset(), text.length());
      return;
    }
    int middle = (fromIndex + toIndex) >>> 1;
    appendUnion(sql.append('('), query, fromIndex, middle);
    appendUnion(sql.append(") union all ("), query, middle, toIndex);
    sql.append(')');
  }

  /** A union drops the padding of a fixed-length string. */
  @Override
  public boolean isUnmergeable(ResultSetMetaData metaData, int column) throws SQLException {
    return Dialect.super.isUnmergeable(metaData, column)
        || metaData.getColumnType(column) == Types.CHAR;
  }

  /** The driver moves backward by rescanning, so interleaved readers take quadratic time. */
  @Override
  public int getMaxRowCount() {
    return 10_000;
  }

  @Override
  public boolean preservesMetaData() {
    return false;
  }
}
