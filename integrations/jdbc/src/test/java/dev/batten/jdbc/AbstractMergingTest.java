package dev.batten.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.zaxxer.hikari.HikariDataSource;
import dev.batten.BatchEvent;
import dev.batten.BatchFunction;
import dev.batten.BatchListener;
import dev.batten.BatchScope;
import dev.batten.BatchTimeoutException;
import dev.batten.Loader;
import dev.batten.Pending;
import dev.batten.StatementEvent;
import dev.batten.Trace;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What merges, what does not, and how failures and connections are handled. */
abstract class AbstractMergingTest extends AbstractShopTest {
  private static final BatchScope.Options OPTIONS = TestDatabase.CHECKPOINT_ONLY;

  AbstractMergingTest(TestDatabase database) {
    super(database);
  }

  @Test
  void map_pointQueries_sendsOneStatement() throws Exception {
    assertThat(traceStatements(NAMES, () -> OPTIONS.map(IDS, this::findName))).containsExactly(20);
  }

  @Test
  void getMetaData_readAfterResultClosed_describesColumns() throws Exception {
    BatchScope.Fn<Integer, Integer, SQLException> item =
        id -> {
          try (Connection connection = dataSource.getConnection();
              PreparedStatement statement =
                  connection.prepareStatement("select id from customer where id = ?")) {
            statement.setInt(1, id);
            ResultSet rows = statement.executeQuery();
            ResultSetMetaData metaData = rows.getMetaData();
            rows.close();
            return metaData.isNullable(1);
          }
        };
    assertThat(OPTIONS.map(List.of(1, 2), item)).containsOnly(ResultSetMetaData.columnNoNulls);
  }

  @Test
  void query_inBatchFunctionAfterScopeFailed_stillRuns() {
    var started = new Semaphore(0);
    var cancelled = new Semaphore(0);
    var names = new ConcurrentLinkedQueue<String>();
    Loader<Integer, Boolean> loader =
        Loader.of(keys -> {
          started.release();
          cancelled.acquire();
          return Map.of(keys.getFirst(), names.add(findName(1)));
        });
    assertThatThrownBy(() ->
            BatchScope.run(() -> {
              BatchScope.fork(() -> {
                try {
                  return loader.load(1);
                } finally {
                  cancelled.release();
                }
              });
              started.acquire();
              throw new ArithmeticException();
            }))
        .isInstanceOf(ArithmeticException.class);
    assertThat(names).containsExactly("name1");
  }

  @Test
  void map_parameterInWithClause_mergesWhereSupported() throws Exception {
    String sql = "with c as (select * from customer where id = ?) select name from c";
    assertThat(traceStatements(NAMES, () -> OPTIONS.map(IDS, id -> query(sql, id).getFirst())))
        .hasSize(database == TestDatabase.H2 ? 20 : 1);
  }

  @Test
  void getResultSet_statementDescribedAfterExecute_returnsResultAndCanKeepItOpen()
      throws Exception {
    BatchScope.Fn<Integer, String, SQLException> item =
        id -> {
          try (Connection connection = dataSource.getConnection();
              PreparedStatement statement = connection.prepareStatement(NAME_BY_ID)) {
            statement.setInt(1, id);
            assertThat(statement.execute()).isTrue();
            assertThat(statement.getMetaData().getColumnCount()).isOne();
            ResultSet rows = statement.getResultSet();
            assertThat(statement.getMoreResults(Statement.KEEP_CURRENT_RESULT)).isFalse();
            assertThat(statement.getResultSet()).isNull();
            return readAll(rows).getFirst();
          }
        };
    assertThat(OPTIONS.map(IDS, item)).isEqualTo(NAMES);
  }

  @Test
  void update_resultsHoldThePoolsOnlyConnection_usesThatConnection() throws Exception {
    try (HikariDataSource single = database.newPool(1, "")) {
      DataSource wrapped = BatchingDataSource.wrap(single);
      var parallel = BatchScope.options();
      for (var options : List.of(parallel, parallel.serial(), parallel.maxConcurrentTasks(1))) {
        options.forEach(IDS, id -> updateWhileReading(wrapped, id));
      }
      Awaitility.await().until(() -> single.getHikariPoolMXBean().getActiveConnections() == 0);
    }
    assertThat(OPTIONS.map(IDS, this::findName))
        .isEqualTo(IDS.stream().map(id -> "name" + id + (id % 2 == 0 ? "+++" : "")).toList());
  }

