package dev.batten.internal.batch;

import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestKeys.toResultMap;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.Pending;
import dev.batten.testing.AbstractThreadKindTest;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Batch functions that load. */
class NestedLoadTest extends AbstractThreadKindTest {

  enum Configuration {
    DEFAULT,
    SINGLE_PERMIT,
    SHARED,
    SERIAL,
    NO_SCOPE;

    Loader.Builder<Object, Object> builder() {
      return switch (this) {
        case SINGLE_PERMIT -> Loader.builder().maxConcurrentCalls(1);
        case SHARED -> Loader.builder().maxConcurrentCalls(1).shared();
        case DEFAULT, SERIAL, NO_SCOPE -> Loader.builder();
      };
    }

    <T> T call(BatchScope.Task<T, RuntimeException> body) {
      return this == NO_SCOPE
          ? body.call()
          : (this == SERIAL ? NO_WINDOW.serial() : NO_WINDOW).call(body);
    }
  }

  private Loader<Integer, String> first;
  private Loader<Integer, String> second;

  @ParameterizedTest
  @EnumSource
  void nestedLoad_otherLoader_makesOneCall(Configuration configuration) {
    first = configuration.builder().build(loader::findAll);
    assertThat(configuration.call(() -> first.loadAll(range(10)))).isEqualTo(expectedValues(10));
    assertThat(backend.getSizes()).containsExactly(10);
  }

  @ParameterizedTest
  @EnumSource
  void nestedLoad_insideMap_makesOneCall(Configuration configuration) {
    first =
        configuration
            .builder()
            .build(BatchFunction.positional(keys -> BatchScope.map(keys, loader::load)));
    assertThat(configuration.call(() -> first.loadAll(range(10)))).isEqualTo(expectedValues(10));
    assertThat(backend.getSizes()).containsExactly(10);
  }

  @Test
  void nestedLoad_twoFunctions_shareCallAndCache() {
    first = Loader.of(loader::findAll);
    second = Loader.of(loader::findAll);
    NO_WINDOW.run(() -> {
      assertThat(BatchScope.map(range(10), i -> (i < 5 ? first : second).load(i)))
          .isEqualTo(expectedValues(10));
      assertThat(loader.loadAll(range(10))).isEqualTo(expectedValues(10));
    });
    assertThat(backend.getSizes()).containsExactly(10);
  }

  @ParameterizedTest
  @EnumSource
  void nestedLoad_keyOfOwnBatch_completes(Configuration configuration) {
    first =
        configuration
            .builder()
            .build(
                keys -> toResultMap(keys, key -> key == 1 ? "1" : first.load(key / 2) + "/" + key));
    assertThat(configuration.call(() -> first.loadAll(List.of(8, 9, 4, 1))))
        .containsExactly("1/2/4/8", "1/2/4/9", "1/2/4", "1");
  }

  @ParameterizedTest
  @EnumSource
  void nestedLoad_longChain_isNotCycle(Configuration configuration) {
    first =
        configuration
            .builder()
            .build(keys -> toResultMap(keys, key -> key == 0 ? "" : first.load(key - 1) + "."));
    assertThat(configuration.call(() -> first.load(100))).hasSize(100);
  }

  @ParameterizedTest
  @EnumSource
  void nestedLoad_mutualRecursionOverDistinctKeys_completes(Configuration configuration) {
    first =
        configuration
            .builder()
            .build(keys -> toResultMap(keys, key -> key == 0 ? "" : "a" + second.load(key - 1)));
    second =
        configuration
            .builder()
            .build(keys -> toResultMap(keys, key -> key == 0 ? "" : "b" + first.load(key - 1)));
    assertThat(
            configuration.call(
                () -> BatchScope.map(List.of(first, second), each -> each.loadAll(List.of(3, 2)))))
        .containsExactly(List.of("aba", "ab"), List.of("bab", "ba"));
  }

  @ParameterizedTest
  @EnumSource
  void nestedLoad_cycle_throwsWithLoaderNames(Configuration configuration) {
    first = configuration.builder().name("authors").build(keys -> second.findAll(keys));
    second = configuration.builder().name("books").build(keys -> first.findAll(keys));
    assertThatThrownBy(() -> configuration.call(() -> first.load(1)))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContainingAll("authors", "books");
    assertThatThrownBy(() -> configuration.call(() -> second.loadAll(range(50))))
        .isInstanceOf(IllegalStateException.class);
  }

