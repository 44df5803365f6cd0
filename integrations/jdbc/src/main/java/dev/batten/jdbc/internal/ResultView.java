package dev.batten.jdbc.internal;

import java.lang.reflect.Method;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One caller's result set. Where several callers share the driver's, each getter moves that to the
 * caller's row first, so every conversion and exception is the driver's own.
 */
final class ResultView extends JdbcProxy<ResultSet> {
  private static final String INVALID_CURSOR_STATE = "24000";

  private final Statement statement;
  private final OpenStatement open;
  private final CachedMetaData.Source describer;

  /** Guarded by the statement's lease. */
  private final ResultSet source;

  /** Null if no other caller uses {@link #source}. */
  private final int @Nullable [] rowNumbers;

  /** Zero before the first row, and one more than the number of rows after the last. */
  private int position;

  private boolean lastValueWasNull;
  private int visibleColumnCount;
  private @Nullable ResultSetMetaData metaData;
  private final AtomicBoolean closed = new AtomicBoolean();

  /**
   * Creates a view.
   *
   * @param describer answers for the metadata once the connection has gone back to the pool
   */
  ResultView(Execution.Rows rows, Statement statement, CachedMetaData.Source describer) {
    super(ResultSet.class);
    this.describer = describer;
    this.statement = statement;
    this.open = rows.statement();
    this.source = rows.resultSet();
    this.rowNumbers = rows.rowNumbers();
  }

  void close() {
    if (closed.compareAndSet(false, true)) {
      open.onResultClosed();
    }
  }

  @Override
  @Nullable Object handle(Method method, @Nullable Object[] arguments) throws SQLException {
    String name = method.getName();
    if (name.equals("close")) {
      close();
      return null;
    }
    if (name.equals("isClosed")) {
      return closed.get() || open.isClosed();
    }
    if (closed.get() || open.isClosed()) {
      throw new SQLException(
          closed.get()
              ? "The result set is closed"
              : "The result set was closed at the end of its BatchScope. Read it inside the scope.",
          INVALID_CURSOR_STATE);
    }
    if (name.equals("getStatement")) {
      return statement;
    }
    if (rowNumbers != null && name.equals("next")) {
      position = Math.min(position + 1, rowNumbers.length + 1);
      return position <= rowNumbers.length;
    }
    if (name.equals("getMetaData") && metaData != null) {
      return metaData;
    }
    return open.getLease()
        .use(() ->
            name.equals("getMetaData")
                ? getMetaData()
                : rowNumbers == null
                    ? delegate(source, method, arguments)
                    : handleShared(method, arguments, rowNumbers));
  }

  private @Nullable Object handleShared(Method method, @Nullable Object[] arguments, int[] rows)
      throws SQLException {
    String name = method.getName();
    if (arguments.length > 0 && name.startsWith("get")) {
      return getValue(method, arguments, rows);
    }
    return switch (name) {
      case "wasNull" -> lastValueWasNull;
      case "findColumn" -> findColumn((String) arguments[0]);
      case "getRow" -> position <= rows.length ? position : 0;
      case "isBeforeFirst" -> position == 0 && rows.length > 0;
      case "isAfterLast" -> position > rows.length && rows.length > 0;
      case "isFirst" -> position == 1 && rows.length > 0;
      case "isLast" -> position == rows.length && rows.length > 0;
      case "getType" -> ResultSet.TYPE_FORWARD_ONLY;
      case "isWrapperFor" -> false;
      case "setFetchSize", "clearWarnings" -> null;
      case "getConcurrency",
          "getHoldability",
          "getFetchSize",
          "getFetchDirection",
          "getWarnings",
          "rowUpdated",
          "rowInserted",
          "rowDeleted" ->
          delegate(source, method, arguments);
      default ->
          throw new SQLException(
              name
                  + " is not supported by a forward-only, read-only result set of a merged statement."
                  + " To run the statement by itself, ask for a scrollable result set.",
              INVALID_CURSOR_STATE);
    };
  }