  /** Commits for an even id. For an odd one it leaves the rollback to {@code close}. */
  private static void updateWhileReading(DataSource source, int id) throws SQLException {
    try (Connection connection = source.getConnection();
        PreparedStatement select = connection.prepareStatement(NAME_BY_ID)) {
      select.setInt(1, id);
      ResultSet rows = select.executeQuery();
      assertThat(rows.next()).isTrue();
      connection.setAutoCommit(id % 2 == 0);
      try (PreparedStatement update =
          connection.prepareStatement("update customer set name = ? where id = ?")) {
        update.setString(1, rows.getString(1) + "+");
        update.setInt(2, id);
        assertThat(update.executeUpdate()).isOne();
      }
      assertThat(rows.next()).isFalse();
    }
  }

  @Test
  void timeout_expiresBeforeStatementIsSent_returnsConnection() throws Exception {
    var timedOut = new Semaphore(0);
    var startedCount = new AtomicInteger();
    var ended = new Semaphore(0);
    var listener =
        new BatchListener() {
          @Override
          public void onCallStart(BatchEvent call) {
            startedCount.incrementAndGet();
            timedOut.acquireUninterruptibly();
          }

          @Override
          public void onCallEnd(BatchEvent call) {
            ended.release();
          }
        };
    assertThat(OPTIONS.map(IDS, this::findName)).isEqualTo(NAMES);
    while (startedCount.get() == 0) {
      assertThatThrownBy(() ->
              OPTIONS.timeout(Duration.ofMillis(200)).listener(listener).map(IDS, this::findName))
          .isInstanceOf(BatchTimeoutException.class);
    }
    timedOut.release(startedCount.get());
    ended.acquire(startedCount.get());
    assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isZero();
  }

  @Test
  void forkAndSubtasks_pointQueries_sendOneStatementEach() throws Exception {
    Callable<Object> work =
        () ->
            OPTIONS.call(() -> {
              List<Pending<String>> forks =
                  IDS.stream().map(id -> BatchScope.fork(() -> findName(id))).toList();
              assertThat(forks.stream().map(Pending::get)).containsExactlyElementsOf(NAMES);
              try (var tasks = java.util.concurrent.StructuredTaskScope.<String>open()) {
                var subtasks = IDS.stream().map(id -> tasks.fork(() -> findName(id))).toList();
                tasks.join();
                return subtasks.stream().map(Supplier::get).toList();
              }
            });
    assertThat(traceStatements(NAMES, work)).containsExactly(20, 20);
  }

  @Test
  void map_moreExecutionsThanOneStatementHolds_splitsThem() throws Exception {
    List<Integer> items = TestDatabase.range(2_500);
    List<String> expected = items.stream().map(item -> "name" + item % 20).toList();
    assertThat(traceStatements(expected, () -> OPTIONS.map(items, item -> findName(item % 20))))
        .hasSize(database == TestDatabase.H2 ? 10 : 3);
  }

  @Test
  void map_manyParametersPerExecution_staysWithinTheDriversLimit() throws Exception {
    String sql = "select count(*) from customer where id in (?" + ",?".repeat(499) + ")";
    List<Integer> items = TestDatabase.range(150);
    List<List<String>> counts =
        OPTIONS.map(items, item -> query(sql, IntStream.range(item, item + 500).boxed().toArray()));
    assertThat(counts)
        .isEqualTo(items.stream().map(item -> List.of("" + Math.max(0, 20 - item))).toList());
  }

  private List<String> readPurchasesWithNames(int customerId) throws SQLException {
    try (Connection connection = dataSource.getConnection();
        PreparedStatement statement =
            connection.prepareStatement(
                "select customer_id from purchase where customer_id = ? order by id")) {
      statement.setInt(1, customerId);
      ResultSet rows = statement.executeQuery();
      List<String> names = new ArrayList<>();
      while (rows.next()) {
        names.add(findName(rows.getInt(1))); // As a row mapper would, with the outer result open.
      }
      return names;
    }
  }

  @Test
  void map_queriesInsideRowMappersInEightScopes_needOnlyTwoConnections() throws Exception {
    Object expected = NAMES.stream().map(name -> List.of(name, name, name)).toList();
    Callable<List<Integer>> request =
        () -> traceStatements(expected, () -> OPTIONS.map(IDS, this::readPurchasesWithNames));
    try (var clients = Executors.newVirtualThreadPerTaskExecutor()) {
      for (Future<List<Integer>> sizes : clients.invokeAll(Collections.nCopies(8, request))) {
        assertThat(sizes.get()).containsExactly(20, 20, 20, 20);
      }
    }
  }

  /** The subquery returns several rows, which is an error, for customer 7 only. */
  private static final String FAILS_FOR_SEVEN =
      "select (select p.id from purchase p where p.customer_id = c.id and (c.id = 7 or p.id = 3 * c.id))"
          + " from customer c where c.id = ?";

