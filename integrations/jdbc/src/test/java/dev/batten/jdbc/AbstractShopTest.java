package dev.batten.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.batten.StatementEvent;
import dev.batten.Trace;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;

/** 20 customers with 3 purchases each, behind a pool of two, which every test must leave idle. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class AbstractShopTest {
  static final int CUSTOMER_COUNT = 20;
  static final List<Integer> IDS = TestDatabase.range(CUSTOMER_COUNT);
  static final List<String> NAMES = IDS.stream().map(id -> "name" + id).toList();
  static final String NAME_BY_ID = "select name from customer where id = ?";

  final TestDatabase database;
  final HikariDataSource pool;
  final DataSource dataSource;

  AbstractShopTest(TestDatabase database) {
    this.database = database;
    this.pool = database.newPool(2, "");
    this.dataSource = BatchingDataSource.wrap(pool);
  }

  @BeforeEach
  void createTables() throws SQLException {
    TestDatabase.execute(
        pool,
        "drop table if exists purchase",
        "drop table if exists customer",
        "create table customer (id int primary key, name varchar(20), code varchar(20))",
        "create table purchase (id int primary key, customer_id int, amount int)",
        IDS.stream()
            .map(id -> "(%d, 'name%d', '%d')".formatted(id, id, id))
            .collect(Collectors.joining(",", "insert into customer values ", "")),
        IntStream.range(0, 3 * CUSTOMER_COUNT)
            .mapToObj(id -> "(%d, %d, %d)".formatted(id, id / 3, 100 - id))
            .collect(Collectors.joining(",", "insert into purchase values ", "")));
  }

  @AfterEach
  void checkNoConnectionIsBorrowed() {
    Awaitility.await()
        .pollDelay(Duration.ZERO)
        .until(() -> pool.getHikariPoolMXBean().getActiveConnections() == 0);
  }

  @AfterAll
  void closePool() {
    pool.close();
  }

  /** Returns the first column of each row, as an ordinary DAO would read it. */
  static List<String> query(Connection connection, String sql, Object... parameters)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < parameters.length; i++) {
        statement.setObject(i + 1, parameters[i]);
      }
      return readAll(statement.executeQuery());
    }
  }

  static List<String> readAll(ResultSet rows) throws SQLException {
    try (rows) {
      List<String> values = new ArrayList<>();
      while (rows.next()) {
        values.add(rows.getString(1));
      }
      return values;
    }
  }

  List<String> query(String sql, Object... parameters) throws SQLException {
    try (Connection connection = dataSource.getConnection()) {
      return query(connection, sql, parameters);
    }
  }

  String findName(int id) throws SQLException {
    return query(NAME_BY_ID, id).getFirst();
  }

  /** Checks the work's result, and returns how many executions each of its statements served. */
  static List<Integer> traceStatements(Object expected, Callable<?> work) throws Exception {
    return Trace.record(() -> assertThat(work.call()).isEqualTo(expected)).statements().stream()
        .map(StatementEvent::executions)
        .toList();
  }
}