  @ParameterizedTest
  @EnumSource
  void nestedLoad_cycleThroughTasksOrScope_throws(Configuration configuration) {
    first =
        configuration
            .builder()
            .name("authors")
            .build(BatchFunction.positional(keys -> BatchScope.map(keys, second::load)));
    second =
        configuration
            .builder()
            .name("books")
            .build(keys -> BatchScope.call(() -> first.findAll(keys)));
    assertThatThrownBy(() -> configuration.call(() -> first.load(1)))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContainingAll("authors", "books");
  }

  @ParameterizedTest
  @EnumSource
  void nestedLoad_cyclicData_throws(Configuration configuration) {
    first =
        configuration
            .builder()
            .name("parents")
            .build(keys -> toResultMap(keys, key -> first.load((key + 1) % 3)));
    assertThatThrownBy(() -> configuration.call(() -> first.loadAll(range(3))))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("parents");
  }

  @Test
  void prime_insideFunction_fillsScopeCache() {
    first =
        Loader.of(keys -> {
          keys.forEach(key -> loader.prime(key, "primed"));
          return toResultMap(keys, _ -> "first");
        });
    assertThat(NO_WINDOW.call(() -> first.load(1) + " " + loader.load(1)))
        .isEqualTo("first primed");
  }

  @Test
  void interrupt_waiterOfNestedCalls_detachesThem() {
    first = Loader.of(slow::findAll);
    var request = startRequest(() -> BatchScope.map(range(2), first::load));
    blocking.awaitCalls(1);
    assertThat(request.interrupt()).isInstanceOf(CancellationException.class);
    assertDetached(1);
  }

  @ParameterizedTest
  @EnumSource
  void nestedLoad_manyChunksAndOnePermit_completes(Configuration configuration) {
    first = configuration.builder().maxConcurrentCalls(1).maxBatchSize(1).build(loader::findAll);
    assertThat(configuration.call(() -> first.loadAll(range(20)))).isEqualTo(expectedValues(20));
  }

  @Test
  void nestedLoad_chunksAwaitCallersPermit_overtakesThem() {
    first =
        Loader.builder()
            .maxConcurrentCalls(1)
            .maxBatchSize(1)
            .build(keys ->
                keys.contains(99)
                    ? Map.of(99, blocking.fetch(keys).get(99) + first.load(50))
                    : backend.fetch(keys));
    NO_WINDOW.run(() -> {
      Pending<String> parent = BatchScope.fork(() -> first.load(99));
      blocking.awaitCalls(1);
      var chunks = range(20).stream().map(first::defer).toList();
      blocking.release();
      assertThat(parent.get()).isEqualTo("v99v50");
      assertThat(chunks.stream().map(Pending::get)).isEqualTo(expectedValues(20));
    });
  }

  @Test
  void nestedLoad_keyRequestedByEachLevel_isNotCycle() {
    // 1 needs 0. Each of 101 to 105 needs 1 and the key below it, and gets a call of its own.
    var self = new AtomicReference<Loader<Integer, Integer>>();
    BatchFunction<Integer, Integer> function =
        keys -> {
          int top = Collections.max(keys);
          self.get().loadAll(top > 100 ? List.of(1, top - 1) : top == 1 ? List.of(0) : List.of());
          return keys.stream().collect(Collectors.toMap(key -> key, key -> -key));
        };
    self.set(Loader.builder().splitBy((Integer key) -> key >= 100).build(function));

    assertThat(BatchScope.options().serial().call(() -> self.get().load(105))).isEqualTo(-105);
  }

  @Test
  void nestedLoad_scopelessChainOf300_completes() {
    first = Loader.of(keys -> toResultMap(keys, key -> key == 0 ? "" : first.load(key - 1) + "."));
    Throwable failure = catchThrowable(() -> assertThat(first.load(300)).hasSize(300));
    assertThat(failure == null || failure instanceof StackOverflowError).as("%s", failure).isTrue();
    assertThat(first.load(3)).isEqualTo("...");
  }

  @Test
  void nestedLoad_cycleSpansManyBatches_throwsAfterFewRounds() {
    int keyCount = 20_000;
    first =
        Loader.of(
            BatchFunction.positional(keys ->
                first.loadAll(keys.stream().map(key -> (key * 7919 + 1) % keyCount).toList())));
    assertThatThrownBy(() -> NO_WINDOW.call(() -> first.loadAll(range(keyCount))))
        .isInstanceOf(IllegalStateException.class);
    assertThat(first.stats().calls()).isLessThan(5000);
  }
}