  private static Object queryOrGetState(Callable<List<String>> query) throws Exception {
    try {
      return query.call();
    } catch (SQLException e) {
      return e.getSQLState();
    }
  }

  @Test
  void map_oneExecutionFails_othersGetTheirRows() throws Exception {
    List<Object> expected = new ArrayList<>();
    for (int id : IDS) {
      expected.add(queryOrGetState(() -> query(FAILS_FOR_SEVEN, id)));
    }
    assertThat(expected).filteredOn(String.class::isInstance).hasSize(1);
    assertThat(OPTIONS.map(IDS, id -> queryOrGetState(() -> query(FAILS_FOR_SEVEN, id))))
        .isEqualTo(expected);
  }

  private Connection beginReadOnly() throws SQLException {
    Connection connection = dataSource.getConnection();
    connection.setReadOnly(true);
    connection.setAutoCommit(false);
    return connection;
  }

  @Test
  void map_insideReadOnlyTransaction_mergesOnItsConnection() throws Exception {
    try (Connection connection = beginReadOnly()) {
      BatchScope.Fn<Integer, String, SQLException> item =
          id -> {
            String name = query(connection, NAME_BY_ID, id).getFirst();
            assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isOne();
            return name;
          };
      assertThat(traceStatements(NAMES, () -> OPTIONS.serial().map(IDS, item))).containsExactly(20);
      connection.commit();
    }
  }

  @Test
  void map_mergedStatementFailsInTransaction_earlierCallersAreUnaffected() throws Exception {
    try (Connection connection = beginReadOnly()) {
      List<Object> outcomes =
          OPTIONS
              .serial()
              .map(
                  List.of(1, 2, 7),
                  id -> queryOrGetState(() -> query(connection, FAILS_FOR_SEVEN, id)));
      assertThat(outcomes).startsWith(List.of("3"), List.of("6")).last().isInstanceOf(String.class);
      connection.rollback();
    }
  }

  @Test
  void map_readCommittedTransactionPerTask_merges() throws Exception {
    BatchScope.Fn<Integer, String, SQLException> item =
        id -> {
          try (Connection connection = beginReadOnly()) {
            connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
            String name = query(connection, NAME_BY_ID, id).getFirst();
            connection.commit();
            return name;
          }
        };
    assertThat(traceStatements(NAMES, () -> OPTIONS.map(IDS, item))).containsExactly(20);
  }

