package dev.batten.stress;

import dev.batten.jdbc.BatchingDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcDataSource;

/** Runs {@link Step.Query} through a {@link BatchingDataSource}, on an in-memory H2 database. */
final class QueryExecutor implements AutoCloseable {
  /** The id for which the query divides by zero, which fails any merged statement that has it. */
  static final int FAILING_ID = 13;

  private static final String SQL =
      "select amount / divisor from item where id = ? order by amount";
  private static final String DIVISION_BY_ZERO_STATE = "22012";
  private static final Duration RELEASE_TIMEOUT = Duration.ofSeconds(30);

  /** It has no pool, so that each open connection is a session that the database can count. */
  private final DataSource dataSource;

  /** The database exists for as long as this connection is open. */
  private final Connection adminConnection;

  QueryExecutor() throws SQLException {
    var database = new JdbcDataSource();
    database.setURL("jdbc:h2:mem:" + UUID.randomUUID());
    dataSource = BatchingDataSource.wrap(database);
    adminConnection = database.getConnection();
    try (var statement = adminConnection.createStatement()) {
      statement.execute("create table item (id int, amount int, divisor int)");
    }
    try (var insert = adminConnection.prepareStatement("insert into item values (?, ?, ?)")) {
      for (int id = 0; id < Table.KEY_COUNT; id++) {
        for (int amount : Oracle.getQueryRows(id).reversed()) {
          insert.setInt(1, id);
          insert.setInt(2, amount);
          insert.setInt(3, id == FAILING_ID ? 0 : 1);
          insert.executeUpdate();
        }
      }
    }
  }

  /** Returns the id's rows, followed by the results of an action that runs before they are read. */
  List<Integer> execute(int id, Callable<List<Integer>> whileOpen) throws Exception {
    try (var connection = dataSource.getConnection();
        var query = connection.prepareStatement(SQL)) {
      query.setInt(1, id);
      try (var rows = query.executeQuery()) {
        List<Integer> nestedValues = whileOpen.call();
        var values = new ArrayList<Integer>();
        while (rows.next()) {
          values.add(rows.getInt(1));
        }
        values.addAll(nestedValues);
        return values;
      }
    } catch (SQLException e) {
      if (DIVISION_BY_ZERO_STATE.equals(e.getSQLState())) {
        throw new InjectedException(id);
      }
      throw e;
    }
  }

  /** Checks that every connection is closed, once any detached calls have ended. */
  void checkConnections(ScopeInvariantChecker checker) throws SQLException, InterruptedException {
    long deadlineNanos = System.nanoTime() + RELEASE_TIMEOUT.toNanos();
    int openCount;
    while ((openCount = countOtherSessions()) > 0 && deadlineNanos - System.nanoTime() > 0) {
      Thread.sleep(10);
    }
    checker.require(openCount == 0, openCount + " connections were never closed");
  }

  private int countOtherSessions() throws SQLException {
    try (var statement = adminConnection.createStatement();
        var rows = statement.executeQuery("select count(*) - 1 from information_schema.sessions")) {
      rows.next();
      return rows.getInt(1);
    }
  }

  @Override
  public void close() throws SQLException {
    adminConnection.close();
  }
}
