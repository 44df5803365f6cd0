package dev.batten.internal.context;

import static dev.batten.testing.Await.waitUntil;
import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestKeys.toResultMap;
import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static dev.batten.testing.TestOptions.HOUR;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static dev.batten.testing.TestWork.callWithThreadLocal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.MissingKeyException;
import dev.batten.Pending;
import dev.batten.spi.ScopeHandle;
import dev.batten.testing.AbstractThreadKindTest;
import dev.batten.testing.AsyncTask;
import dev.batten.testing.TestBridge;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A JDBC connection in a ThreadLocal as the exclusive resource, from a pool of one. */
abstract class AbstractTransactionTest extends AbstractThreadKindTest {

  private final HikariDataSource pool = new HikariDataSource();
  private final Loader<Integer, String> notes = Loader.of(this::select);

  AbstractTransactionTest(String url) {
    pool.setJdbcUrl(url);
    pool.setMaximumPoolSize(1);
  }

  @BeforeEach
  void createTable() throws Exception {
    callWithConnection(db ->
        db.prepareStatement("create local temporary table note (id int primary key)").execute());
  }

  @AfterEach
  void closePool() {
    pool.close();
  }

  /** Uses the thread's transaction if it has one, as a framework's data source does. */
  private <T> T callWithConnection(BatchScope.Fn<Connection, T, SQLException> work)
      throws SQLException {
    if (TestBridge.TRANSACTION.get() instanceof Connection current) {
      return work.apply(current);
    }
    try (Connection own = pool.getConnection()) {
      return work.apply(own);
    }
  }

  private <T> T callInTransaction(boolean commit, Callable<T> work) throws Exception {
    try (Connection db = pool.getConnection()) {
      db.setAutoCommit(false);
      T result = callWithThreadLocal(TestBridge.TRANSACTION, db, work);
      if (commit) {
        db.commit();
      } else {
        db.rollback();
      }
      return result;
    }
  }

  private int insert(int id) throws SQLException {
    return callWithConnection(db -> {
      try (var insert = db.prepareStatement("insert into note values (?)")) {
        insert.setInt(1, id);
        insert.executeUpdate();
        return id;
      }
    });
  }

  private Map<Integer, String> select(List<Integer> ids) throws SQLException {
    return callWithConnection(db -> {
      try (var select = db.prepareStatement("select id from note where id = any(?)")) {
        select.setArray(1, db.createArrayOf("integer", ids.toArray()));
        var found = new HashMap<Integer, String>();
        for (var rows = select.executeQuery(); rows.next(); ) {
          found.put(rows.getInt(1), "v" + rows.getInt(1));
        }
        return found;
      }
    });
  }

