package dev.batten.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.batten.Trace;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/**
 * Generates tables, rows, queries and parameters from a seed, and compares everything that a caller
 * can observe with what the plain driver gives.
 */
abstract class AbstractDifferentialTest {
  private static final int CALLER_COUNT = 6;

  /** A column type, and a small domain of values, so that lookups find rows and ties occur. */
  private record ColumnType(String ddl, java.util.function.IntFunction<Object> valueAt) {}

  private record Call(String sql, List<Object> parameters, boolean usesTypedSetters) {}

  private interface Getter {
    Object get(ResultSet rows, int column) throws SQLException;
  }

  private static final List<Getter> GETTERS =
      List.of(
          ResultSet::getObject,
          ResultSet::getString,
          ResultSet::getInt,
          ResultSet::getLong,
          ResultSet::getShort,
          ResultSet::getByte,
          ResultSet::getBoolean,
          ResultSet::getDouble,
          ResultSet::getFloat,
          ResultSet::getBigDecimal,
          ResultSet::getBytes,
          ResultSet::getDate,
          ResultSet::getTime,
          ResultSet::getTimestamp,
          ResultSet::getNString,
          ResultSet::getBinaryStream,
          ResultSet::getCharacterStream,
          ResultSet::getAsciiStream,
          (rows, column) -> rows.getObject(column, LocalDate.class),
          (rows, column) -> rows.getObject(column, LocalDateTime.class),
          (rows, column) -> rows.getObject(column, UUID.class),
          (rows, column) -> rows.getObject(column, Long.class),
          (rows, column) -> rows.getString(rows.getMetaData().getColumnLabel(column)),
          (rows, column) -> rows.getString(rows.getMetaData().getColumnName(column)));

  private final TestDatabase database;
  private final String urlOptions;
  private final List<Getter> getters;
  private final int seedCount;

  AbstractDifferentialTest(TestDatabase database, String urlOptions, int seedCount) {
    this.urlOptions = urlOptions;
    // The driver's other conversions depend on the transfer format, which it chooses per execution.
    this.getters = urlOptions.contains("prepareThreshold") ? GETTERS.subList(0, 1) : GETTERS;
    this.database = database;
    this.seedCount = Integer.getInteger("jdbc.seeds", seedCount);
  }

  private List<ColumnType> getColumnTypes() {
    List<String> words = List.of("a", "A", "a ", "é'?", "10");
    String enumType = database == TestDatabase.POSTGRES ? "mood" : "enum('a', 'b', 'c')";
    return List.of(
        new ColumnType("int", index -> index - 1),
        new ColumnType("bigint", index -> index * 3_000_000_000L),
        new ColumnType("smallint", index -> (short) index),
        new ColumnType("varchar(20)", words::get),
        new ColumnType("char(4)", words::get),
        new ColumnType(database == TestDatabase.POSTGRES ? "citext" : "varchar(8)", words::get),
        new ColumnType(enumType, index -> List.of("a", "b", "c").get(index % 3)),
        new ColumnType("numeric(8, 2)", index -> BigDecimal.valueOf(index * 125L, 2)),
        new ColumnType("double precision", index -> index / 4.0),
        new ColumnType("boolean", index -> index % 2 == 0),
        new ColumnType("date", index -> LocalDate.of(2020, 2, 25).plusDays(index)),
        new ColumnType(
            database == TestDatabase.MARIADB ? "datetime(3)" : "timestamp(3)",
            index -> Timestamp.valueOf(LocalDateTime.of(2020, 1, 1, index, 0, 0, 5_000_000))),
        new ColumnType("uuid", index -> new UUID(0x4000L + index, 0x8000_0000_0000_0001L)),
        new ColumnType(
            database == TestDatabase.POSTGRES ? "bytea" : "varbinary(4)",
            index -> new byte[] {(byte) index, -1}));
  }