  private @Nullable Object getValue(Method getter, @Nullable Object[] arguments, int[] rows)
      throws SQLException {
    if (arguments[0] instanceof Integer column) {
      arguments[0] = hideIndexColumn(column);
    } else if (arguments[0] instanceof String label) {
      int column = findColumnByName(label);
      if (column > 0) {
        arguments[0] = column;
        return getValue(toIndexedGetter(getter), arguments, rows);
      }
      arguments[0] = hideIndexColumn(label);
    }
    if (position >= 1 && position <= rows.length) {
      if (source.getRow() != rows[position - 1]) {
        source.absolute(rows[position - 1]);
      }
    } else {
      source.afterLast(); // The driver then throws what it does for a missing row.
    }
    Object value = delegate(source, getter, arguments);
    lastValueWasNull = source.wasNull();
    return value;
  }

  /** Maps the added column's index to one that the driver rejects. */
  private int hideIndexColumn(int column) throws SQLException {
    return rowNumbers != null && column == getVisibleColumnCount() + 1 ? column + 1 : column;
  }

  private int getVisibleColumnCount() throws SQLException {
    if (visibleColumnCount == 0) {
      visibleColumnCount = source.getMetaData().getColumnCount() - (rowNumbers == null ? 0 : 1);
    }
    return visibleColumnCount;
  }

  private static String hideIndexColumn(String label) {
    return label.equalsIgnoreCase(Dialect.INDEX_COLUMN) ? label + "?" : label;
  }

  private static Method toIndexedGetter(Method getter) {
    Class<?>[] types = getter.getParameterTypes();
    types[0] = int.class;
    try {
      return ResultSet.class.getMethod(getter.getName(), types);
    } catch (NoSuchMethodException e) {
      throw new LinkageError("Each getter of ResultSet has an overload for an index", e);
    }
  }

  private int findColumn(@Nullable String label) throws SQLException {
    int column = label == null ? 0 : findColumnByName(label);
    return column > 0 ? column : source.findColumn(label == null ? null : hideIndexColumn(label));
  }

  /**
   * A union keeps its columns' labels, but H2 also finds a column by its name and its table.
   *
   * @return the index of such a column; zero if there is none, or if a label matches
   */
  private int findColumnByName(String label) throws SQLException {
    ResultSetMetaData description = open.describe();
    int match = 0;
    for (int column = description == null ? 0 : description.getColumnCount();
        description != null && column >= 1;
        column--) {
      if (label.equalsIgnoreCase(description.getColumnLabel(column))) {
        return 0;
      }
      String name = description.getColumnName(column);
      if (label.equalsIgnoreCase(name)
          || label.equalsIgnoreCase(description.getTableName(column) + "." + name)) {
        match = column;
      }
    }
    return match;
  }

  private ResultSetMetaData getMetaData() throws SQLException {
    if (metaData == null) {
      ResultSetMetaData description = open.describe();
      metaData =
          new VisibleColumns(description != null ? description : source.getMetaData()).getProxy();
    }
    return metaData;
  }

  /** The driver's metadata, without the added column. */
  private final class VisibleColumns extends JdbcProxy<ResultSetMetaData> {
    private final ResultSetMetaData all;
    private final int visibleCount;

    VisibleColumns(ResultSetMetaData all) throws SQLException {
      super(ResultSetMetaData.class);
      this.all = all;
      this.visibleCount = getVisibleColumnCount();
    }

    @Override
    @Nullable Object handle(Method method, @Nullable Object[] arguments) throws SQLException {
      if (arguments.length == 0) {
        return visibleCount; // getColumnCount is the only method without a parameter.
      }
      if (open.isClosed() && open.getLease().isBorrowed()) {
        return describer.call(method, arguments, true);
      }
      if (arguments[0] instanceof Integer column) {
        arguments[0] = hideIndexColumn(column);
      }
      return open.getLease()
          .use(() -> delegate(all, method, arguments)); // It may query the catalog.
    }
  }
}
