package dev.batten.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchScope;
import dev.batten.Trace;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class H2Test {
  @Nested
  class Merging extends AbstractMergingTest {
    Merging() {
      super(TestDatabase.H2);
    }

    @Test
    void map_largeObjectColumn_runsDirectly() throws Exception {
      String sql = "select cast(name as clob) from customer where id = ?";
      TestDatabase.CHECKPOINT_ONLY.call(() -> query(sql, 0));
      assertThat(
              traceStatements(
                  NAMES,
                  () -> TestDatabase.CHECKPOINT_ONLY.map(IDS, id -> query(sql, id).getFirst())))
          .hasSize(20);
    }

    @ParameterizedTest
    @CsvSource(
        delimiter = '|',
        quoteCharacter = '~',
        textBlock =
            """
            select rand() from customer where id = ?                                  | function rand
            select public.hex_of(id) from customer where id = ?                     | function hex_of
            select "HEX_OF"(id)   from customer where id = ?                          | is not known to be deterministic
            select name from customer where id = ? for update                         | keyword FOR
            select next value for numbers from customer where id = ?                  | keyword FOR
            select name from customer where id = ? union select name from customer    | set operations
            select name from customer where id = ?; select 1                          | single SELECT
            select name from customer where id = ? and name <> '\\'                   | escape
            select name from customer where id = ? /* a /* b */ */                    | comment
            select name from customer where id = ? and @x is null                     | variable
            select name as batten_index from customer where id = ?                    | reserved name
            with c as (select * from customer) select name from c where id = ?        | no WITH clause
            select cast(? as int)                                                     | reads no table
            update customer set name = name where id = ?                              | not a SELECT
            select name from customer where id = ? and ((((((((((1 = 1))))))))))      | nested over
            """)
    void execute_unprovenSql_runsDirectlyWithItsReason(String sql, String reason) throws Exception {
      TestDatabase.execute(
          pool,
          "create sequence if not exists numbers",
          "create alias if not exists hex_of for 'java.lang.Integer.toHexString'");
      Trace trace =
          Trace.record(() ->
              TestDatabase.CHECKPOINT_ONLY.forEach(
                  IDS,
                  id -> {
                    try (Connection connection = dataSource.getConnection();
                        PreparedStatement statement = connection.prepareStatement(sql)) {
                      statement.setInt(1, id);
                      statement.execute();
                    }
                  }));
      assertThat(trace.statements())
          .hasSize(20)
          .allSatisfy(each -> assertThat(each.directCause()).contains(reason));
    }

    @Test
    void getter_qualifiedNameOfDuplicateLabel_readsThatTable() throws Exception {
      String sql =
          "select * from customer join purchase on purchase.id = 3 * customer.id where customer.id = ? order by ?";
      BatchScope.Fn<Integer, String, SQLException> item =
          id -> {
            try (Connection connection = dataSource.getConnection();
                PreparedStatement statement = connection.prepareStatement(sql)) {
              statement.setInt(1, id);
              statement.setInt(2, 1);
              ResultSet rows = statement.executeQuery();
              assertThat(rows.next()).isTrue();
              return rows.getInt("purchase.id")
                  + " "
                  + rows.findColumn("purchase.id")
                  + " "
                  + rows.getMetaData().getColumnLabel(4);
            }
          };
      assertThat(
              traceStatements(
                  List.of("3 4 ID", "6 4 ID"),
                  () -> TestDatabase.CHECKPOINT_ONLY.map(List.of(1, 2), item)))
          .containsExactly(2);
    }

    @Test
    void map_mergedResultTooLarge_runsDirectly() throws Exception {
      String sql = "select a.id from purchase a, purchase b where a.id >= ?";
      assertThat(TestDatabase.CHECKPOINT_ONLY.map(List.of(0, 1, 2), id -> query(sql, id).size()))
          .containsExactly(3600, 3540, 3480);
      Trace trace = Trace.record(() -> BatchScope.run(() -> query(sql, 59)));
      assertThat(trace.statements().getFirst().directCause()).contains("over 10000 rows");
    }

    @Test
    void map_unsupportedDatabase_passesThrough() throws Exception {
      DataSource other = BatchingDataSource.wrap(withProductName(DataSource.class, pool));
      BatchScope.Fn<Integer, String, SQLException> item =
          id -> {
            try (Connection connection = other.getConnection()) {
              return query(connection, NAME_BY_ID, id).getFirst();
            }
          };
      assertThat(traceStatements(NAMES, () -> TestDatabase.CHECKPOINT_ONLY.map(IDS, item)))
          .hasSize(20);
    }

    private static <T> T withProductName(Class<T> type, Object target) {
      InvocationHandler handler =
          (_, method, arguments) ->
              switch (method.getName()) {
                case "getDatabaseProductName" -> "Other";
                case "getConnection", "getMetaData" ->
                    withProductName(method.getReturnType(), method.invoke(target, arguments));
                default -> method.invoke(target, arguments);
              };
      return type.cast(
          Proxy.newProxyInstance(H2Test.class.getClassLoader(), new Class<?>[] {type}, handler));
    }
  }

  @Nested
  class Differential extends AbstractDifferentialTest {
    Differential() {
      super(TestDatabase.H2, "", 3);
    }
  }

  @Nested
  @Tag("extended")
  class LongDifferential extends AbstractDifferentialTest {
    LongDifferential() {
      super(TestDatabase.H2, "", 14);
    }
  }

  @Nested
  @Tag("extended")
  class Libraries extends AbstractLibrariesTest {
    Libraries() {
      super(TestDatabase.H2);
    }
  }
}
