package dev.batten.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.examples.BlogRepository.User;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;

/** The examples of docs/context.md. */
class ContextExamplesTest extends AbstractExamplesTest {
  static final ScopedValue<String> TENANT = ScopedValue.newInstance();
  static final ThreadLocal<String> REGION = new InheritableThreadLocal<>();

  @Test
  void propagate_differentTenants_makesOneCallPerTenant() {
    Loader<Long, String> plans = Loader.of(ids -> findPlans(TENANT.get(), ids));
    BatchScope.Options requests = BatchScope.options().propagate(TENANT);

    List<String> found =
        requests.map(
            List.of("north", "south", "north"),
            tenant -> ScopedValue.where(TENANT, tenant).call(() -> plans.load(1L)));

    assertThat(found).containsExactly("north 1", "south 1", "north 1");
    assertThat(plans.stats().calls()).isEqualTo(2);
  }

  @Test
  void load_mdcEntrySet_propagatesToBatchFunction() {
    Loader<Long, String> requestIds =
        Loader.of(
            BatchFunction.positional(ids -> ids.stream().map(_ -> MDC.get("request")).toList()));

    List<String> seen;
    try (var _ = MDC.putCloseable("request", "7f3a")) {
      seen = BatchScope.map(posts, post -> requestIds.load(post.id()));
    }

    assertThat(seen).containsOnly("7f3a");
  }

  @Test
  void map_serialScope_sharesUnsynchronizedList() {
    List<String> names = new ArrayList<>(); // not thread-safe
    BatchScope.options().serial().map(posts, post -> names.add(users.load(post.authorId()).name()));

    assertThat(names).hasSize(1_000);
    assertThat(repository.getQuerySizes()).containsExactly(100);
  }

  @Test
  void map_inTransaction_readsUncommittedRows() throws SQLException {
    Loader<Long, Integer> stock = Loader.of(ContextExamplesTest::findStock);
    List<Long> items = List.of(1L, 2L);

    try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:")) {
      update(connection, "create table stock (item bigint primary key, amount int)");
      connection.setAutoCommit(false);
      List<Integer> amounts =
          ScopedValue.where(ConnectionBridge.CONNECTION, connection)
              .call(() -> {
                update(connection, "insert into stock values (1, 10), (2, 20)");
                return BatchScope.map(items, stock::load); // one query; it sees both rows
              });
      connection.rollback();

      assertThat(amounts).containsExactly(10, 20);
      assertThat(stock.stats().calls()).isOne();
      assertThat(
              ScopedValue.where(ConnectionBridge.CONNECTION, connection)
                  .call(() -> findStock(items)))
          .isEmpty();
    }
  }

  @Test
  void map_inheritableThreadLocalSet_tasksInheritIt() {
    try {
      REGION.set("eu"); // an InheritableThreadLocal
      List<String> regions = BatchScope.map(posts, _ -> REGION.get());

      assertThat(regions).containsOnly("eu");
    } finally {
      REGION.remove();
    }
  }

  @Test
  void propagate_bridgeAsOption_bindsConnectionInTasks() throws SQLException {
    BatchScope.Options requests = BatchScope.options().propagate(new ConnectionBridge());

    try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:")) {
      List<Connection> connections =
          ScopedValue.where(ConnectionBridge.CONNECTION, connection)
              .call(() -> requests.map(List.of(1, 2), _ -> ConnectionBridge.CONNECTION.get()));

      assertThat(connections).containsExactly(connection, connection);
    }
  }

  @Test
  void ignoreTransaction_tasksInOwnTransactions_makesOneCall() throws SQLException {
    Loader<Long, User> remoteUsers =
        Loader.builder().ignoreTransaction().build(repository::findUsers);

    BatchScope.map(
        List.of(1L, 2L, 3L),
        id -> {
          try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:")) {
            return ScopedValue.where(ConnectionBridge.CONNECTION, connection)
                .call(() -> remoteUsers.load(id));
          }
        });

    assertThat(repository.getQuerySizes()).containsExactly(3);
  }

  private static Map<Long, Integer> findStock(List<Long> items) throws SQLException {
    Map<Long, Integer> amounts = new HashMap<>();
    String sql = "select item, amount from stock where item = any(?)";
    try (var query = ConnectionBridge.CONNECTION.get().prepareStatement(sql)) {
      query.setObject(1, items.toArray(Long[]::new));
      try (var rows = query.executeQuery()) {
        while (rows.next()) {
          amounts.put(rows.getLong(1), rows.getInt(2));
        }
      }
    }
    return amounts;
  }

  private static void update(Connection connection, String sql) throws SQLException {
    try (var statement = connection.createStatement()) {
      statement.executeUpdate(sql);
    }
  }

  private static Map<Long, String> findPlans(String tenant, List<Long> ids) {
    Map<Long, String> plans = new HashMap<>();
    ids.forEach(id -> plans.put(id, tenant + " " + id));
    return plans;
  }
}