  @Test
  void map_repeatableReadTransactionPerTask_runsDirectly() throws Exception {
    BatchScope.Fn<Integer, String, SQLException> item =
        id -> {
          try (Connection connection = beginReadOnly()) {
            connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            return query(connection, NAME_BY_ID, id).getFirst();
          }
        };
    assertThat(traceStatements(NAMES, () -> OPTIONS.map(IDS, item))).hasSize(20);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void map_taskWrites_readsItsOwnWrite(boolean autoCommit) throws Exception {
    List<String> seen =
        OPTIONS.map(
            IDS,
            id -> {
              try (Connection connection = dataSource.getConnection();
                  PreparedStatement update =
                      connection.prepareStatement(
                          "update customer set name = 'new' where id = ?")) {
                connection.setAutoCommit(autoCommit);
                update.setInt(1, id);
                update.executeUpdate();
                String name = query(connection, NAME_BY_ID, id).getFirst();
                if (!autoCommit) {
                  connection.rollback();
                }
                return name;
              }
            });
    assertThat(seen).containsOnly("new");
    assertThat(findName(3)).isEqualTo(autoCommit ? "new" : "name3");
  }

  @Test
  void execute_repeatedInOneScope_isNotCached() throws Exception {
    OPTIONS.run(() -> {
      assertThat(findName(1)).isEqualTo("name1");
      TestDatabase.execute(dataSource, "update customer set name = 'new'");
      assertThat(findName(1)).isEqualTo("new");
    });
  }

  @Test
  void scopeEnd_nothingWasClosed_returnsTheConnection() throws Exception {
    List<ResultSet> results =
        OPTIONS.map(
            IDS,
            id -> {
              PreparedStatement statement = dataSource.getConnection().prepareStatement(NAME_BY_ID);
              statement.setInt(1, id);
              return statement.executeQuery();
            });
    assertThat(results.getFirst().isClosed()).isTrue();
    assertThatThrownBy(results.getFirst()::next)
        .isInstanceOf(SQLException.class)
        .hasMessageContaining("BatchScope");
  }

  @Test
  void resultClosed_scopeStillOpen_returnsTheConnection() throws Exception {
    OPTIONS.run(() -> {
      BatchScope.map(IDS, this::findName);
      checkNoConnectionIsBorrowed();
    });
  }

  @Test
  void map_itemFailsWhileOthersHaveUnreadRows_returnsTheConnection() {
    assertThatThrownBy(() ->
            OPTIONS
                .serial()
                .map(
                    IDS,
                    id -> {
                      throw new IllegalStateException(findName(id));
                    }))
        .hasMessage("name0");
  }

  @Test
  void scopeTimeout_callWaitsForThePool_connectionIsReturnedLater() throws Exception {
    findName(0);
    try (var _ = pool.getConnection();
        var _ = pool.getConnection()) {
      assertThatThrownBy(() -> OPTIONS.timeout(Duration.ofMillis(200)).map(IDS, this::findName))
          .isInstanceOf(BatchTimeoutException.class);
    }
    Awaitility.await().until(() -> pool.getHikariPoolMXBean().getThreadsAwaitingConnection() == 0);
    Awaitility.await().untilAsserted(this::checkNoConnectionIsBorrowed);
    assertThat(OPTIONS.map(IDS, this::findName)).isEqualTo(NAMES);
  }

  @Test
  void cancel_executionIsQueued_failsOnlyThatOne() throws Exception {
    try (Connection connection = OPTIONS.call(dataSource::getConnection)) {
      OPTIONS
          .serial()
          .run(() -> {
            PreparedStatement statement = connection.prepareStatement(NAME_BY_ID);
            statement.setInt(1, 1);
            Pending<SQLException> cancelled =
                BatchScope.fork(
                    () -> catchThrowableOfType(SQLException.class, statement::executeQuery));
            Pending<String> sibling = BatchScope.fork(() -> findName(2));
            BatchScope.fork(() -> {
              statement.cancel();
              return null;
            });
            assertThat(cancelled.get().getSQLState()).isEqualTo("57014");
            assertThat(sibling.get()).isEqualTo("name2");
          });
    }
  }

  @Test
  void execute_withMaxRows_runsDirectlyAndLimitsEachCaller() throws Exception {
    BatchScope.Fn<Integer, Integer, SQLException> item =
        id -> {
          try (Connection connection = dataSource.getConnection();
              PreparedStatement statement =
                  connection.prepareStatement("select id from purchase where customer_id = ?")) {
            statement.setInt(1, id);
            statement.setMaxRows(2);
            return readAll(statement.executeQuery()).size();
          }
        };
    assertThat(traceStatements(Collections.nCopies(20, 2), () -> OPTIONS.map(IDS, item)))
        .hasSize(20);
  }

  @Test
  void trace_lockingQuery_namesTheReasonAndTheLine() throws Exception {
    Trace trace = Trace.record(() -> OPTIONS.map(IDS, id -> query(NAME_BY_ID + " for update", id)));
    assertThatThrownBy(trace::assertBatched)
        .hasMessageContainingAll("repeated statement", "keyword FOR", "AbstractShopTest.java");
  }

  @Test
  void trace_loopInsideBatchFunction_failsBothAssertions() throws Exception {
    Loader<Integer, String> names =
        Loader.of(
            BatchFunction.positional(ids -> {
              List<String> found = new ArrayList<>();
              for (int id : ids) {
                found.add(findName(id));
              }
              return found;
            }));
    Trace trace = Trace.record(() -> OPTIONS.map(IDS, names::load));
    assertThatThrownBy(trace::assertBatched).hasMessageContainingAll(NAME_BY_ID, "sent 20 times");
    assertThatThrownBy(() -> trace.assertStatementsAtMost(19)).hasMessageContaining("saw 20");
    trace.assertStatementsAtMost(20);
  }

  @Test
  void trace_outsideAnyScope_recordsStatementsWithoutValues() throws Exception {
    Trace trace = Trace.record(() -> query("select id from customer where name = ?", "secret"));
    assertThat(trace.statements())
        .singleElement()
        .extracting(StatementEvent::sql)
        .isEqualTo("select id from customer where name = ?");
    assertThat(trace.timeline() + trace.html()).contains("from customer").doesNotContain("secret");
  }

  @Test
  void prepareStatement_outsideAnyScope_isTheDriversOwn() throws Exception {
    try (Connection wrapped = dataSource.getConnection();
        Connection plain = pool.getConnection()) {
      assertThat(wrapped.prepareStatement(NAME_BY_ID))
          .hasSameClassAs(plain.prepareStatement(NAME_BY_ID));
    }
  }

  @Test
  void map_parametersThatLookLikeSql_stayValues() throws Exception {
    List<String> names =
        List.of("name1", "' or '1'='1", "?", "\\", "{\"a\",NULL}", "NULL", "name2");
    assertThat(
            OPTIONS
                .map(names, name -> query("select id from customer where name = ?", name))
                .stream()
                .flatMap(List::stream))
        .containsExactly("1", "2");
  }
}
