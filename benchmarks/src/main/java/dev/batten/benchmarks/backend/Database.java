package dev.batten.benchmarks.backend;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.batten.benchmarks.model.Prerequisite;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;

/** A database that holds the table {@code bench_node (id, next_id)}. */
public enum Database implements Prerequisite {
  POSTGRES,
  /** The same server as {@link #POSTGRES}, behind a proxy that adds 1 ms to each round trip. */
  REMOTE_POSTGRES,
  MARIADB,
  /** An embedded in-memory database, which has no round trip at all. */
  H2;

  private static final int POOL_SIZE = 10;
  private static final int ROW_COUNT = 3 * Dataset.STRIDE;
  private static final Duration REMOTE_DELAY = Duration.ofMillis(1);

  @Override
  public String prepare() throws SQLException {
    try (var connection = DatabaseBackend.getInstance(this).getDataSource().getConnection()) {
      var metadata = connection.getMetaData();
      return "%s %d.%d"
          .formatted(
              metadata.getDatabaseProductName(),
              metadata.getDatabaseMajorVersion(),
              metadata.getDatabaseMinorVersion());
    }
  }

  /** Opens a connection pool, and creates and fills the table unless an earlier JVM has. */
  DataSource openPool() throws SQLException, IOException {
    var config = new HikariConfig();
    config.setJdbcUrl(resolveUrl());
    config.setMaximumPoolSize(POOL_SIZE);
    var pool = new HikariDataSource(config);
    try (var connection = pool.getConnection();
        var statement = connection.createStatement()) {
      statement.execute(
          "create table if not exists bench_node (id bigint primary key, next_id bigint not null)");
      if (!statement.executeQuery("select 1 from bench_node limit 1").next()) {
        statement.execute(
            "insert into bench_node select seq, seq + %d from %s"
                .formatted(Dataset.STRIDE, getSequenceSql().formatted(ROW_COUNT - 1)));
        statement.execute(
            switch (this) {
              case POSTGRES, REMOTE_POSTGRES -> "vacuum analyze bench_node";
              case MARIADB, H2 -> "analyze table bench_node";
            });
      }
    }
    return pool;
  }

  /** Returns a format string for a table whose column {@code seq} runs from 0 to the argument. */
  private String getSequenceSql() {
    return switch (this) {
      case POSTGRES, REMOTE_POSTGRES -> "generate_series(0, %d) seq";
      case MARIADB -> "seq_0_to_%d";
      case H2 -> "system_range(0, %d) numbers(seq)";
    };
  }

  private String resolveUrl() throws IOException {
    return switch (this) {
      case POSTGRES -> readUrlVariable("BATTEN_POSTGRES_URL");
      case REMOTE_POSTGRES -> startProxy(POSTGRES.resolveUrl());
      case MARIADB -> readUrlVariable("BATTEN_MARIADB_URL");
      case H2 -> "jdbc:h2:mem:benchmarks;DB_CLOSE_DELAY=-1";
    };
  }

  /** Starts a proxy that runs until the JVM exits, and returns the JDBC URL that leads to it. */
  private static String startProxy(String jdbcUrl) throws IOException {
    var server = URI.create(jdbcUrl.substring("jdbc:".length()));
    InetSocketAddress proxy =
        DelayProxy.start(new InetSocketAddress(server.getHost(), server.getPort()), REMOTE_DELAY)
            .getAddress();
    return jdbcUrl.replace(server.getRawAuthority(), proxy.getHostString() + ":" + proxy.getPort());
  }

  private static String readUrlVariable(String name) {
    String url = System.getenv(name);
    if (url == null) {
      throw new IllegalStateException(
          name + " is not set. Use ./run bench or ./run test --extended, which start the server.");
    }
    return url;
  }
}
