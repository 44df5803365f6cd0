package dev.batten.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Batcher;
import dev.batten.Loader;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoaderMetricsTest {

  private final MeterRegistry registry = new SimpleMeterRegistry();

  private static Loader<Integer, Integer> newLoader(String name) {
    return Loader.builder()
        .name(name)
        .maxBatchSize(2000)
        .build(BatchFunction.positional(keys -> keys));
  }

  private double getCount(String meter, String... tags) {
    return registry.get("batten.loader." + meter).tags(tags).functionCounter().count();
  }

  @Test
  void counters_afterLoads_matchStatistics() {
    Loader<Integer, Integer> users = newLoader("users");
    Loader<Integer, Integer> orders = newLoader("orders");
    new LoaderMetrics(List.of(users, orders)).bindTo(registry);

    BatchScope.options().serial().map(List.of(1, 2, 3, 3, 1), users::load);
    users.load(9);

    assertThat(getCount("loads", "loader", "users")).isEqualTo(6);
    assertThat(getCount("hits", "loader", "users")).isEqualTo(2);
    assertThat(getCount("keys", "loader", "users")).isEqualTo(4);
    assertThat(getCount("scopeless", "loader", "users")).isEqualTo(1);
    assertThat(getCount("calls", "loader", "users", "reason", "checkpoint")).isEqualTo(1);
    assertThat(getCount("calls", "loader", "users", "reason", "direct")).isEqualTo(1);
    assertThat(getCount("calls", "loader", "users", "reason", "window")).isZero();
    assertThat(getCount("loads", "loader", "orders")).isZero();
  }

  @ParameterizedTest
  @CsvSource({"1, 1", "2, 2", "3, 4", "4, 4", "1024, 1024", "1025, more"})
  void batches_oneCall_countsInOneBucket(int size, String bucket) {
    Loader<Integer, Integer> users = newLoader("users");
    new LoaderMetrics(List.of(users)).bindTo(registry);

    BatchScope.run(() -> users.loadAll(IntStream.range(0, size).boxed().toList()));

    assertThat(registry.get("batten.loader.batches").functionCounters())
        .filteredOn(counter -> counter.count() > 0)
        .extracting(counter -> counter.getId().getTag("size"), FunctionCounter::count)
        .containsExactly(tuple(bucket, 1.0));
  }

  @Test
  void failures_callThrows_countsCallAndKeys() {
    Loader<Integer, Integer> failingLoader =
        Loader.builder()
            .name("broken")
            .build(_ -> {
              throw new IllegalStateException("down");
            });
    new LoaderMetrics(List.of(failingLoader)).bindTo(registry);

    assertThatThrownBy(() -> BatchScope.run(() -> failingLoader.loadAll(List.of(1, 2))))
        .hasMessage("down");

    assertThat(getCount("failures")).isEqualTo(1);
    assertThat(getCount("failed.keys")).isEqualTo(2);
  }

  @Test
  void counters_batcher_countEachItem() {
    Loader<Integer, Integer> users = newLoader("users");
    Batcher<String, String> inserts = Batcher.builder().name("inserts").build(items -> items);
    new LoaderMetrics(List.of(users), List.of(inserts)).bindTo(registry);

    BatchScope.options().serial().map(List.of("a", "a", "b"), inserts::submit);

    assertThat(getCount("keys", "loader", "inserts")).isEqualTo(3);
    assertThat(getCount("keys", "loader", "users")).isZero();
  }

  @Test
  void counters_sameName_sumDistinctLoaders() {
    Loader<Integer, Integer> first = newLoader("users");
    Loader<Integer, Integer> second = newLoader("users");
    new LoaderMetrics(List.of(first, second, first)).bindTo(registry);

    BatchScope.run(() -> first.load(second.load(1)));

    assertThat(getCount("loads")).isEqualTo(2);
  }

  @Test
  void counters_binderCollected_keepCounting() {
    Loader<Integer, Integer> users = newLoader("users");
    var binder = new WeakReference<>(bind(users));
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> {
          System.gc();
          return binder.refersTo(null);
        });

    BatchScope.run(() -> users.load(1));

    assertThat(getCount("loads")).isEqualTo(1);
  }

  private LoaderMetrics bind(Loader<?, ?> loader) {
    var binder = new LoaderMetrics(List.of(loader));
    binder.bindTo(registry);
    return binder;
  }
}
