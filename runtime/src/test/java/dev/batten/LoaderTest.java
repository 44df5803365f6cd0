package dev.batten;

import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestKeys.toResultMap;
import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.entry;

import dev.batten.testing.AbstractThreadKindTest;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a load returns or throws. */
class LoaderTest extends AbstractThreadKindTest {

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void load_sameKeyFromManyTasks_isFetchedOnce(boolean cache) {
    var users = Loader.builder().cache(cache).build(backend);
    assertThat(NO_WINDOW.map(range(1000), _ -> users.load(7))).hasSize(1000).containsOnly("v7");
    assertThat(backend.calls).containsExactly(List.of(7));
  }

  @Test
  void load_missingKey_isAbsent() {
    Loader<Integer, String> users =
        Loader.builder().name("users").build(_ -> new TreeMap<>(Map.of(1, "a", 3, "c")));
    NO_WINDOW.run(() -> {
      assertThat(users.findAll(List.of(3, 1, 2))).containsExactly(entry(3, "c"), entry(1, "a"));
      assertThat(users.find(3)).hasValue("c");
      assertThat(users.find(2)).isEmpty();
      assertThat(
              List.<ThrowingCallable>of(
                  () -> users.load(2),
                  () -> users.defer(2).get(),
                  () -> users.loadAll(List.of(1, 2))))
          .allSatisfy(load ->
              assertThatThrownBy(load)
                  .hasMessageContaining("users")
                  .isInstanceOfSatisfying(
                      MissingKeyException.class, e -> assertThat(e.key()).isEqualTo(2)));
    });
    assertThat(users.stats().calls()).isEqualTo(1);
  }

  @Test
  void load_missingKey_omitsKeyFromMessage() {
    assertThatThrownBy(() -> NO_WINDOW.call(() -> loader.load(-424242)))
        .hasMessageNotContaining("424242");
  }

  @Test
  void load_nullOrUnrequestedEntry_isIgnored() {
    Loader<Integer, String> users =
        Loader.of(keys -> {
          var rows = new HashMap<Integer, String>();
          rows.put(1, null);
          rows.put(2, "asked for " + keys);
          return rows;
        });
    NO_WINDOW.run(() -> {
      assertThat(users.findAll(List.of(1))).isEmpty();
      assertThat(users.load(2)).isEqualTo("asked for [2]");
    });
  }

  @Test
  void loadAll_repeatedKeys_keepsOrderAndRepeats() {
    assertThat(CHECKPOINT_ONLY.call(() -> loader.loadAll(List.of(3, 1, 3, 2, 1))))
        .containsExactly("v3", "v1", "v3", "v2", "v1");
    assertThat(backend.calls).containsExactly(List.of(3, 1, 2));
  }

  @Test
  void loadAll_noKeys_makesNoCall() {
    assertThat(CHECKPOINT_ONLY.call(() -> loader.loadAll(List.of()))).isEmpty();
    assertThat(CHECKPOINT_ONLY.call(() -> loader.findAll(List.of()))).isEmpty();
    assertThat(loader.loadAll(List.of())).isEmpty();
    assertThat(CHECKPOINT_ONLY.map(range(0), loader::load)).isEmpty();
    assertThat(backend.calls).isEmpty();
  }

  /** Fails one call for three waiters, checks that it was not cached, and returns what they got. */
  private List<Throwable> collectFailures(BatchFunction<Integer, String> broken) {
    var first = new AtomicBoolean(true);
    Loader<Integer, String> users =
        Loader.builder()
            .name("users")
            .build(keys -> (first.getAndSet(false) ? broken : backend).fetch(keys));
    return NO_WINDOW.call(() -> {
      var failures = BatchScope.map(range(3), i -> catchThrowable(() -> users.load(i)));
      assertThat(users.loadAll(range(3))).isEqualTo(expectedValues(3));
      assertThat(backend.getSizes()).containsExactly(3);
      return failures;
    });
  }

  @Test
  void load_uncheckedFailure_reachesEveryWaiterUnwrapped() {
    var failure = new IllegalArgumentException("down");
    assertThat(
            collectFailures(_ -> {
              throw failure;
            }))
        .containsExactly(failure, failure, failure);
  }

  @Test
  void load_error_reachesEveryWaiterUnwrapped() {
    var failure = new StackOverflowError();
    assertThat(
            collectFailures(_ -> {
              throw failure;
            }))
        .containsExactly(failure, failure, failure);
  }

  @Test
  void load_checkedFailure_isWrapped() {
    var failure = new IOException("down");
    assertThat(
            collectFailures(_ -> {
              throw failure;
            }))
        .allSatisfy(e ->
            assertThat(e)
                .isInstanceOf(LoadException.class)
                .hasMessageContaining("users")
                .cause()
                .isSameAs(failure));
  }

