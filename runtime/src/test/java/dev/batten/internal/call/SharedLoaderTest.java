package dev.batten.internal.call;

import static dev.batten.testing.Await.waitUntil;
import static dev.batten.testing.Await.waitUntilParked;
import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestKeys.toResultMap;
import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static dev.batten.testing.TestOptions.SHORT_TIMEOUT;
import static dev.batten.testing.TestWork.callWithThreadLocal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.entry;

import dev.batten.BatchScope;
import dev.batten.BatchTimeoutException;
import dev.batten.LoadException;
import dev.batten.Loader;
import dev.batten.Pending;
import dev.batten.testing.AbstractThreadKindTest;
import dev.batten.testing.AsyncTask;
import dev.batten.testing.RecordingBatchFunction;
import dev.batten.testing.TestBridge;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Loaders that merge the keys of different requests. */
class SharedLoaderTest extends AbstractThreadKindTest {
  private static final int OCCUPYING = 999;

  private static Loader.Builder<Object, Object> newSinglePermitBuilder() {
    return Loader.builder().shared().maxConcurrentCalls(1);
  }

  /**
   * Takes the loader's only permit, so that later keys merge until {@code blocking} is released.
   */
  private Loader<Integer, String> occupyPermit(Loader<Integer, String> shared) {
    AsyncTask.start(() -> shared.load(OCCUPYING));
    blocking.awaitCalls(1);
    return shared;
  }

  /**
   * Starts a request and returns once its scope has flushed. A call of another loader, queued last,
   * shows that it has.
   */
  private AsyncTask<List<String>> startFlushedRequest(
      Loader<Integer, String> shared, Integer... keys) {
    var marker = new RecordingBatchFunction();
    var request =
        startRequest(() -> {
          var pending = Stream.of(keys).map(shared::defer).toList();
          Loader.of(marker).load(0);
          return pending.stream().map(Pending::get).toList();
        });
    marker.awaitCalls(1);
    return request.awaitParked();
  }

  @Test
  void load_singleCaller_callsImmediately() {
    var shared = Loader.builder().shared().build(backend);
    assertThat(shared.load(1) + CHECKPOINT_ONLY.call(() -> shared.load(2))).isEqualTo("v1v2");
    assertThat(CHECKPOINT_ONLY.map(range(10), shared::load)).isEqualTo(expectedValues(10));
    assertThat(backend.getSizes()).containsExactly(1, 1, 10);
  }

  @Test
  void load_fourCallsRunning_mergesRestIntoNext() throws Exception {
    var shared = Loader.builder().shared().build(blocking);
    var callers = new ArrayList<AsyncTask<String>>();
    for (int key : range(1000)) {
      callers.add(AsyncTask.start(() -> shared.load(key)));
      if (key < 4) {
        blocking.awaitCalls(key + 1);
      }
    }
    waitUntilParked(callers.stream().skip(4).map(AsyncTask::thread).toArray(Thread[]::new));
    blocking.release();
    for (int key : range(1000)) {
      assertThat(callers.get(key).get()).isEqualTo("v" + key);
    }
    assertThat(blocking.getSizes()).containsExactly(1, 1, 1, 1, 996);
  }

  @Test
  void load_scopedAndScopelessCallers_mergesDistinctKeys() throws Exception {
    var shared = occupyPermit(newSinglePermitBuilder().build(blocking));
    var first = startFlushedRequest(shared, 1, 2);
    var second = startFlushedRequest(shared, 2, 3);
    var scopeless =
        AsyncTask.start(newCallerFactory(), () -> shared.findAll(List.of(3, -4))).awaitParked();
    blocking.release();
    assertThat(first.get()).containsExactly("v1", "v2");
    assertThat(second.get()).containsExactly("v2", "v3");
    assertThat(scopeless.get()).containsExactly(entry(3, "v3"));
    assertThat(blocking.calls).containsExactly(List.of(OCCUPYING), List.of(1, 2, 3, -4));
  }