  private List<String> writeAndLoadInTasks() throws SQLException {
    insert(99);
    return BatchScope.map(range(10), i -> notes.loadAll(List.of(insert(i), 99)).getFirst());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void map_inTransaction_runsTasksAndCallsInIt(boolean commit) throws Exception {
    assertThat(callInTransaction(commit, this::writeAndLoadInTasks)).isEqualTo(expectedValues(10));
    assertThat(notes.stats().calls()).isEqualTo(1);
    assertThat(select(range(100))).hasSize(commit ? 11 : 0);
  }

  @Test
  void map_transactionBegunInScope_cachesNothingBeyondIt() throws Exception {
    NO_WINDOW.run(() -> {
      assertThat(notes.find(0)).isEmpty();
      assertThat(callInTransaction(false, this::writeAndLoadInTasks)).isEqualTo(expectedValues(10));
      assertThat(notes.findAll(range(100))).isEmpty();
    });
    assertThat(notes.stats().calls()).isEqualTo(3);
  }

  @Test
  void get_transactionBegunAfterDefer_needsNoSecondConnection() throws Exception {
    insert(0);
    insert(1);
    List<String> values =
        NO_WINDOW.map(
            range(2),
            i -> {
              Pending<String> note = notes.defer(i);
              return callInTransaction(false, note::get);
            });
    assertThat(values).isEqualTo(expectedValues(2));
  }

  @Test
  void get_transactionBegunAfterDefer_keepsDeferringIdentity() throws Exception {
    var tenant = new ThreadLocal<String>();
    Loader<Integer, String> tenants = Loader.of(keys -> toResultMap(keys, _ -> tenant.get()));
    String seen =
        NO_WINDOW
            .propagate(tenant)
            .call(() -> {
              Pending<String> north = callWithThreadLocal(tenant, "north", () -> tenants.defer(1));
              return callWithThreadLocal(
                  tenant, "south", () -> callInTransaction(false, north::get));
            });
    assertThat(seen).isEqualTo("north");
  }

  @Test
  void loadAndFork_transactionBegunInScope_runOnCallerThread() throws Exception {
    Loader<Integer, Thread> threads =
        Loader.of(keys -> toResultMap(keys, _ -> Thread.currentThread()));
    Callable<String> work =
        () -> {
          assertThat(List.of(threads.load(1), BatchScope.fork(Thread::currentThread).get()))
              .containsOnly(Thread.currentThread());
          notes.prime(2, "uncommitted");
          return notes.load(insert(1));
        };
    CHECKPOINT_ONLY.run(() -> {
      assertThat(notes.find(1)).isEmpty();
      assertThat(callInTransaction(false, work)).isEqualTo("v1");
      assertThat(notes.findAll(List.of(1, 2))).isEmpty();
    });
  }

  @Test
  void get_transactionBegunInSerialScope_throws() throws Exception {
    NO_WINDOW
        .serial()
        .run(() -> {
          var sibling = BatchScope.fork(() -> "ran");
          assertThatThrownBy(() -> callInTransaction(false, sibling::get))
              .isInstanceOf(IllegalStateException.class)
              .hasMessageContaining("begun another");
          assertThat(sibling.get()).isEqualTo("ran");
        });
  }

  @Test
  void invalidate_transactionBegunInScope_reachesScopeCache() throws Exception {
    NO_WINDOW.run(() -> {
      assertThat(notes.find(1)).isEmpty();
      callInTransaction(
          true,
          () -> {
            notes.invalidate(insert(1));
            return null;
          });
      assertThat(notes.find(1)).hasValue("v1");
    });
  }

  @Test
  void map_transactionPerItem_doesNotExhaustPool() throws Exception {
    var rows =
        NO_WINDOW.map(
            range(10),
            i ->
                callInTransaction(
                    true, () -> notes.load(insert(i)) + BatchScope.map(List.of(i), notes::load)));
    assertThat(rows).hasSize(10).endsWith("v9[v9]");
  }

  @Test
  void map_itemFails_leavesConnectionUsable() throws Exception {
    Callable<String> work =
        () -> {
          assertThatThrownBy(() ->
                  BatchScope.map(
                      range(5), i -> notes.load(i == 3 ? 77 : insert(i)) + notes.find(50 + i)))
              .isInstanceOf(MissingKeyException.class);
          return notes.load(insert(8));
        };
    assertThat(callInTransaction(false, work)).isEqualTo("v8");
  }

  @Test
  void load_sharedLoaderInTransaction_joinsItWithoutPermit() throws Exception {
    Loader<Integer, String> shared =
        Loader.builder().shared().maxConcurrentCalls(1).build(this::select);
    AsyncTask<Optional<String>> externalCaller =
        callInTransaction(
            false,
            () -> {
              insert(1);
              var needsTheConnection = AsyncTask.start(() -> shared.find(1));
              waitUntil(() -> pool.getHikariPoolMXBean().getThreadsAwaitingConnection() == 1);
              assertThat(shared.load(1)).isEqualTo("v1");
              assertThat(BatchScope.map(List.of(1, 1), shared::load)).containsOnly("v1");
              return needsTheConnection;
            });
    assertThat(externalCaller.get()).isEmpty();
  }

  @Test
  void load_loaderWithTimeout_staysInTransaction() throws Exception {
    Loader<Integer, String> timed = Loader.builder().timeout(HOUR).build(this::select);
    assertThat(
            callInTransaction(
                false, () -> timed.load(insert(1)) + BatchScope.map(List.of(1), timed::load)))
        .isEqualTo("v1[v1]");
  }

  @Test
  void mapping_inTransaction_runsInIt() throws Exception {
    Callable<List<String>> work =
        () ->
            BatchScope.map(range(10), this::insert).stream()
                .gather(BatchScope.mapping(5, notes::load))
                .toList();
    assertThat(callInTransaction(false, work)).isEqualTo(expectedValues(10));
    assertThat(notes.stats().calls()).isEqualTo(2);
  }

  @Test
  void handle_callerInTransaction_runsWorkOnCallerThread() throws Exception {
    var seen = new ArrayList<Object>();
    try (ScopeHandle handle = CHECKPOINT_ONLY.open()) {
      callInTransaction(
          false,
          () -> {
            handle.fork(() -> seen.add(Thread.currentThread()));
            handle.load(notes, insert(1), (value, _) -> seen.add(value));
            return seen.add(handle.call(() -> notes.load(1)));
          });
    }
    assertThat(seen).containsExactly(Thread.currentThread(), "v1", "v1");
  }

  @Test
  void map_bridgeRejectsTransaction_throws() {
    assertThatThrownBy(() ->
            callWithThreadLocal(
                TestBridge.TRANSACTION,
                TestBridge.UNSUPPORTED,
                () -> BatchScope.map(range(3), loader::load)))
        .hasMessage("This transaction cannot be propagated");
  }
}
