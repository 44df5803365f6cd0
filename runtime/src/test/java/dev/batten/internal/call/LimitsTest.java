package dev.batten.internal.call;

import static dev.batten.testing.Await.waitUntil;
import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.getFlushCount;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestKeys.toResultMap;
import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static dev.batten.testing.TestOptions.HOUR;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static dev.batten.testing.TestOptions.SHORT_TIMEOUT;
import static dev.batten.testing.TestWork.callWithThreadLocal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.batten.BatchScope;
import dev.batten.BatchTimeoutException;
import dev.batten.FlushReason;
import dev.batten.Loader;
import dev.batten.Pending;
import dev.batten.spi.ScopeHandle;
import dev.batten.testing.AbstractThreadKindTest;
import dev.batten.testing.AsyncTask;
import dev.batten.testing.TestBridge;
import dev.batten.testing.TestKeys;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a backend can be protected from. */
class LimitsTest extends AbstractThreadKindTest {

  @Test
  void limits_sizeWeightAndRate_applyTogether() {
    var startedAt = new ConcurrentLinkedQueue<Long>();
    Loader<Integer, String> api =
        Loader.builder()
            .name("api")
            .maxBatchSize(4)
            .maxBatchWeight(30, (Integer key) -> key)
            .rateLimit(3, SHORT_TIMEOUT)
            .build(keys -> {
              startedAt.add(System.nanoTime());
              return backend.fetch(keys);
            });
    long before = System.nanoTime();
    NO_WINDOW.run(() -> {
      Pending<String> overweight = BatchScope.fork(() -> api.load(31));
      assertThat(BatchScope.map(range(20), api::load)).isEqualTo(expectedValues(20));
      assertThatThrownBy(overweight::get)
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContainingAll("api", "30");
      assertThat(api.load(30)).isEqualTo("v30");
    });
    assertThat(backend.calls)
        .allMatch(keys -> keys.size() <= 4 && keys.stream().mapToInt(key -> key).sum() <= 30);
    List<Long> starts = startedAt.stream().sorted().toList();
    for (int call = 0; call < starts.size(); call++) {
      assertThat(Duration.ofNanos(starts.get(call) - before))
          .isGreaterThanOrEqualTo(SHORT_TIMEOUT.multipliedBy(call / 3));
    }
  }

  @Test
  void maxBatchWeight_hugeWeights_doNotOverflow() {
    var heavy =
        Loader.builder().maxBatchWeight(Long.MAX_VALUE, _ -> Long.MAX_VALUE - 1).build(backend);
    assertThat(NO_WINDOW.call(() -> heavy.loadAll(range(3)))).isEqualTo(expectedValues(3));
    assertThat(backend.getSizes()).containsExactly(1, 1, 1);
  }

  @Test
  void weigherOrSplitBy_throws_failsOnlyThatKey() {
    var weighed = Loader.builder().maxBatchWeight(100, (Integer key) -> 10 / key).build(backend);
    var split = Loader.builder().splitBy((Integer key) -> 10 / key).build(backend);
    for (var each : List.of(weighed, split)) {
      var failures = NO_WINDOW.map(range(3), i -> catchThrowable(() -> each.load(i)));
      assertThat(failures.getFirst()).isInstanceOf(ArithmeticException.class);
      assertThat(failures.subList(1, 3)).containsOnlyNulls();
    }
  }

  @Test
  void splitBy_twoValues_makesTwoCalls() {
    record Key(int id, Locale locale) {}
    Loader<Key, String> titles =
        Loader.builder()
            .splitBy(Key::locale)
            .build(keys -> toResultMap(keys, key -> key.id() + " " + keys.getFirst().locale()));
    var keys =
        List.of(new Key(1, Locale.FRENCH), new Key(1, Locale.GERMAN), new Key(2, Locale.FRENCH));
    assertThat(NO_WINDOW.map(keys, titles::load)).containsExactly("1 fr", "1 de", "2 fr");
    assertThat(titles.loadAll(keys)).as("without a scope").containsExactly("1 fr", "1 de", "2 fr");
    assertThat(titles.stats().calls()).isEqualTo(4);
  }

  @Test
  void flush_manyChunks_runsEightConcurrently() throws Exception {
    var single = Loader.builder().maxBatchSize(1).build(blocking);
    var request = startRequest(() -> single.loadAll(range(30)));
    blocking.awaitCalls(8);
    Thread.sleep(SHORT_TIMEOUT);
    blocking.release();
    assertThat(request.get()).isEqualTo(expectedValues(30));
    assertThat(blocking.maxConcurrency).hasValue(8);
  }

  @Test
  void interrupt_chunksNotStarted_dropsThem() {
    var single = Loader.builder().maxBatchSize(1).build(blocking);
    var request = startRequest(() -> single.loadAll(range(30)));
    blocking.awaitCalls(8);
    assertThat(request.interrupt()).isInstanceOf(CancellationException.class);
    assertDetached(8);
    blocking.release();
    waitUntil(() -> blocking.running.get() == 0);
    assertThat(blocking.calls).hasSize(8);
  }

