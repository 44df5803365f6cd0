package dev.batten;

import static dev.batten.testing.TestKeys.newEchoLoader;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static dev.batten.testing.TestWork.loadWithBlockedSibling;
import static dev.batten.testing.TestWork.loadWithBusySibling;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.entry;
import static org.assertj.core.api.Assertions.tuple;

import dev.batten.spi.ScopeHandle;
import dev.batten.testing.TestKeys;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import org.junit.jupiter.api.Test;

/** What {@link Loader#stats()} counts, and that a listener is notified of the same events. */
class StatisticsTest {
  private final Loader<Integer, Integer> users = newEchoLoader("users");
  private final RecordingListener listener = new RecordingListener();

  private static final class RecordingListener implements BatchListener {
    final LongAdder loads = new LongAdder();
    final LongAdder hits = new LongAdder();
    final List<BatchEvent> started = new CopyOnWriteArrayList<>();
    final List<BatchEvent> ended = new CopyOnWriteArrayList<>();

    @Override
    public void onLoad(String loader, int keys, int hits, boolean scopeless) {
      this.loads.add(keys);
      this.hits.add(hits);
    }

    @Override
    public void onCallStart(BatchEvent call) {
      started.add(call);
    }

    @Override
    public void onCallEnd(BatchEvent call) {
      ended.add(call);
    }
  }

  @Test
  void stats_newLoader_areZero() {
    LoaderStats stats = users.stats();

    assertThat(stats)
        .isEqualTo(new LoaderStats(0, 0, 0, 0, 0, 0, 0, stats.batchSizes(), stats.flushes()));
    assertThat(stats.batchSizes()).isEmpty();
    assertThat(stats.flushes()).containsOnlyKeys(FlushReason.values());
    assertThat(stats.flushes().values()).containsOnly(0L);
    assertThat(stats.meanBatchSize()).isZero();
  }

  @Test
  void stats_anyKindOfLoad_matchListener() {
    CHECKPOINT_ONLY
        .listener(listener)
        .run(() -> {
          BatchScope.map(range(100), id -> users.load(id % 10));
          users.loadAll(List.of(0, 10, 10, 11));
          users.findAll(List.of(1, 2));
          users.find(3);
          users.defer(4).get();
          users.prime(99, 99);
          users.load(99);
        });

    LoaderStats stats = users.stats();
    assertThat(stats.loads()).isEqualTo(109).isEqualTo(listener.loads.sum());
    assertThat(stats.hits()).isEqualTo(97).isEqualTo(listener.hits.sum());
    assertThat(stats.calls()).isEqualTo(2);
    assertThat(stats.keys()).isEqualTo(12);
    assertThat(stats.meanBatchSize()).isEqualTo(6);
    assertThat(stats.scopelessLoads()).isZero();
    assertThat(listener.ended).extracting(BatchEvent::size).containsExactly(10, 2);
    assertThat(listener.started)
        .extracting(BatchEvent::size, BatchEvent::running)
        .containsExactly(tuple(10, Duration.ZERO), tuple(2, Duration.ZERO));
  }

  @Test
  void batchSizes_anySize_roundsUpToPowerOfTwo() {
    for (int size : new int[] {1, 2, 3, 4, 5, 1000}) {
      CHECKPOINT_ONLY.run(() -> users.loadAll(range(size)));
    }

    assertThat(users.stats().batchSizes())
        .containsExactly(
            entry(1L, 1L), entry(2L, 1L), entry(4L, 2L), entry(8L, 1L), entry(1024L, 1L));
  }

  @Test
  void stats_concurrentScopes_areExact() {
    try (var requests = Executors.newVirtualThreadPerTaskExecutor()) {
      for (int i = 0; i < 200; i++) {
        requests.execute(() -> CHECKPOINT_ONLY.map(range(50), id -> users.load(id % 10)));
      }
    }

    assertThat(users.stats())
        .extracting(LoaderStats::loads, LoaderStats::hits, LoaderStats::calls, LoaderStats::keys)
        .containsExactly(10_000L, 8_000L, 200L, 2_000L);
  }

  @Test
  void stats_callFails_countsAndReportsException() {
    IOException failure = new IOException();
    Loader<Integer, Integer> failing =
        Loader.of(_ -> {
          throw failure;
        });

    assertThatThrownBy(() -> CHECKPOINT_ONLY.listener(listener).map(range(5), failing::load))
        .hasCause(failure);

    assertThat(failing.stats().failures()).isOne();
    assertThat(listener.ended).extracting(BatchEvent::failure).containsExactly(failure);
  }

