package dev.batten.spring.internal.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.MissingKeyException;
import dev.batten.spring.testing.TestDatabase;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Phaser;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Tests the propagation of JDBC transactions, without an application context. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class JdbcTransactionTest {

  private static final List<Integer> IDS = List.of(1, 2, 3, 4, 5);

  private final BatchScope.Options options = BatchScope.options().window(Duration.ofHours(1));
  private final List<String> log = new CopyOnWriteArrayList<>();
  private TestDatabase database;
  private HikariDataSource pool;
  private JdbcClient jdbc;
  private Loader<Integer, Integer> rows;

  TestDatabase createDatabase() {
    return TestDatabase.createH2();
  }

  @BeforeAll
  void connect() {
    database = createDatabase();
    pool = database.createPool(1);
    jdbc = JdbcClient.create(pool);
    jdbc.sql("create table item (id int primary key)").update();
  }

  @AfterAll
  void disconnect() {
    pool.close();
    database.close();
  }

  @BeforeEach
  void reset() {
    log.clear();
    jdbc.sql("delete from item").update();
    rows = newRowLoader(jdbc);
  }

  private static Loader<Integer, Integer> newRowLoader(JdbcClient jdbc) {
    return Loader.of(
        BatchFunction.keyedBy(
            ids ->
                jdbc.sql("select id from item where id in (:ids)")
                    .param("ids", ids)
                    .query(Integer.class)
                    .list(),
            id -> id));
  }

  private int insert(int id) {
    return jdbc.sql("insert into item values (?)").param(id).update();
  }

  private List<Integer> queryStoredIds() {
    return jdbc.sql("select id from item order by id").query(Integer.class).list();
  }

  private static TransactionTemplate newTemplate(DataSource source, Propagation propagation) {
    var template = new TransactionTemplate(new JdbcTransactionManager(source));
    template.setPropagationBehavior(propagation.value());
    return template;
  }

  private TransactionTemplate newTemplate(Propagation propagation) {
    return newTemplate(pool, propagation);
  }

  private void runInTransaction(Runnable body) {
    newTemplate(Propagation.REQUIRED).executeWithoutResult(_ -> body.run());
    assertThat(TransactionThreadState.read()).isEqualTo(TransactionThreadState.NONE);
  }

  private static boolean afterCommit(Runnable hook) {
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void afterCommit() {
            hook.run();
          }
        });
    return true;
  }

  @Test
  void map_uncommittedRows_readsInOneQueryAndRollsBack() {
    newTemplate(Propagation.REQUIRED)
        .executeWithoutResult(status -> {
          IDS.forEach(this::insert);
          options.map(
              IDS, id -> insert(rows.load(id) + 10) > 0 && afterCommit(() -> log.add("committed")));
          assertThat(queryStoredIds()).hasSize(10);
          status.setRollbackOnly();
        });

    assertThat(rows.stats().calls()).isEqualTo(1);
    assertThat(queryStoredIds()).isEmpty();
    assertThat(log).isEmpty();
  }

  @Test
  void map_failingTask_rollsBackAndNotifiesAllHooks() {
    assertThatThrownBy(() ->
            runInTransaction(() ->
                options.map(
                    IDS,
                    id -> {
                      insert(id);
                      TransactionSynchronizationManager.registerSynchronization(
                          new TransactionSynchronization() {
                            @Override
                            public void afterCompletion(int status) {
                              log.add(status == STATUS_ROLLED_BACK ? "rolled back" : "other");
                            }
                          });
                      return rows.load(-id);
                    })))
        .isInstanceOf(MissingKeyException.class);

    assertThat(queryStoredIds()).isEmpty();
    assertThat(log).hasSize(5).containsOnly("rolled back");
  }

  @Test
  void map_hooksOfTasksAndCalls_runOnceInRegistrationOrder() {
    Loader<Integer, Boolean> hookLoader =
        Loader.of(_ -> Map.of(0, afterCommit(() -> log.add("call"))));

    runInTransaction(() -> {
      afterCommit(() -> log.add("before"));
      options.map(
          List.of(1, 2),
          id -> {
            afterCommit(() -> log.add("a" + id));
            hookLoader.load(0);
            return afterCommit(() -> log.add("b" + id));
          });
      afterCommit(() -> log.add("after"));
      assertThat(log).isEmpty();
    });

    assertThat(log).containsExactly("before", "a1", "a2", "call", "b1", "b2", "after");
  }

  @Test
  void commit_nestedMapsAndUnreadForks_runsTheirHooks() {
    runInTransaction(() ->
        options.run(() -> {
          BatchScope.map(
              IDS,
              _ ->
                  BatchScope.map(
                      IDS, id -> rows.find(id).isEmpty() && afterCommit(() -> log.add("map"))));
          var _ = BatchScope.fork(() -> afterCommit(() -> log.add("fork")));
        }));

    assertThat(log).hasSize(26).endsWith("fork");
    assertThat(rows.stats().calls()).isEqualTo(1);
  }

  @Test
  void map_transactionAttributes_reachTasks() {
    TransactionTemplate report = newTemplate(Propagation.REQUIRED);
    report.setName("report");
    report.setReadOnly(true);
    report.setIsolationLevel(Connection.TRANSACTION_SERIALIZABLE);

    List<TransactionThreadState.Attributes> seen =
        report.execute(_ -> options.map(IDS, _ -> TransactionThreadState.Attributes.read()));

    assertThat(seen)
        .containsOnly(
            new TransactionThreadState.Attributes(
                true, "report", true, Connection.TRANSACTION_SERIALIZABLE));
  }

  @Test
  void map_taskJoinsTransaction_batchesAndMarksRollback() {
    assertThatExceptionOfType(UnexpectedRollbackException.class)
        .isThrownBy(() ->
            runInTransaction(() ->
                options.map(
                    IDS,
                    id ->
                        newTemplate(Propagation.MANDATORY)
                            .execute(status -> {
                              insert(id);
                              status.setRollbackOnly();
                              return rows.load(id);
                            }))));

    assertThat(rows.stats().calls()).isEqualTo(1);
    assertThat(queryStoredIds()).isEmpty();
  }

  @Test
  void map_transactionPerTask_doesNotDeadlockPoolOfOne() {
    List<Integer> ids = IntStream.range(0, 30).boxed().toList();

    List<List<Integer>> seen =
        options.map(
            ids,
            id ->
                newTemplate(Propagation.REQUIRED)
                    .execute(_ -> {
                      insert(id);
                      insert(rows.load(id) + 100);
                      return BatchScope.map(List.of(id, id + 100), rows::load);
                    }));

    assertThat(seen).isEqualTo(ids.stream().map(id -> List.of(id, id + 100)).toList());
    assertThat(queryStoredIds()).hasSize(60);
  }

  @Test
  void map_requiresNewInTask_isIsolatedFromOuterTransaction() {
    try (HikariDataSource twoConnectionPool = database.createPool(2)) {
      JdbcClient client = JdbcClient.create(twoConnectionPool);
      Loader<Integer, Integer> loader = newRowLoader(client);

      newTemplate(twoConnectionPool, Propagation.REQUIRED)
          .executeWithoutResult(status -> {
            client.sql("insert into item values (0)").update();
            options.map(
                IDS,
                id -> {
                  assertThat(loader.find(0)).isPresent();
                  newTemplate(twoConnectionPool, Propagation.REQUIRES_NEW)
                      .executeWithoutResult(_ -> {
                        client.sql("insert into item values (?)").param(id).update();
                        assertThat(loader.find(0)).isEmpty();
                        BatchScope.map(
                            List.of(id),
                            ownId ->
                                afterCommit(() -> log.add("inner " + ownId))
                                    && loader.load(ownId) > 0);
                      });
                  return afterCommit(() -> log.add("outer")) && loader.load(0) == 0;
                });
            status.setRollbackOnly();
          });
    }

    assertThat(queryStoredIds()).isEqualTo(IDS);
    assertThat(log).containsExactly("inner 1", "inner 2", "inner 3", "inner 4", "inner 5");
  }

  @Test
  void map_taskSuspendsTransaction_doesNotSeeItsRows() {
    try (HikariDataSource twoConnectionPool = database.createPool(2)) {
      JdbcClient client = JdbcClient.create(twoConnectionPool);
      Loader<Integer, Integer> loader = newRowLoader(client);

      List<Boolean> seen =
          newTemplate(twoConnectionPool, Propagation.REQUIRED)
              .execute(_ -> {
                client.sql("insert into item values (0)").update();
                return options.map(
                    List.of(Propagation.SUPPORTS, Propagation.NOT_SUPPORTED, Propagation.SUPPORTS),
                    propagation ->
                        newTemplate(twoConnectionPool, propagation)
                            .execute(_ -> loader.find(0).isPresent()));
              });

      assertThat(seen).containsExactly(true, false, true);
    }
  }

  @Test
  void map_rollbackToSavepoint_keepsSiblingWrites() {
    runInTransaction(() ->
        options.map(
            IDS,
            id ->
                newTemplate(Propagation.NESTED)
                    .execute(status -> {
                      insert(id);
                      if (id % 2 == 1) {
                        status.setRollbackOnly();
                      }
                      assertThat(rows.load(id)).isEqualTo(id);
                      return BatchScope.map(List.of(id), rows::load);
                    })));

    assertThat(queryStoredIds()).containsExactly(2, 4);
  }

  @Test
  void map_secondDataSourceInTask_isSharedAndReleased() {
    try (HikariDataSource second = database.createPool(1)) {
      Supplier<Connection> connection = () -> DataSourceUtils.getConnection(second);

      runInTransaction(() -> {
        List<Connection> used =
            options.map(IDS, id -> rows.find(id).isEmpty() ? connection.get() : null);
        assertThat(used).containsOnly(connection.get());
      });

      assertThat(second.getHikariPoolMXBean().getActiveConnections()).isZero();
    }
  }

  @Test
  void map_taskSuspendsTransaction_suspendsSiblingResources() {
    try (HikariDataSource second = database.createPool(1)) {
      runInTransaction(() -> {
        TransactionSynchronizationManager.bindSynchronizedResource("owner's", 1);
        options.map(
            IDS,
            id -> {
              TransactionSynchronizationManager.bindSynchronizedResource("task " + id, 1);
              rows.find(id);
              newTemplate(second, Propagation.REQUIRES_NEW)
                  .executeWithoutResult(_ ->
                      assertThat(TransactionThreadState.getBoundResources())
                          .doesNotContainKeys("owner's", "task 1", "task 5"));
              return assertThat(TransactionThreadState.getBoundResources())
                  .containsKeys("owner's", "task 1", "task 5");
            });
      });
    }
  }

  @Test
  void map_insideHook_batches() {
    try (HikariDataSource second = database.createPool(1)) {
      runInTransaction(() -> {
        options.map(IDS, this::insert);
        afterCommit(() -> {
          log.add("committed " + options.map(IDS, rows::load));
          newTemplate(second, Propagation.REQUIRES_NEW)
              .executeWithoutResult(_ -> options.map(IDS, id -> id));
        });
        TransactionSynchronizationManager.registerSynchronization(
            new TransactionSynchronization() {
              @Override
              public void afterCompletion(int status) {
                log.add("completed " + options.map(IDS, rows::load));
              }
            });
      });
    }

    assertThat(log).containsExactly("committed " + IDS, "completed " + IDS);
    assertThat(rows.stats().calls()).isEqualTo(2);
  }

  @Test
  void map_laterTransactionInSameScope_bypassesCache() {
    options.run(() -> {
      runInTransaction(
          () -> assertThat(BatchScope.map(IDS, rows::find)).containsOnly(Optional.empty()));
      IDS.forEach(this::insert);
      runInTransaction(() -> assertThat(BatchScope.map(IDS, rows::load)).isEqualTo(IDS));
    });

    assertThat(rows.stats().calls()).isEqualTo(2);
  }

  @Test
  void load_sharedLoader_runsInTransaction() {
    Loader<Integer, Integer> shared =
        Loader.builder().shared().build(BatchFunction.keyedBy(_ -> queryStoredIds(), id -> id));

    runInTransaction(() -> {
      IDS.forEach(this::insert);
      assertThat(options.map(IDS, shared::load)).isEqualTo(IDS);
      assertThat(shared.load(1)).isEqualTo(1);
    });
  }

  @Test
  void map_connectionWithoutTransaction_isPropagated() {
    newTemplate(Propagation.SUPPORTS)
        .executeWithoutResult(_ -> {
          IDS.forEach(this::insert);
          assertThat(options.map(IDS, rows::load)).isEqualTo(IDS);
        });

    assertThat(rows.stats().calls()).isEqualTo(1);
    assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isZero();
  }

  @Test
  void map_thousandsOfTasks_runsEveryHook() {
    List<Integer> ids = IntStream.range(0, 3000).boxed().toList();
    List<Integer> hookedIds = new ArrayList<>();

    runInTransaction(() ->
        options.map(ids, id -> afterCommit(() -> hookedIds.add(id)) && rows.find(id).isEmpty()));

    assertThat(hookedIds).isEqualTo(ids);
    assertThat(rows.stats().calls()).isEqualTo(3);
  }

  @Test
  void map_concurrentTransactions_stayIsolated() {
    try (HikariDataSource twoConnectionPool = database.createPool(2)) {
      JdbcClient client = JdbcClient.create(twoConnectionPool);
      Loader<Integer, Integer> loader = newRowLoader(client);
      var phaser = new Phaser(2);

      List<List<Optional<Integer>>> seen =
          options.map(
              List.of(1, 2),
              ownId ->
                  newTemplate(twoConnectionPool, Propagation.REQUIRED)
                      .execute(_ -> {
                        client.sql("insert into item values (?)").param(ownId).update();
                        phaser.arriveAndAwaitAdvance();
                        List<Optional<Integer>> found = BatchScope.map(List.of(1, 2), loader::find);
                        phaser.arriveAndAwaitAdvance();
                        return found;
                      }));

      assertThat(seen)
          .containsExactly(
              List.of(Optional.of(1), Optional.empty()), List.of(Optional.empty(), Optional.of(2)));
    }
  }
}
