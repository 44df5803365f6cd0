package dev.batten.graphql;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.LoaderStats;
import dev.batten.MissingKeyException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.dataloader.DataLoader;
import org.dataloader.DataLoaderFactory;
import org.dataloader.MappedBatchLoader;
import org.junit.jupiter.api.Test;

/** Runs the examples of docs/from-java-dataloader.md. */
class MigrationExamplesTest {
  record User(long id, long managerId) {}

  private final List<List<?>> queries = new CopyOnWriteArrayList<>();

  /** There are ten users, each managed by the next. */
  private Map<Long, User> findUsers(List<Long> ids) {
    queries.add(ids);
    return ids.stream().filter(id -> id < 10).collect(toMap(id -> id, id -> new User(id, id + 1)));
  }

  private final Loader<Long, User> users = Loader.of(ids -> findUsers(ids));

  private User findManager(long id) {
    return users.load(users.load(id).managerId());
  }

  @Test
  void load_nested_equalsChainOfFutures() {
    MappedBatchLoader<Long, User> function =
        ids -> CompletableFuture.completedFuture(findUsers(List.copyOf(ids)));
    DataLoader<Long, User> loader = DataLoaderFactory.newMappedDataLoader(function);

    CompletableFuture<User> manager =
        loader.load(1L).thenCompose(user -> loader.load(user.managerId()));
    loader.dispatchAndJoin();

    assertThat(BatchScope.call(() -> findManager(1))).isEqualTo(manager.join());
    assertThat(queries).containsExactly(List.of(1L), List.of(2L), List.of(1L), List.of(2L));
  }

  @Test
  void load_missingKey_throwsWhereFindIsEmpty() {
    BatchScope.run(() -> {
      Optional<User> user = users.find(99L);
      Map<Long, User> present = users.findAll(List.of(1L, 99L));

      assertThat(user).isEmpty();
      assertThat(present).containsOnlyKeys(1L);
      assertThatThrownBy(() -> users.load(99L)).isInstanceOf(MissingKeyException.class);
    });
  }

  @Test
  void perKey_oneKeyFails_completesOthers() {
    Loader<String, Integer> numbers =
        Loader.of(
            BatchFunction.perKey((keys, results) -> {
              for (String key : keys) {
                try {
                  results.put(key, Integer.valueOf(key));
                } catch (NumberFormatException e) {
                  results.fail(key, e);
                }
              }
            }));

    BatchScope.run(() -> {
      var bad = numbers.defer("one");
      assertThat(numbers.load("1")).isEqualTo(1);
      assertThatThrownBy(bad::get).isInstanceOf(NumberFormatException.class);
    });
    assertThat(numbers.stats().calls()).isEqualTo(1);
  }

  @Test
  void stats_defaultLoader_reportsHitRate() {
    BatchScope.call(() -> users.loadAll(List.of(1L, 2L, 1L, 2L)));

    LoaderStats stats = users.stats();
    double hitRate = stats.hitRate();

    assertThat(hitRate).isEqualTo(0.5);
  }
}