  @Test
  void merge_limitsAndSplitBy_apply() throws Exception {
    var shared =
        occupyPermit(
            newSinglePermitBuilder()
                .maxBatchSize(3)
                .splitBy((Integer key) -> key % 2)
                .maxBatchWeight(1000, key -> key)
                .build(blocking));
    var requests =
        List.of(
            startFlushedRequest(shared, 1, 3, 600),
            startFlushedRequest(shared, 5, 7, 602),
            startFlushedRequest(shared, 9, 2));
    blocking.release();
    for (var request : requests) {
      assertThat(request.get()).isNotEmpty();
    }
    assertThat(blocking.getKeys()).containsExactlyInAnyOrder(OCCUPYING, 1, 3, 5, 7, 9, 2, 600, 602);
    assertThat(blocking.calls)
        .allMatch(keys -> keys.size() <= 3)
        .allMatch(keys -> keys.stream().mapToInt(key -> key).sum() <= 1000)
        .allMatch(keys -> keys.stream().allMatch(key -> key % 2 == keys.getFirst() % 2));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 4})
  void load_afterOwnWrite_doesNotJoinEarlierCall(int permitCount) throws Exception {
    var row = new AtomicReference<>("old");
    Loader<Integer, String> shared =
        Loader.builder()
            .shared()
            .maxConcurrentCalls(permitCount)
            .build(keys -> {
              String read = row.get();
              blocking.fetch(keys);
              return toResultMap(keys, _ -> read);
            });
    var earlier = AsyncTask.start(() -> shared.load(1));
    blocking.awaitCalls(1);
    row.set("new");
    var later = startFlushedRequest(shared, 1);
    blocking.release();
    assertThat(earlier.get()).isEqualTo("old");
    assertThat(later.get()).containsExactly("new");
  }

  @Test
  void cache_sharedLoader_staysPerScope() {
    var shared = Loader.builder().shared().build(backend);
    NO_WINDOW.run(() -> {
      shared.prime(1, "mine");
      assertThat(shared.load(1) + shared.load(2) + shared.load(2)).isEqualTo("minev2v2");
    });
    assertThat(NO_WINDOW.call(() -> shared.loadAll(List.of(1, 2)))).containsExactly("v1", "v2");
    assertThat(backend.calls).containsExactly(List.of(2), List.of(1, 2));
  }

  @Test
  void ignoreIdentity_singleCaller_hidesIdentityFromFunction() throws Exception {
    var tenant = new ThreadLocal<String>();
    Loader<Integer, String> seen =
        Loader.builder()
            .shared()
            .ignoreIdentity()
            .build(keys -> toResultMap(keys, _ -> tenant.get() + " " + TestBridge.USER.get()));
    tenant.set("acme");
    TestBridge.USER.set("ann");
    var options = NO_WINDOW.propagate(tenant);
    assertThat(
            List.of(
                seen.load(1),
                options.call(() -> seen.load(1)),
                options.serial().call(() -> seen.load(1))))
        .containsOnly("null null");
  }

  @Test
  void nestedLoad_inSharedFunction_bypassesRequestCache() {
    Loader<Integer, String> shared = Loader.builder().shared().build(loader::findAll);
    NO_WINDOW.run(() -> {
      loader.prime(1, "this request's");
      assertThat(shared.load(1)).isEqualTo("v1");
    });
  }

  @Test
  void merge_requestCancelledBeforeCall_omitsItsKeys() throws Exception {
    var shared = occupyPermit(newSinglePermitBuilder().build(blocking));
    var leaving = startFlushedRequest(shared, 1, 2);
    var staying = startFlushedRequest(shared, 2, 3);
    assertThat(leaving.interrupt()).isInstanceOf(CancellationException.class);
    blocking.release();
    assertThat(staying.get()).containsExactly("v2", "v3");
    assertThat(blocking.getKeys()).containsExactlyInAnyOrder(OCCUPYING, 2, 3);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void interruptCalls_mergedCall_interruptsOnlyAfterAllRequestsCancel(boolean allLeave)
      throws Exception {
    var merged = RecordingBatchFunction.blocking();
    var shared =
        occupyPermit(
            newSinglePermitBuilder()
                .interruptCalls()
                .build(keys -> (keys.contains(OCCUPYING) ? blocking : merged).fetch(keys)));
    var first = startFlushedRequest(shared, 1);
    var second = startFlushedRequest(shared, 1, 2);
    blocking.release();
    merged.awaitCalls(1);
    assertThat(first.interrupt()).isInstanceOf(CancellationException.class);
    if (allLeave) {
      assertThat(second.interrupt()).isInstanceOf(CancellationException.class);
      waitUntil(() -> merged.interrupted.get() == 1);
    } else {
      merged.release();
      assertThat(second.get()).containsExactly("v1", "v2");
    }
    assertThat(merged.calls).containsExactly(List.of(1, 2));
  }

  @Test
  void timeout_ofOneRequest_leavesOthersWaiting() throws Exception {
    var shared = occupyPermit(newSinglePermitBuilder().build(blocking));
    var longTimeout = startFlushedRequest(shared, 1);
    assertThatThrownBy(() -> NO_WINDOW.timeout(SHORT_TIMEOUT).call(() -> shared.load(1)))
        .isInstanceOf(BatchTimeoutException.class);
    blocking.release();
    assertThat(longTimeout.get()).containsExactly("v1");
  }

  @Test
  void merge_invalidKey_failsOnlyItsRequest() throws Exception {
    var failure = new IllegalArgumentException("13 is malformed");
    var shared =
        occupyPermit(
            newSinglePermitBuilder()
                .build(keys -> {
                  if (keys.contains(13)) {
                    throw failure;
                  }
                  return blocking.fetch(keys);
                }));
    var before = startFlushedRequest(shared, 1);
    var failing = startFlushedRequest(shared, 1, 13);
    var after = AsyncTask.start(() -> shared.load(2)).awaitParked();
    blocking.release();
    assertThat(failing.getFailure()).isSameAs(failure);
    assertThat(before.get()).containsExactly("v1");
    assertThat(after.get()).isEqualTo("v2");
    assertThat(blocking.maxConcurrency).hasValue(1);
  }

  @Test
  void merge_equalCacheKeys_completesEachRequest() throws Exception {
    var shared =
        occupyPermit(newSinglePermitBuilder().cacheKey((Integer key) -> key % 100).build(blocking));
    var first = startFlushedRequest(shared, 1);
    var second = startFlushedRequest(shared, 101);
    blocking.release();
    assertThat(first.get()).containsExactly("v1");
    assertThat(second.get()).singleElement().isIn("v1", "v101");
  }

  @Test
  void timeout_backendBlocked_releasesRequestMemory() {
    var shared = occupyPermit(newSinglePermitBuilder().build(blocking));
    Loader<Integer, Object> other = Loader.of(_ -> Map.of());
    var cached = new AtomicReference<WeakReference<Object>>();
    BatchScope.Task<String, RuntimeException> body =
        () -> {
          var value = new Object();
          cached.set(new WeakReference<>(value));
          other.prime(1, value);
          return shared.load(1);
        };
    assertThatThrownBy(() -> NO_WINDOW.timeout(SHORT_TIMEOUT).call(body))
        .isInstanceOf(BatchTimeoutException.class);
    waitUntil(() -> {
      System.gc();
      return cached.get().refersTo(null);
    });
    blocking.release();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void merge_differentIdentities_mergesOnlyEqualOnesUnlessIgnored(boolean ignoresIdentity)
      throws Exception {
    var builder =
        ignoresIdentity ? newSinglePermitBuilder().ignoreIdentity() : newSinglePermitBuilder();
    var shared =
        occupyPermit(
            builder.build(keys -> {
              blocking.fetch(keys);
              return toResultMap(keys, _ -> String.valueOf(TestBridge.USER.get()));
            }));
    var callers =
        range(6).stream()
            .map(key ->
                AsyncTask.start(() ->
                        callWithThreadLocal(TestBridge.USER, "u" + key % 2, () -> shared.load(key)))
                    .awaitParked())
            .toList();
    blocking.release();
    for (int key : range(6)) {
      assertThat(callers.get(key).get()).isEqualTo(ignoresIdentity ? "null" : "u" + key % 2);
    }
    assertThat(blocking.getSizes()).isEqualTo(ignoresIdentity ? List.of(1, 6) : List.of(1, 3, 3));
  }

  /** Starts 200 callers whose keys merge into one call, which fails if it has an invalid key. */
  private List<AsyncTask<String>> startMergedCallers(Predicate<Integer> isInvalid) {
    var shared =
        occupyPermit(
            newSinglePermitBuilder()
                .build(keys -> {
                  Map<Integer, String> values = blocking.fetch(keys);
                  if (keys.stream().anyMatch(isInvalid)) {
                    throw new IOException();
                  }
                  return values;
                }));
    var callers = range(200).stream().map(key -> AsyncTask.start(() -> shared.load(key))).toList();
    callers.forEach(AsyncTask::awaitParked);
    blocking.release();
    return callers;
  }

  @Test
  void merge_oneInvalidKeyOfMany_isolatesItByBisection() {
    var callers = startMergedCallers(key -> key == 77);
    assertThat(range(200).stream().filter(key -> catchThrowable(callers.get(key)::get) != null))
        .containsExactly(77);
    assertThat(blocking.calls).hasSizeLessThanOrEqualTo(18);
  }

  @Test
  void merge_outage_failsEveryCallerAfterFewCalls() {
    assertThat(startMergedCallers(_ -> true))
        .map(AsyncTask::getFailure)
        .hasOnlyElementsOfType(LoadException.class);
    assertThat(blocking.calls).hasSizeLessThan(30);
  }

  @Test
  void prime_insideSharedFunction_fillsCallersCache() {
    Loader<Integer, String> shared =
        Loader.builder()
            .shared()
            .build(keys -> {
              keys.forEach(key -> loader.prime(key, "primed"));
              return toResultMap(keys, _ -> "shared");
            });
    assertThat(NO_WINDOW.call(() -> shared.load(1) + " " + loader.load(1)))
        .isEqualTo("shared primed");
  }
}
