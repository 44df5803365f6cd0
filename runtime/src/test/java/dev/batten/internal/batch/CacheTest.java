package dev.batten.internal.batch;

import static dev.batten.testing.Await.waitUntil;
import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestKeys.toResultMap;
import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static dev.batten.testing.TestOptions.SHORT_TIMEOUT;
import static dev.batten.testing.TestWork.callWithThreadLocal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.BatchTimeoutException;
import dev.batten.Loader;
import dev.batten.Pending;
import dev.batten.testing.AbstractThreadKindTest;
import dev.batten.testing.AsyncTask;
import dev.batten.testing.TestBridge;
import dev.batten.testing.TestKeys;
import dev.batten.testing.TestWork;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a scope caches. */
class CacheTest extends AbstractThreadKindTest {

  @Test
  void load_hitWhileFlushDelayed_returnsImmediately() {
    CHECKPOINT_ONLY.run(() -> {
      assertThat(loader.findAll(List.of(1, -1))).hasSize(1);
      AsyncTask<String> sleeper = AsyncTask.startInScope(TestWork::sleepUntilInterrupted);
      assertThat(loader.load(1)).isEqualTo("v1");
      assertThat(loader.find(-1)).isEmpty();
      assertThat(loader.defer(1).isDone()).isTrue();
      sleeper.thread().interrupt();
    });
    assertThat(backend.calls).hasSize(1);
  }

  @Test
  void cache_nestedOrLaterScope_isSeparate() {
    NO_WINDOW.run(() -> {
      loader.prime(1, "outer");
      assertThat(BatchScope.call(() -> loader.loadAll(List.of(1, 2)))).containsExactly("v1", "v2");
      assertThat(loader.loadAll(List.of(1, 2))).containsExactly("outer", "v2");
    });
    assertThat(NO_WINDOW.call(() -> loader.load(1))).isEqualTo("v1");
    assertThat(backend.calls).containsExactly(List.of(1, 2), List.of(2), List.of(1));
  }

  @Test
  void prime_keyAlreadyPrimed_keepsFirstUntilInvalidated() {
    NO_WINDOW.run(() -> {
      loader.prime(1, "first");
      loader.prime(1, "second");
      assertThat(loader.load(1)).isEqualTo("first");
      loader.invalidate(1);
      loader.prime(1, "third");
      assertThat(loader.load(1)).isEqualTo("third");
    });
    assertThat(backend.calls).isEmpty();
  }

  @Test
  void prime_keyQueued_isIgnored() {
    NO_WINDOW.run(() -> {
      Pending<String> queued = loader.defer(1);
      loader.prime(1, "primed");
      assertThat(List.of(loader.load(1), queued.get())).containsOnly("v1");
    });
  }

  @Test
  void invalidate_keyOrAll_removesOnlyThoseEntries() {
    var other = Loader.of(backend);
    NO_WINDOW.run(() -> {
      other.prime(0, "kept");
      assertThat(loader.loadAll(range(3))).isEqualTo(expectedValues(3));
      loader.invalidate(1);
      loader.invalidate(77);
      assertThat(loader.loadAll(range(3))).isEqualTo(expectedValues(3));
      loader.invalidateAll();
      assertThat(loader.loadAll(range(3))).isEqualTo(expectedValues(3));
      assertThat(other.load(0)).isEqualTo("kept");
    });
    assertThat(backend.calls).containsExactly(range(3), List.of(1), range(3));
  }