  @Test
  void load_nullResult_failsEveryWaiter() {
    assertThat(collectFailures(_ -> null))
        .allSatisfy(e ->
            assertThat(e)
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContainingAll("users", "null"));
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 4})
  void positional_wrongLength_throwsWithBothLengths(int length) {
    assertThat(collectFailures(BatchFunction.positional(_ -> expectedValues(length))))
        .allSatisfy(e ->
            assertThat(e)
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContainingAll("3", "" + length));
  }

  @Test
  void load_resultMapThrows_failsEveryWaiter() {
    var failure = new IllegalStateException("closed");
    var lazy =
        new TreeMap<Integer, String>((a, b) -> {
          if (!a.equals(b)) {
            throw failure;
          }
          return 0;
        });
    lazy.put(99, "other");
    assertThat(collectFailures(_ -> lazy)).containsExactly(failure, failure, failure);
  }

  @Test
  void fetch_modifiesKeyList_throws() {
    assertThat(collectFailures(keys -> Map.of(keys.removeFirst(), "taken")))
        .hasOnlyElementsOfType(UnsupportedOperationException.class);
  }

  @Test
  void fetch_retainsKeyList_seesItUnchanged() {
    var kept = new ConcurrentLinkedQueue<List<Integer>>();
    Loader<Integer, String> users =
        Loader.of(keys -> {
          kept.add(keys);
          return backend.fetch(keys);
        });
    NO_WINDOW.run(
        () -> assertThat(List.of(users.load(1), users.load(2))).containsExactly("v1", "v2"));
    assertThat(kept).containsExactly(List.of(1), List.of(2));
  }

  @Test
  void load_oneChunkFails_cachesOthers() {
    Loader<Integer, String> users =
        Loader.builder()
            .maxBatchSize(2)
            .build(keys -> keys.contains(2) ? null : backend.fetch(keys));
    NO_WINDOW.run(() -> {
      var pending = range(6).stream().map(users::defer).toList();
      assertThat(pending.stream().map(each -> catchThrowable(each::get) == null))
          .containsExactly(true, true, false, false, true, true);
      assertThat(users.loadAll(List.of(0, 5))).containsExactly("v0", "v5");
    });
    assertThat(backend.calls).hasSize(2);
  }

  @Test
  void maxBatchSize_repeatsAndHits_areNotCounted() {
    var keys = range(70_000).stream().map(i -> i % 50_500).toList();
    NO_WINDOW.run(() -> {
      range(500).forEach(key -> loader.prime(key, "v" + key));
      assertThat(loader.loadAll(keys)).isEqualTo(keys.stream().map(key -> "v" + key).toList());
    });
    assertThat(backend.getSizes()).hasSize(50).containsOnly(1000);
    assertThat(Set.copyOf(backend.getKeys())).hasSize(50_000);
  }

  @Test
  void load_collidingHashCodes_keepsKeysDistinct() {
    record Colliding(int id) {
      @Override
      public int hashCode() {
        return 42;
      }
    }
    Loader<Colliding, String> users = Loader.of(keys -> toResultMap(keys, key -> "v" + key.id()));
    var keys = range(300).stream().map(Colliding::new).toList();
    NO_WINDOW.run(() -> {
      assertThat(BatchScope.map(keys, users::load)).isEqualTo(expectedValues(300));
      range(100).forEach(i -> users.invalidate(new Colliding(3 * i)));
      assertThat(users.loadAll(keys)).isEqualTo(expectedValues(300));
    });
    assertThat(users.stats().keys()).isEqualTo(400);
  }

  /** Strings with one hash code are easy to make, and a client may choose the keys. */
  @Test
  void load_collidingComparableKeys_avoidsLinearSearch() {
    var comparisons = new AtomicLong();
    record Counted(int id, AtomicLong comparisons) implements Comparable<Counted> {
      @Override
      public int compareTo(Counted other) {
        return Integer.compare(id, other.id);
      }

      @Override
      public boolean equals(Object other) {
        comparisons.incrementAndGet();
        return other instanceof Counted that && id == that.id;
      }

      @Override
      public int hashCode() {
        return 42;
      }
    }
    Loader<Counted, String> users = Loader.of(keys -> toResultMap(keys, key -> "v" + key.id()));
    var keys = range(5000).stream().map(id -> new Counted(id, comparisons)).toList();
    assertThat(NO_WINDOW.call(() -> users.loadAll(keys))).isEqualTo(expectedValues(5000));
    assertThat(comparisons).hasValueLessThan(5000 * 500);
  }

  @Test
  void load_uncheckedFailure_showsFramesOfOneWaiter() {
    var failure = new IllegalStateException("down");
    Loader<Integer, String> failing =
        Loader.of(_ -> {
          throw failure;
        });
    for (int run = 0; run < 3; run++) {
      assertThat(NO_WINDOW.map(range(100), key -> catchThrowable(() -> loadAsCaller(failing, key))))
          .containsOnly(failure);
    }
    assertThat(failure.getSuppressed())
        .singleElement()
        .satisfies(frames ->
            assertThat(frames.getStackTrace())
                .extracting(StackTraceElement::getMethodName)
                .contains("loadAsCaller"));
  }

  private static String loadAsCaller(Loader<Integer, String> source, int key) {
    return source.load(key);
  }

  @Test
  void name_loadersBuiltOnOneLine_areDistinct() {
    assertThat(range(3).stream().map(_ -> Loader.of(backend).name()))
        .doesNotHaveDuplicates()
        .allMatch(name -> name.contains("LoaderTest"));
  }
}
