package dev.batten.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.batten.BatchScope;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** The tests that only a database server allows. */
abstract class AbstractServerTest extends AbstractMergingTest {
  AbstractServerTest(TestDatabase database) {
    super(database);
  }

  @Test
  void map_serverRestartsWhileScopeHoldsItsConnection_failsThenRecovers() throws Exception {
    TestDatabase.CHECKPOINT_ONLY.run(() -> {
      try (Connection connection = dataSource.getConnection();
          PreparedStatement open = connection.prepareStatement(NAME_BY_ID)) {
        open.setInt(1, 1);
        open.execute(); // Its result keeps the scope's connection borrowed.
        database.control("stop");
        pool.setConnectionTimeout(250);
        try {
          assertThat(
                  BatchScope.map(
                      IDS, id -> catchThrowableOfType(SQLException.class, () -> findName(id))))
              .doesNotContainNull();
        } finally {
          pool.setConnectionTimeout(30_000);
          database.control("start");
        }
        pool.getHikariPoolMXBean().softEvictConnections();
        assertThat(BatchScope.map(IDS, this::findName)).isEqualTo(NAMES);
      }
    });
  }

  @Test
  void cancel_mergedStatementIsRunning_otherCallersGetTheirRows() throws Exception {
    var first = new AtomicReference<Statement>();
    BatchScope.Fn<Integer, String, SQLException> item =
        id -> {
          try (Connection connection = dataSource.getConnection();
              PreparedStatement statement = connection.prepareStatement(NAME_BY_ID)) {
            statement.setInt(1, id);
            if (id == 0) {
              first.set(statement);
            }
            return readAll(statement.executeQuery()).getFirst();
          } catch (SQLException e) {
            return e.getSQLState();
          }
        };
    try (var client = Executors.newVirtualThreadPerTaskExecutor()) {
      Future<List<String>> names;
      try (Connection locker = DriverManager.getConnection(database.getUrl());
          Statement lock = locker.createStatement()) {
        boolean postgres = database == TestDatabase.POSTGRES;
        locker.setAutoCommit(false);
        lock.execute(postgres ? "lock table customer" : "lock tables customer write");
        names = client.submit(() -> TestDatabase.CHECKPOINT_ONLY.map(IDS, item));
        String waiting =
            postgres
                ? "select 1 from pg_locks where not granted"
                : "select 1 from information_schema.processlist where state like 'Waiting for table%'";
        await().atMost(Duration.ofMinutes(1)).until(() -> !query(waiting).isEmpty());
        first.get().cancel();
      }
      assertThat(names.get())
          .startsWith("57014")
          .endsWith(NAMES.subList(1, 20).toArray(String[]::new));
    }
  }
}