  @Test
  void map_generatedQueries_matchThePlainDriver() throws Exception {
    int mergedCount = 0;
    int queryCount = 0;
    try (HikariDataSource pool = database.newPool(2, urlOptions)) {
      if (database == TestDatabase.POSTGRES) {
        TestDatabase.execute(
            pool,
            "create extension if not exists citext",
            "drop type if exists mood cascade",
            "create type mood as enum ('a', 'b', 'c')");
      }
      for (int seed = 0; seed < seedCount; seed++) {
        var random = new Random(seed);
        List<ColumnType> columns = createTables(pool, random, seed);
        DataSource wrapped = BatchingDataSource.wrap(pool);
        for (List<Call> calls : generateQueries(random, columns, seed)) {
          List<Object> expected = calls.stream().map(call -> observe(pool, call)).toList();
          List<Object> actual = new ArrayList<>();
          Trace trace =
              Trace.record(() ->
                  actual.addAll(
                      TestDatabase.CHECKPOINT_ONLY.map(calls, call -> observe(wrapped, call))));
          for (int i = 0; i < calls.size(); i++) {
            assertThat(findDifferences(actual.get(i), expected.get(i)))
                .as("seed %d: %s", seed, calls.get(i))
                .isEmpty();
          }
          queryCount++;
          mergedCount +=
              trace.statements().stream()
                      .anyMatch(each -> each.executions() > 1 && each.failure() == null)
                  ? 1
                  : 0;
        }
        TestDatabase.execute(pool, "drop table parent" + seed, "drop table child" + seed);
      }
      assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isZero();
    }
    assertThat(mergedCount)
        .as("queries that were merged, of %d", queryCount)
        .isGreaterThan(queryCount * 2 / 3);
  }

  private static List<String> findDifferences(Object actual, Object expected) {
    List<String> actualParts = List.of(actual.toString().split(", "));
    List<String> expectedParts = List.of(expected.toString().split(", "));
    Stream<String> differences =
        IntStream.range(0, Math.min(actualParts.size(), expectedParts.size()))
            .filter(i -> !actualParts.get(i).equals(expectedParts.get(i)))
            .mapToObj(i -> i + ": " + actualParts.get(i) + " instead of " + expectedParts.get(i));
    return actualParts.size() == expectedParts.size()
        ? differences.limit(5).toList()
        : Stream.concat(Stream.of("the lengths differ"), differences.limit(5)).toList();
  }

  private List<ColumnType> createTables(DataSource pool, Random random, int seed)
      throws SQLException {
    List<ColumnType> types = getColumnTypes();
    List<ColumnType> columns =
        List.of(
            types.get(seed % types.size()),
            types.get(random.nextInt(types.size())),
            types.get(random.nextInt(types.size())));
    for (String table : List.of("parent" + seed, "child" + seed)) {
      TestDatabase.execute(
          pool,
          "drop table if exists " + table,
          "create table %s (id int primary key, parent_id int not null, a %s, b %s, c %s)"
              .formatted(table, columns.get(0).ddl, columns.get(1).ddl, columns.get(2).ddl));
      String values =
          columns.stream()
              .map(column -> column.ddl.equals("mood") ? "cast(? as mood)" : "?")
              .collect(Collectors.joining(", "));
      try (Connection connection = pool.getConnection();
          PreparedStatement insert =
              connection.prepareStatement(
                  "insert into " + table + " values (?, ?, " + values + ")")) {
        for (int id : random.ints(0, 24).distinct().limit(16).toArray()) {
          insert.setInt(1, id);
          insert.setInt(2, random.nextInt(8));
          for (int i = 0; i < columns.size(); i++) {
            insert.setObject(3 + i, pickValue(random, columns.get(i)));
          }
          insert.addBatch();
        }
        insert.executeBatch();
      }
    }
    return columns;
  }

  private static Object pickValue(Random random, ColumnType column) {
    return random.nextInt(8) == 0 ? null : column.valueAt.apply(random.nextInt(5));
  }

  /** In a template, the letter before each parameter says which values it takes. */
  private List<List<Call>> generateQueries(Random random, List<ColumnType> columns, int seed) {
    List<String> templates =
        List.of(
            "select * from PARENT where id = i?",
            "select id, a as first_value, b from PARENT where a = a? order by id desc;",
            "select * from CHILD where parent_id = i? order by id",
            "select p.id, c.id, p.a, c.b from PARENT p left join CHILD c on c.parent_id = p.id where p.id = i? order by c.id desc",
            "select count(*), max(id), sum(parent_id) from CHILD where b = b?",
            "select id, c from CHILD where parent_id <= i? order by parent_id desc, id limit n?",
            "select id from CHILD where id > i? order by 1 desc offset n? rows fetch first 2 rows only",
            "select c, id from PARENT where a = a? and b = b? order by id",
            "select id from PARENT where id in (i?, i?, i?) or c = c? order by id -- why?",
            "select parent_id, count(*) from CHILD where id >= i? group by parent_id having count(*) > n? order by parent_id",
            "select distinct parent_id from CHILD where a <> a? order by parent_id desc",
            "select id, '?' as mark /* from ? */ from PARENT p where exists (select 1 from CHILD c where c.parent_id = p.id and c.id < i?) order by id",
            "select id, row_number() over (order by id desc) from CHILD where parent_id = i? order by id",
            "select (select c.id from CHILD c where c.parent_id = p.id) from PARENT p where p.id = i?",
            "select id + n? from PARENT where id / n? = i? order by id",
            "with recent as (select id, a from CHILD where id > i?) select a, id from recent order by id limit 3",
            "select id from PARENT where a = x? order by id",
            "select missing from PARENT where id = i?");
    List<List<Call>> queries = new ArrayList<>();
    Pattern parameter = Pattern.compile("\\b([inabcx])\\?");
    for (String template : templates) {
      String text = template.replace("PARENT", "parent" + seed).replace("CHILD", "child" + seed);
      String sql = parameter.matcher(text).replaceAll("?");
      boolean usesTypedSetters = random.nextBoolean();
      Supplier<Call> newCall =
          () ->
              new Call(
                  sql,
                  parameter
                      .matcher(text)
                      .results()
                      .map(match -> pickParameter(random, columns, match.group(1)))
                      .toList(),
                  usesTypedSetters);
      queries.add(Stream.generate(newCall).limit(CALLER_COUNT).toList());
    }
    return queries;
  }

