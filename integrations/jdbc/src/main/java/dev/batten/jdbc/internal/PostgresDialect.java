package dev.batten.jdbc.internal;

import static java.util.Objects.requireNonNullElse;

import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDate;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Passes each parameter that varies as an array, and runs the query once per element in a lateral
 * subquery. Limits, aggregates and ordering therefore apply to each execution separately, and the
 * statement's text does not depend on the number of executions, so its plan is cached.
 *
 * @param bindsStringsAsVarchar false with the driver's {@code stringtype=unspecified}, under which
 *     the server infers a string's type from its use, as it cannot for an array's element
 */
record PostgresDialect(boolean bindsStringsAsVarchar) implements Dialect {
  private static final String KEYS = ParsedQuery.ALIAS_PREFIX + "keys";

  /** A type that the driver gives to a value, both alone and in an array. */
  private enum ElementType {
    INT2(Short.class, Types.SMALLINT),
    INT4(Integer.class, Types.INTEGER),
    INT8(Long.class, Types.BIGINT),
    BOOL(Boolean.class, Types.BOOLEAN),
    NUMERIC(BigDecimal.class, Types.NUMERIC),
    VARCHAR(String.class, Types.VARCHAR),
    UUID(java.util.UUID.class, Types.OTHER),
    DATE(LocalDate.class, Types.DATE);

    private final Class<?> javaType;
    private final int jdbcType;

    ElementType(Class<?> javaType, int jdbcType) {
      this.javaType = javaType;
      this.jdbcType = jdbcType;
    }
  }

  private static final Map<Class<?>, ElementType> TYPE_BY_CLASS =
      Stream.of(ElementType.values())
          .collect(Collectors.toMap(type -> type.javaType, type -> type));

  static PostgresDialect detect(Connection connection) throws SQLException {
    try (PreparedStatement probe = connection.prepareStatement("select 1 = ?")) {
      probe.setString(1, "1");
      probe.getParameterMetaData();
      return new PostgresDialect(
          false); // Only a string of unspecified type compares with a number.
    } catch (SQLException e) {
      if (!"42883".equals(e.getSQLState())) {
        throw e;
      }
      return new PostgresDialect(true);
    }
  }

  /**
   * A binding with no array type shares a statement only with equal ones, and is bound as it is.
   */
  @Override
  public Object getMergeClass(Binding binding) {
    return requireNonNullElse(findElementType(binding), binding);
  }

  private @Nullable ElementType findElementType(Binding binding) {
    Object value = binding.value();
    ElementType type = value == null ? null : TYPE_BY_CLASS.get(value.getClass());
    if (type == null || binding.setter().getName().equals("setNull")) {
      return null;
    }
    boolean keepsType =
        binding.arguments().size() == 1
            || (binding.arguments().size() == 2
                && Objects.equals(binding.arguments().get(1), type.jdbcType));
    boolean representable =
        switch (value) {
          case String _ -> bindsStringsAsVarchar;
          case LocalDate date -> date.getYear() >= 1 && date.getYear() <= 9999;
          case null, default -> true;
        };
    return keepsType && representable ? type : null;
  }

  @Override
  public int getMaxExecutionCount(ParsedQuery query) {
    return Integer.MAX_VALUE;
  }

  @Override
  public PreparedStatement prepare(
      Connection connection, ParsedQuery query, List<List<Binding>> executions)
      throws SQLException {
    List<Binding> first = executions.getFirst();
    var types = new @Nullable ElementType[first.size()];
    for (int i = 0; i < types.length; i++) {
      int index = i;
      boolean varies =
          executions.stream().anyMatch(other -> !other.get(index).equals(first.get(index)));
      types[i] = varies ? findElementType(first.get(i)) : null;
    }
    PreparedStatement statement =
        connection.prepareStatement(
            toSql(query, types), ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_READ_ONLY);
    try {
      int nextIndex = 1;
      statement.setObject(nextIndex++, IntStream.range(0, executions.size()).toArray());
      for (int i = 0; i < types.length; i++) {
        ElementType type = types[i];
        if (type != null) {
          @Nullable Object[] values =
              (Object[]) java.lang.reflect.Array.newInstance(type.javaType, executions.size());
          for (int j = 0; j < values.length; j++) {
            values[j] = executions.get(j).get(i).value();
          }
          statement.setArray(
              nextIndex++, connection.createArrayOf(type.name().toLowerCase(Locale.ROOT), values));
        }
      }
      for (int i = 0; i < types.length; i++) {
        if (types[i] == null) {
          first.get(i).apply(statement, nextIndex++);
        }
      }
      return statement;
    } catch (SQLException | RuntimeException e) {
      statement.close();
      throw e;
    }
  }

  /** {@code OFFSET 0} keeps the planner from joining the executions, which could reorder rows. */
  private static String toSql(ParsedQuery query, @Nullable ElementType[] types) {
    var arrays = new StringBuilder("?");
    var columns = new StringBuilder(INDEX_COLUMN);
    var subquery = new StringBuilder();
    int copiedUpTo = 0;
    for (int i = 0; i < types.length; i++) {
      if (types[i] != null) {
        String column = ParsedQuery.ALIAS_PREFIX + "p" + i;
        int offset = query.parameterOffsets().get(i);
        arrays.append(", ?");
        columns.append(", ").append(column);
        subquery
            .append(query.text(), copiedUpTo, offset)
            .append('(')
            .append(KEYS)
            .append('.')
            .append(column)
            .append(')');
        copiedUpTo = offset + 1;
      }
    }
    subquery.append(query.text(), copiedUpTo, query.text().length());
    return "select batten_rows.*, "
        + KEYS
        + "."
        + INDEX_COLUMN
        + " from unnest("
        + arrays
        + ") "
        + KEYS
        + "("
        + columns
        + ") cross join lateral (select * from ("
        + subquery
        + ") batten_query offset 0) batten_rows";
  }

  @Override
  public boolean abortsTransactionOnFailure() {
    return true;
  }

  /** The driver reports a large object's {@code oid} as the only unsigned {@code BIGINT}. */
  @Override
  public boolean isUnmergeable(ResultSetMetaData metaData, int column) throws SQLException {
    return Dialect.super.isUnmergeable(metaData, column)
        || (metaData.getColumnType(column) == Types.BIGINT && !metaData.isSigned(column));
  }
}
