package dev.batten.stress;

import com.zaxxer.hikari.HikariDataSource;
import dev.batten.BatchScope;
import dev.batten.LoadException;
import dev.batten.Loader;
import dev.batten.jdbc.BatchingDataSource;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.StructuredTaskScope;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import javax.sql.DataSource;

/**
 * Stops and starts PostgreSQL under load. Every client must succeed, then fail with the driver's
 * exception, then succeed again with the same keys, in the scope that saw the failure.
 */
final class PostgresRestart {
  private static final int CLIENT_COUNT = 33;
  private static final int WARM_UP_REQUEST_COUNT = 100;
  private static final Duration TIMEOUT = Duration.ofMinutes(2);

  /** Gets the square of a number from the database. */
  private interface Lookup extends BatchScope.Fn<Long, Long, SQLException> {}

  private final String url;
  private final String controlCommand;
  private final CountDownLatch warmedUpClients = new CountDownLatch(CLIENT_COUNT);
  private final CountDownLatch failedClients = new CountDownLatch(CLIENT_COUNT);
  private final LongAdder successCount = new LongAdder();
  private final LongAdder failureCount = new LongAdder();
  private volatile boolean stopRequested;

  /** {@code controlCommand} is an executable that takes {@code stop} or {@code start}. */
  PostgresRestart(String url, String controlCommand) {
    this.url = url;
    this.controlCommand = controlCommand;
  }

  /** Returns a summary, or throws if a client does not recover. */
  String run() throws InterruptedException, SQLException {
    Instant start = Instant.now();
    try (var pool = newPool();
        var threads =
            StructuredTaskScope.open(
                StructuredTaskScope.Joiner.awaitAllSuccessfulOrThrow(),
                config -> config.withTimeout(TIMEOUT))) {
      createTable(pool);
      Loader<Long, Long> scoped = Loader.builder().build(keys -> querySquares(pool, keys));
      Loader<Long, Long> shared = Loader.builder().shared().build(keys -> querySquares(pool, keys));
      DataSource batching = BatchingDataSource.wrap(pool);
      List<Lookup> lookups = List.of(scoped::load, shared::load, key -> querySquare(batching, key));
      for (int i = 0; i < CLIENT_COUNT; i++) {
        Lookup lookup = lookups.get(i % lookups.size());
        threads.fork(() -> runClient(lookup));
      }
      threads.fork(this::restartServer);
      threads.join();
      int borrowedCount = pool.getHikariPoolMXBean().getActiveConnections();
      if (borrowedCount > 0) {
        throw new AssertionError(borrowedCount + " connections were not returned to the pool");
      }
    }
    return "PostgreSQL restart: %,d requests succeeded, %,d failed, all %d clients recovered, in %d s"
        .formatted(
            successCount.sum(),
            failureCount.sum(),
            CLIENT_COUNT,
            start.until(Instant.now()).toSeconds());
  }

  private HikariDataSource newPool() {
    var pool = new HikariDataSource();
    pool.setJdbcUrl(url);
    pool.setConnectionTimeout(Duration.ofSeconds(1).toMillis());
    return pool;
  }

  private int restartServer() throws IOException, InterruptedException {
    warmedUpClients.await();
    stopRequested = true;
    runControlCommand("stop");
    failedClients.await();
    return runControlCommand("start");
  }

  private int runControlCommand(String argument) throws IOException, InterruptedException {
    int status = new ProcessBuilder(controlCommand, argument).inheritIO().start().waitFor();
    if (status != 0) {
      throw new IOException(controlCommand + " " + argument + " exited with " + status);
    }
    return status;
  }

  private void runClient(Lookup lookup) {
    for (int requestCount = 1; !runRequest(lookup); requestCount++) {
      if (requestCount == WARM_UP_REQUEST_COUNT) {
        warmedUpClients.countDown();
      }
    }
  }

  /** Retries in one scope until it has its rows, and returns whether the outage failed it. */
  private boolean runRequest(Lookup lookup) {
    List<Long> keys = ThreadLocalRandom.current().longs(5, 0, 1000).boxed().toList();
    return BatchScope.call(() -> {
      boolean sawOutage = false;
      while (!tryLookUp(lookup, keys)) {
        if (stopRequested && !sawOutage) {
          sawOutage = true;
          failedClients.countDown();
        }
      }
      return sawOutage;
    });
  }

  private boolean tryLookUp(Lookup lookup, List<Long> keys) {
    try {
      List<Long> rows = BatchScope.map(keys, lookup);
      if (!rows.equals(keys.stream().map(key -> key * key).toList())) {
        throw new AssertionError(rows + " are not the squares of " + keys);
      }
      successCount.increment();
      return true;
    } catch (SQLException | LoadException e) {
      if (e instanceof LoadException loadFailure && !(e.getCause() instanceof SQLException)) {
        throw loadFailure;
      }
      failureCount.increment();
      return false;
    }
  }

  private static long querySquare(DataSource dataSource, long key) throws SQLException {
    try (var connection = dataSource.getConnection();
        var query = connection.prepareStatement("select square from squares where id = ?")) {
      query.setLong(1, key);
      try (var rows = query.executeQuery()) {
        rows.next();
        return rows.getLong(1);
      }
    }
  }

  private static Map<Long, Long> querySquares(DataSource pool, List<Long> keys)
      throws SQLException {
    try (var connection = pool.getConnection();
        var query =
            connection.prepareStatement("select id, square from squares where id = any(?)")) {
      query.setArray(1, connection.createArrayOf("bigint", keys.toArray()));
      var squares = new HashMap<Long, Long>();
      try (var rows = query.executeQuery()) {
        while (rows.next()) {
          squares.put(rows.getLong(1), rows.getLong(2));
        }
      }
      return squares;
    }
  }

  private static void createTable(DataSource pool) throws SQLException {
    try (var connection = pool.getConnection();
        var statement = connection.createStatement()) {
      statement.execute(
          "create table if not exists squares as"
              + " select id::bigint, (id * id)::bigint square from generate_series(0, 999) id");
    }
  }
}
