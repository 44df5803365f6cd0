package dev.batten.jdbc;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.batten.BatchScope;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import javax.sql.DataSource;

/** The supported databases. The servers' URLs come from the scripts that start them. */
enum TestDatabase {
  H2,
  POSTGRES,
  MARIADB;

  static final Duration HOUR = Duration.ofHours(1);

  /** No timer can dispatch a batch, so a test that needed one would hang. */
  static final BatchScope.Options CHECKPOINT_ONLY = BatchScope.options().window(HOUR).grace(HOUR);

  String getUrl() {
    return this == H2 ? "jdbc:h2:mem:jdbc;DB_CLOSE_DELAY=-1" : requireVariable("URL");
  }

  private String requireVariable(String suffix) {
    String name = "BATTEN_" + name() + "_" + suffix;
    return requireNonNull(System.getenv(name), name + " is not set. Use ./run test --extended.");
  }

  HikariDataSource newPool(int size, String urlOptions) {
    var config = new HikariConfig();
    config.setJdbcUrl(getUrl() + urlOptions);
    // A scope would wait one grace period, here an hour, for a thread that a task makes the pool
    // start.
    config.setThreadFactory(
        Thread.ofPlatform().daemon().inheritInheritableThreadLocals(false).factory());
    config.setMaximumPoolSize(size);
    config.setMinimumIdle(0);
    return new HikariDataSource(config);
  }

  /** Stops or starts the server, and returns once that is done. */
  void control(String command) throws Exception {
    int status = new ProcessBuilder(requireVariable("CTL"), command).inheritIO().start().waitFor();
    if (status != 0) {
      throw new IOException(command + " exited with status " + status);
    }
  }

  static void execute(DataSource dataSource, String... statements) throws SQLException {
    try (Connection connection = dataSource.getConnection();
        Statement statement = connection.createStatement()) {
      for (String sql : statements) {
        statement.execute(sql);
      }
    }
  }

  static List<Integer> range(int size) {
    return IntStream.range(0, size).boxed().toList();
  }
}