  @Test
  void maxConcurrentCalls_scopedAndScopelessCallers_limitsWithoutMerging() throws Exception {
    var limited = Loader.builder().maxConcurrentCalls(2).build(blocking);
    var callers = new ArrayList<AsyncTask<String>>();
    for (int key : range(10)) {
      callers.add(
          key % 2 == 0
              ? startRequest(() -> limited.load(key))
              : AsyncTask.start(newCallerFactory(), () -> limited.load(key)));
    }
    blocking.awaitCalls(2);
    Thread.sleep(SHORT_TIMEOUT);
    blocking.release();
    for (int key : range(10)) {
      assertThat(callers.get(key).get()).isEqualTo("v" + key);
    }
    assertThat(blocking.maxConcurrency).hasValue(2);
    assertThat(blocking.getSizes()).hasSize(10).containsOnly(1);
  }

  @Test
  void maxConcurrentCalls_callFailsOrIsCancelled_releasesPermit() {
    Loader<Integer, String> limited =
        Loader.builder()
            .maxConcurrentCalls(1)
            .build(keys -> keys.contains(0) ? null : blocking.fetch(keys));
    assertThatThrownBy(() -> limited.load(0)).isInstanceOf(IllegalStateException.class);
    var running = startRequest(() -> limited.load(1));
    blocking.awaitCalls(1);
    var waiting =
        List.of(
            startRequest(() -> BatchScope.map(List.of(2), limited::load).getFirst()).awaitParked(),
            AsyncTask.start(() -> limited.load(3)).awaitBlocked());
    assertThat(waiting)
        .extracting(AsyncTask::interrupt)
        .hasOnlyElementsOfType(CancellationException.class);
    assertThat(running.interrupt()).isInstanceOf(CancellationException.class);
    blocking.release();
    assertThat(limited.load(4)).isEqualTo("v4");
    assertThat(blocking.getKeys()).containsExactly(1, 4);
  }

  @Test
  void rateLimit_anyKindOfCaller_applies() {
    var limited = Loader.builder().rateLimit(2, HOUR).build(backend);
    assertThat(limited.load(1) + NO_WINDOW.call(() -> limited.load(2))).isEqualTo("v1v2");
    var waiting =
        List.of(
            startRequest(() -> limited.load(3)),
            startRequest(() -> Loader.of(limited::findAll).load(4)),
            AsyncTask.start(() -> limited.load(5)),
            AsyncTask.start(
                () -> callWithThreadLocal(TestBridge.TRANSACTION, "open", () -> limited.load(6))));
    waiting.forEach(AsyncTask::awaitBlocked);
    assertThat(waiting)
        .extracting(AsyncTask::interrupt)
        .hasOnlyElementsOfType(CancellationException.class);
    assertThat(backend.getKeys()).containsExactly(1, 2);
  }

  @Test
  void timeout_waitingForRateLimit_expires() {
    var limited = Loader.builder().rateLimit(1, HOUR).timeout(SHORT_TIMEOUT).build(backend);
    waitUntil(() -> catchThrowable(() -> limited.load(1)) != null && !backend.calls.isEmpty());
    assertThatThrownBy(() -> NO_WINDOW.call(() -> limited.load(2)))
        .isInstanceOf(BatchTimeoutException.class);
    assertThat(backend.getKeys()).containsExactly(1);
  }