  private Object pickParameter(Random random, List<ColumnType> columns, String kind) {
    return switch (kind) {
      case "i" -> random.nextInt(10);
      case "n" -> random.nextInt(3);
      case "x" -> pickValue(random, getColumnTypes().get(random.nextInt(4)));
      default -> pickValue(random, columns.get(kind.charAt(0) - 'a'));
    };
  }

  private Object observe(DataSource dataSource, Call call) {
    return attempt(() -> {
      try (Connection connection = dataSource.getConnection();
          PreparedStatement statement = connection.prepareStatement(call.sql)) {
        for (int i = 0; i < call.parameters.size(); i++) {
          bind(statement, i + 1, call.parameters.get(i), call.usesTypedSetters);
        }
        return observe(statement.executeQuery());
      }
    });
  }

  private static void bind(PreparedStatement statement, int index, Object value, boolean typed)
      throws SQLException {
    switch (value) {
      case null -> statement.setNull(index, typed ? Types.INTEGER : Types.NULL);
      case Integer number when typed -> statement.setInt(index, number);
      case Long number when typed -> statement.setLong(index, number);
      case String text when typed -> statement.setString(index, text);
      case BigDecimal number when typed -> statement.setBigDecimal(index, number);
      case Timestamp time when typed -> statement.setTimestamp(index, time);
      default -> statement.setObject(index, value);
    }
  }

  private List<Object> observe(ResultSet rows) throws SQLException {
    ResultSetMetaData metaData = rows.getMetaData();
    int columnCount = metaData.getColumnCount();
    List<Object> observations =
        new ArrayList<>(List.of(columnCount, rows.getType(), rows.isBeforeFirst()));
    for (Method method :
        Stream.of(ResultSetMetaData.class.getDeclaredMethods())
            .sorted(java.util.Comparator.comparing(Method::getName))
            .toList()) {
      for (int column = 1; column <= columnCount + 1 && method.getParameterCount() == 1; column++) {
        int index = column;
        observations.add(method.getName() + "=" + attempt(() -> method.invoke(metaData, index)));
      }
    }
    observations.add(attempt(() -> rows.getString(1)));
    while (rows.next()) {
      observations.add(List.of(rows.getRow(), rows.isFirst(), rows.isLast()));
      for (int column = 1; column <= columnCount + 1; column++) {
        int index = column;
        getters.forEach(getter ->
            observations.add(
                attempt(() -> describe(getter.get(rows, index)) + "/" + rows.wasNull())));
      }
      observations.add(attempt(() -> rows.getString("batten_index")));
    }
    observations.add(List.of(rows.isAfterLast(), attempt(() -> rows.getString(1))));
    return observations;
  }

  private static String describe(Object value) throws IOException {
    return switch (value) {
      case null -> "null";
      case byte[] bytes -> Arrays.toString(bytes);
      case InputStream stream -> Arrays.toString(stream.readAllBytes());
      case Reader reader -> reader.readAllAsString();
      default -> value.getClass().getSimpleName() + ":" + value;
    };
  }

  /** Returns the result, or else the SQLState or the class of the exception. */
  private static Object attempt(Callable<?> action) {
    try {
      return String.valueOf(action.call());
    } catch (Exception e) {
      Throwable cause = e instanceof InvocationTargetException ? e.getCause() : e;

      return cause instanceof SQLException failure
          ? "SQLState " + failure.getSQLState()
          : cause.getClass();
    }
  }
}