  private static void invalidate(Loader<Integer, ?> loader, boolean all) {
    if (all) {
      loader.invalidateAll();
    } else {
      loader.invalidate(1);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void invalidate_queuedKey_stillCompletesWaiter(boolean all) throws Exception {
    CHECKPOINT_ONLY.run(() -> {
      var waiter = BatchScope.fork(() -> loader.load(1));
      Pending<String> deferred = loader.defer(1);
      invalidate(loader, all);
      assertThat(List.of(loader.load(1), waiter.get(), deferred.get())).containsOnly("v1");
    });
    assertThat(backend.calls).allSatisfy(keys -> assertThat(keys).containsExactly(1));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void invalidate_callInFlight_completesWaiterWithoutCaching(boolean all) {
    NO_WINDOW.run(() -> {
      Pending<String> waiter = BatchScope.fork(() -> slow.load(1));
      blocking.awaitCalls(1);
      invalidate(slow, all);
      blocking.release();
      assertThat(waiter.get()).isEqualTo("v1");
      assertThat(slow.load(1)).isEqualTo("v1");
    });
    assertThat(blocking.calls).hasSize(2);
  }

  @Test
  void prime_afterInvalidatingCallInFlight_isKept() {
    NO_WINDOW.run(() -> {
      Pending<String> waiter = BatchScope.fork(() -> slow.load(1));
      blocking.awaitCalls(1);
      slow.invalidate(1);
      slow.prime(1, "written");
      blocking.release();
      assertThat(waiter.get() + slow.load(1)).isEqualTo("v1written");
    });
  }

  @Test
  void load_keyInFlight_joinsCall() throws Exception {
    NO_WINDOW.run(() -> {
      var first = AsyncTask.startInScope(() -> slow.load(1));
      blocking.awaitCalls(1);
      var second = AsyncTask.startInScope(() -> slow.load(1)).awaitParked();
      blocking.release();
      assertThat(first.get() + second.get()).isEqualTo("v1v1");
    });
    assertThat(blocking.calls).hasSize(1);
  }

  @Test
  void load_cacheDisabled_fetchesEachTime() {
    var uncached = Loader.builder().cache(false).build(backend);
    NO_WINDOW.run(() -> {
      uncached.prime(1, "primed");
      assertThat(uncached.load(1) + uncached.load(1)).isEqualTo("v1v1");
    });
    assertThat(backend.calls).hasSize(2);
  }

  @Test
  void cacheKey_equalCacheKeys_shareEntry() {
    Loader<String, String> byName =
        Loader.builder()
            .cacheKey((String name) -> name.toLowerCase(Locale.ROOT))
            .build(names -> toResultMap(names, name -> name + " of " + names.size()));
    NO_WINDOW.run(() -> {
      assertThat(byName.loadAll(List.of("Ann", "ANN", "Bo")))
          .containsExactly("Ann of 2", "Ann of 2", "Bo of 2");
      assertThat(byName.findAll(List.of("bo", "BO")))
          .containsExactly(entry("bo", "Bo of 2"), entry("BO", "Bo of 2"));
      byName.invalidate("ann");
      byName.prime("aNN", "primed");
      assertThat(byName.load("Ann")).isEqualTo("primed");
    });
    assertThat(byName.loadAll(List.of("Cy", "CY"))).containsExactly("Cy of 1", "Cy of 1");
  }

  @Test
  void cacheKey_throws_failsOnlyThatLoad() {
    var users = Loader.builder().cacheKey((Integer key) -> 100 / key).build(backend);
    NO_WINDOW.run(() -> {
      assertThatThrownBy(() -> users.loadAll(List.of(1, 0)))
          .isInstanceOf(ArithmeticException.class);
      assertThat(users.loadAll(List.of(1, 2))).containsExactly("v1", "v2");
    });
  }

  @Test
  void getIfPresent_anyEntry_returnsOnlyCachedValueAndQueuesNothing() {
    assertThat(loader.getIfPresent(1)).isEmpty();
    NO_WINDOW.run(() -> {
      loader.prime(1, "primed");
      Pending<String> queued = loader.defer(2);
      assertThat(Stream.of(1, 2, 3).flatMap(key -> loader.getIfPresent(key).stream()))
          .containsExactly("primed");
      assertThat(queued.get()).isEqualTo(loader.getIfPresent(2).orElseThrow());
    });
    assertThat(backend.calls).containsExactly(List.of(2));
  }

  @Test
  void maxCacheSize_exceeded_evictsOldestButNoPendingLoad() {
    var bounded = Loader.builder().maxCacheSize(2).build(backend);
    NO_WINDOW.run(() -> {
      assertThat(bounded.loadAll(range(5))).isEqualTo(expectedValues(5));
      assertThat(range(5).stream().filter(key -> bounded.getIfPresent(key).isPresent()))
          .containsExactly(3, 4);
    });
    assertThat(backend.getSizes()).containsExactly(5);
  }

  @Test
  void invalidate_serialSiblingsAwaitSameKey_eachSeesEarlierWrite() {
    var stock = new AtomicInteger(10);
    Loader<String, Integer> stocks = Loader.of(keys -> toResultMap(keys, _ -> stock.get()));
    NO_WINDOW
        .serial()
        .forEach(
            range(3),
            _ -> {
              stock.set(stocks.load("item") - 1);
              stocks.invalidate("item");
            });
    assertThat(stock).hasValue(7);
  }

  @Test
  void invalidate_manyIdentities_comparesLinearNumberOfKeys() throws Exception {
    var comparisons = new AtomicLong();
    record Key(int id, AtomicLong comparisons) {
      @Override
      public boolean equals(Object other) {
        comparisons.incrementAndGet();
        return other instanceof Key that && id == that.id;
      }

      @Override
      public int hashCode() {
        return id;
      }
    }
    Loader<Key, Key> keys = Loader.of(TestKeys::echo);
    NO_WINDOW.run(() -> {
      for (int id : range(2000)) {
        callWithThreadLocal(
            TestBridge.USER,
            "u" + id,
            () -> {
              var key = new Key(0, comparisons);
              keys.prime(key, key);
              keys.invalidate(new Key(0, comparisons));
              return assertThat(keys.getIfPresent(key)).isEmpty();
            });
      }
    });
    assertThat(comparisons).hasValueLessThan(2000 * 5);
  }

  @Test
  void load_keyEqualsBlocks_delaysNoOtherScopesTimer() throws Exception {
    var entered = new CountDownLatch(1);
    var release = new Semaphore(0);
    record Key(CountDownLatch entered, Semaphore release) {
      @Override
      public boolean equals(Object other) {
        if (entered.getCount() > 0) {
          entered.countDown();
          release.acquireUninterruptibly();
        }
        return other == this;
      }

      @Override
      public int hashCode() {
        return 0;
      }
    }
    Loader<Key, String> blockingKeys =
        Loader.of(BatchFunction.positional(keys -> expectedValues(keys.size())));
    var request =
        AsyncTask.start(() ->
            NO_WINDOW
                .timeout(SHORT_TIMEOUT.multipliedBy(4))
                .call(() ->
                    blockingKeys.loadAll(
                        List.of(new Key(entered, release), new Key(entered, release)))));
    waitUntil(() -> entered.getCount() == 0 || request.result().isDone());
    assertThatThrownBy(
            () -> NO_WINDOW.timeout(SHORT_TIMEOUT.multipliedBy(6)).call(() -> slow.load(1)))
        .isInstanceOf(BatchTimeoutException.class);
    release.release();
    request.thread().join();
  }

  @Test
  void load_uncachedWithManySplitValues_releasesOldOnes() {
    var uncached = Loader.builder().cache(false).splitBy((Object key) -> key).build(TestKeys::echo);
    NO_WINDOW.run(() -> {
      var reference = new WeakReference<>(uncached.load(new Object()));
      assertThat(range(3000).stream().map(uncached::load)).hasSize(3000);
      waitUntil(() -> {
        System.gc();
        return reference.refersTo(null);
      });
      assertThat(uncached.load(1)).isEqualTo(1);
    });
  }
}