  @Test
  void rateLimit_sharedLoader_mergesWaitingKeys() throws Exception {
    var limited = Loader.builder().shared().rateLimit(1, Duration.ofMillis(500)).build(backend);
    assertThat(limited.load(99)).isEqualTo("v99");
    var callers = range(50).stream().map(key -> AsyncTask.start(() -> limited.load(key))).toList();
    for (int key : range(50)) {
      assertThat(callers.get(key).get()).isEqualTo("v" + key);
    }
    assertThat(backend.calls).hasSizeLessThan(10);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void linger_atCheckpoint_delaysCall(boolean shared) {
    var builder = Loader.builder().linger(SHORT_TIMEOUT);
    var lingering = (shared ? builder.shared() : builder).build(backend);
    long before = System.nanoTime();
    assertThat(CHECKPOINT_ONLY.map(range(5), lingering::load)).isEqualTo(expectedValues(5));
    assertThat(Duration.ofNanos(System.nanoTime() - before)).isGreaterThanOrEqualTo(SHORT_TIMEOUT);
    assertThat(backend.getSizes()).containsExactly(5);
  }

  @Test
  void linger_otherLoadersFlush_keepsCollectingKeys() throws Exception {
    var lingering = Loader.builder().linger(HOUR).build(blocking);
    blocking.release();
    try (ScopeHandle handle = NO_WINDOW.open()) {
      var first = handle.call(() -> BatchScope.fork(() -> lingering.load(1)));
      var second = handle.call(() -> loader.load(1).isEmpty() ? null : lingering.defer(2));
      assertThat(handle.call(() -> loader.load(2))).isEqualTo("v2");
      assertThat(blocking.calls).isEmpty();
      handle.flush();
      assertThat(first.get() + second.get()).isEqualTo("v1v2");
    }
    assertThat(blocking.getSizes()).containsExactly(2);
  }

  @Test
  void maxQueuedKeys_exceeded_rejectsNewKey() {
    var bounded = Loader.builder().name("bounded").maxQueuedKeys(3).build(backend);
    NO_WINDOW.run(() -> {
      range(3).forEach(bounded::defer);
      assertThatThrownBy(() -> bounded.load(3))
          .isInstanceOf(RejectedExecutionException.class)
          .hasMessageContainingAll("bounded", "maxQueuedKeys", "3");
      assertThat(bounded.load(2)).as("a repeated key is not counted").isEqualTo("v2");
      assertThat(bounded.load(3)).isEqualTo("v3");
    });
  }

  @Test
  void maxQueuedKeys_keysWaitingForPermit_countUntilCancelled() throws Exception {
    var bounded = Loader.builder().shared().maxConcurrentCalls(1).maxQueuedKeys(3).build(blocking);
    var running = AsyncTask.start(() -> bounded.load(9));
    blocking.awaitCalls(1);
    var queued = AsyncTask.start(() -> bounded.loadAll(range(3))).awaitParked();
    assertThatThrownBy(() -> bounded.load(3)).isInstanceOf(RejectedExecutionException.class);
    assertThatThrownBy(() -> NO_WINDOW.call(() -> bounded.load(3)))
        .isInstanceOf(RejectedExecutionException.class);
    assertThat(queued.interrupt()).isInstanceOf(CancellationException.class);
    var next = AsyncTask.start(() -> bounded.loadAll(range(3))).awaitParked();
    blocking.release();
    assertThat(next.get()).isEqualTo(expectedValues(3));
    assertThat(running.get()).isEqualTo("v9");
  }

  @Test
  void maxQueuedKeys_droppedOrRejectedKeys_areNotCounted() {
    var bounded = Loader.builder().maxQueuedKeys(3).build(backend);
    for (int run = 0; run < 5; run++) {
      NO_WINDOW.run(() -> range(3).forEach(bounded::defer));
      assertThatThrownBy(() -> NO_WINDOW.call(() -> bounded.loadAll(range(4))))
          .isInstanceOf(RejectedExecutionException.class);
    }
    assertThat(NO_WINDOW.call(() -> bounded.loadAll(range(3)))).isEqualTo(expectedValues(3));
  }

  @Test
  void timeout_rateLimitInSerialScopeOrTransaction_expires() {
    var limited = Loader.builder().rateLimit(1, HOUR).timeout(SHORT_TIMEOUT).build(backend);
    var untimed = Loader.builder().rateLimit(1, HOUR).build(backend);
    waitUntil(() -> catchThrowable(() -> limited.load(1)) != null && !backend.calls.isEmpty());
    assertThat(untimed.load(1)).isEqualTo("v1");
    List<ThrowingCallable> loads =
        List.of(
            () -> NO_WINDOW.serial().call(() -> limited.load(2)),
            () -> callWithThreadLocal(TestBridge.TRANSACTION, "open", () -> limited.load(3)),
            () -> NO_WINDOW.serial().timeout(SHORT_TIMEOUT).call(() -> untimed.load(4)));
    assertThat(loads)
        .allSatisfy(load -> assertThatThrownBy(load).isInstanceOf(BatchTimeoutException.class));
    assertThat(backend.getKeys()).containsExactly(1, 1);
  }

  @Test
  void maxQueuedKeys_mapRequestsMoreInTotal_dispatchesFullBatchesEarly() {
    Loader<Integer, Integer> bounded =
        Loader.builder().maxBatchSize(100).maxQueuedKeys(20_000).build(TestKeys::echo);
    var sizes =
        NO_WINDOW.map(
            range(1000),
            i -> bounded.loadAll(range(100).stream().map(j -> 100 * i + j).toList()).size());
    assertThat(sizes).containsOnly(100);
    assertThat(bounded.stats().calls()).isEqualTo(1000);
    assertThat(getFlushCount(bounded, FlushReason.FULL)).isPositive();
  }

  @Test
  void maxQueuedKeys_oversizedLoad_queuesNoKey() {
    var bounded = Loader.builder().maxQueuedKeys(100).build(backend);
    NO_WINDOW.run(() -> {
      assertThatThrownBy(() -> bounded.loadAll(range(101)))
          .isInstanceOf(RejectedExecutionException.class)
          .hasMessageContaining("one load");
      assertThat(bounded.loadAll(range(100))).hasSize(100);
    });
    assertThat(backend.getSizes()).containsExactly(100);
  }
}