  @Test
  void stats_absentKey_countsNoFailure() {
    Loader<Integer, Integer> empty = Loader.of(_ -> Map.of());

    assertThat(CHECKPOINT_ONLY.call(() -> empty.find(1))).isEmpty();
    assertThat(empty.stats().failures()).isZero();
  }

  @Test
  void flushes_scopelessLoad_countsDirect() {
    users.loadAll(range(3));

    assertThat(users.stats().scopelessLoads()).isEqualTo(3);
    assertThat(users.stats().loads()).isEqualTo(3);
    assertDispatchedOnce(FlushReason.DIRECT, users);
  }

  @Test
  void flushes_allTasksParked_countsCheckpoint() {
    CHECKPOINT_ONLY.map(range(3), users::load);

    assertDispatchedOnce(FlushReason.CHECKPOINT, users);
  }

  @Test
  void flushes_blockedSibling_countsGrace() {
    loadWithBlockedSibling(users);

    assertDispatchedOnce(FlushReason.GRACE, users);
  }

  @Test
  void flushes_busySibling_countsWindow() {
    loadWithBusySibling(users);

    assertDispatchedOnce(FlushReason.WINDOW, users);
  }

  @Test
  void flushes_lingerExpires_countsLinger() {
    Loader<Integer, Integer> lingering =
        Loader.builder().linger(Duration.ofMillis(500)).build(TestKeys::echo);

    CHECKPOINT_ONLY.run(() -> lingering.load(1));

    assertDispatchedOnce(FlushReason.LINGER, lingering);
  }

  @Test
  void flushes_handleFlush_countsManual() {
    CompletableFuture<Integer> answer = new CompletableFuture<>();
    try (ScopeHandle scope = CHECKPOINT_ONLY.open();
        var _ = scope.hold()) {
      scope.load(users, 1, (value, _) -> answer.complete(value));
      scope.flush();
      assertThat(answer.join()).isOne();
    }

    assertDispatchedOnce(FlushReason.MANUAL, users);
  }

  @Test
  void listener_nestedScope_notifiesOuterAndInner() {
    RecordingListener inner = new RecordingListener();

    CHECKPOINT_ONLY
        .listener(listener)
        .run(() -> {
          BatchScope.options().listener(inner).map(range(2), users::load);
          BatchScope.map(range(3), users::load);
        });

    assertThat(listener.ended).extracting(BatchEvent::size).containsExactly(2, 3);
    assertThat(inner.ended).extracting(BatchEvent::size).containsExactly(2);
  }

  @Test
  void listener_optionsReusedInNestedScope_isNotifiedOnce() {
    BatchScope.Options options = CHECKPOINT_ONLY.listener(listener);

    options.run(() -> options.map(range(2), users::load));

    assertThat(listener.ended).hasSize(1);
  }

  @Test
  void listener_throws_affectsNoLoadOrOtherListener() {
    BatchListener broken =
        new BatchListener() {
          @Override
          public void onLoad(String loader, int keys, int hits, boolean scopeless) {
            throw new IllegalStateException("onLoad");
          }

          @Override
          public void onCallStart(BatchEvent call) {
            throw new AssertionError("onCallStart");
          }

          @Override
          public void onCallEnd(BatchEvent call) {
            throw new NoClassDefFoundError("onCallEnd");
          }
        };

    assertThat(CHECKPOINT_ONLY.listener(broken).listener(listener).map(range(3), users::load))
        .isEqualTo(range(3));

    assertThat(listener.loads.sum()).isEqualTo(3);
    assertThat(listener.ended).hasSize(1);
    assertThat(users.stats().failures()).isZero();
  }

  private static void assertDispatchedOnce(FlushReason reason, Loader<?, ?> loader) {
    assertThat(loader.stats().flushes().entrySet())
        .filteredOn(flushes -> flushes.getValue() > 0)
        .containsExactly(Map.entry(reason, 1L));
  }

  @Test
  void stats_twoSnapshots_giveDifferenceHitRateAndFailedKeys() {
    Loader<Integer, Integer> partial =
        Loader.of(
            BatchFunction.perKey((keys, results) ->
                keys.forEach(key -> {
                  if (key == 0) {
                    results.fail(key, new IOException());
                  } else {
                    results.put(key, key);
                  }
                })));
    NO_WINDOW.run(() -> partial.loadAll(List.of(7, 8)));
    LoaderStats before = partial.stats();
    NO_WINDOW.map(List.of(0, 1, 1, 1), key -> catchThrowable(() -> partial.load(key)));
    assertThat(partial.stats().minus(before))
        .extracting(
            LoaderStats::loads,
            LoaderStats::calls,
            LoaderStats::failures,
            LoaderStats::failedKeys,
            LoaderStats::hitRate)
        .containsExactly(4L, 1L, 0L, 1L, 0.5);
  }
}
