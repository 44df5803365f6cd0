package dev.batten;

import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.batten.testing.AbstractThreadKindTest;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The batch functions made from queries that return no map. */
class BatchFunctionTest extends AbstractThreadKindTest {
  private record Row(int owner, String text) {}

  private final List<Row> rows = List.of(new Row(3, "c"), new Row(1, "a"), new Row(9, "unasked"));

  @Test
  void keyedBy_rowsInAnyOrder_matchesByKey() {
    Loader<Integer, Row> byOwner = Loader.of(BatchFunction.keyedBy(_ -> rows, Row::owner));
    assertThat(NO_WINDOW.call(() -> byOwner.findAll(List.of(1, 2, 3))))
        .containsExactly(entry(1, new Row(1, "a")), entry(3, new Row(3, "c")));
  }

  @Test
  void groupedBy_anyRows_keepsOrderAndDefaultsToEmptyList() {
    var more = Stream.concat(rows.stream(), Stream.of(new Row(3, "b"))).toList();
    Loader<Integer, List<Row>> byOwner = Loader.of(BatchFunction.groupedBy(_ -> more, Row::owner));
    assertThat(NO_WINDOW.map(List.of(3, 2), byOwner::load))
        .containsExactly(List.of(new Row(3, "c"), new Row(3, "b")), List.of());
  }

  @Test
  void positional_nullElement_isAbsent() {
    Loader<Integer, String> byIndex =
        Loader.of(BatchFunction.positional(_ -> Arrays.asList("c", null, "a")));
    assertThat(NO_WINDOW.call(() -> byIndex.findAll(List.of(3, 2, 1))))
        .containsExactly(entry(3, "c"), entry(1, "a"));
  }

  @Test
  void adapter_queryReturnsNull_throws() {
    List<Loader<Integer, ?>> loaders =
        List.of(
            Loader.of(BatchFunction.<Integer, Row>keyedBy(_ -> null, Row::owner)),
            Loader.of(BatchFunction.<Integer, Row>groupedBy(_ -> null, Row::owner)),
            Loader.of(BatchFunction.<Integer, Row>positional(_ -> null)));
    assertThat(loaders)
        .allSatisfy(each ->
            assertThatThrownBy(() -> NO_WINDOW.call(() -> each.load(1)))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("null"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void perKey_keyFails_cachesOnlyThatFailure(boolean shared) {
    var failure = new IOException("forbidden");
    var builder = shared ? Loader.builder().shared() : Loader.builder();
    Loader<Integer, String> users =
        builder.build(
            BatchFunction.perKey((_, results) -> {
              results.put(0, "v0");
              results.fail(1, failure);
              results.put(2, "v2");
              results.put(9, "unasked");
            }));
    NO_WINDOW.run(() -> {
      var pending = range(4).stream().map(users::defer).toList();
      assertThat(pending.get(0).get() + pending.get(2).get()).isEqualTo("v0v2");
      assertThatThrownBy(pending.get(1)::get)
          .isInstanceOf(LoadException.class)
          .cause()
          .isSameAs(failure);
      assertThatThrownBy(() -> users.find(1)).cause().isSameAs(failure);
      assertThat(users.find(3)).isEmpty();
    });
    assertThat(users.stats().calls()).isEqualTo(1);
  }

  @Test
  void perKey_functionThrowsLater_keepsEarlierValues() {
    var failure = new IllegalStateException("half way");
    Loader<Integer, String> users =
        Loader.of(
            BatchFunction.perKey((keys, results) -> {
              results.put(keys.getFirst(), "first of " + keys);
              throw failure;
            }));
    NO_WINDOW.run(() -> {
      var pending = range(2).stream().map(users::defer).toList();
      assertThatThrownBy(pending.getLast()::get).isSameAs(failure);
      assertThat(pending.getFirst().get()).isEqualTo("first of [0, 1]");
      assertThat(users.loadAll(range(2))).containsExactly("first of [0, 1]", "first of [1]");
    });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void perKey_valuePut_resumesWaiterBeforeCallEnds(boolean shared) {
    var firstWasRead = new CountDownLatch(1);
    var builder = shared ? Loader.builder().shared() : Loader.builder();
    Loader<Integer, String> users =
        builder.build(
            BatchFunction.perKey((_, results) -> {
              results.put(0, "v0");
              firstWasRead.await();
              results.put(1, "v1");
            }));
    NO_WINDOW.run(() -> {
      Pending<String> second = users.defer(1);
      assertThat(users.load(0)).isEqualTo("v0");
      assertThat(second.isDone()).isFalse();
      firstWasRead.countDown();
      assertThat(second.get()).isEqualTo("v1");
    });
  }

  @Test
  void perKey_concurrentPuts_completesEveryKey() {
    Loader<Integer, String> users =
        Loader.of(
            BatchFunction.perKey((keys, results) ->
                keys.parallelStream().forEach(key -> results.put(key, "v" + key))));
    assertThat(NO_WINDOW.map(range(500), users::load)).isEqualTo(expectedValues(500));
    assertThat(users.loadAll(range(500))).isEqualTo(expectedValues(500));
  }

  @Test
  void keyedByAndGroupedBy_valueFunction_mapsRows() {
    Loader<Integer, String> keyed =
        Loader.of(BatchFunction.keyedBy(_ -> rows, Row::owner, Row::text));
    Loader<Integer, List<String>> grouped =
        Loader.of(BatchFunction.groupedBy(_ -> rows, Row::owner, Row::text));
    assertThat(keyed.loadAll(List.of(1, 3))).containsExactly("a", "c");
    assertThat(grouped.loadAll(List.of(1, 2))).containsExactly(List.of("a"), List.of());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void cacheKey_backendReturnsStoredSpelling_matchesInEveryAdapter(boolean shared) {
    List<BatchFunction<String, ?>> functions =
        List.of(
            _ -> Map.of("Ab", "Ab"),
            BatchFunction.<String, String>keyedBy(_ -> List.of("Ab"), row -> row),
            BatchFunction.<String, String>groupedBy(_ -> List.of("Ab"), row -> row),
            BatchFunction.<String, String>perKey((_, results) -> results.put("Ab", "Ab")));
    for (BatchFunction<String, ?> function : functions) {
      var builder = Loader.builder().cacheKey((String name) -> name.toLowerCase(Locale.ROOT));
      Loader<String, ?> byName = (shared ? builder.shared() : builder).build(function);
      BatchScope.Task<List<?>, RuntimeException> load = () -> byName.loadAll(List.of("AB", "ab"));
      assertThat(List.of(NO_WINDOW.call(load), load.call()))
          .allSatisfy(values ->
              assertThat(values).hasSize(2).allMatch(value -> value.toString().contains("Ab")));
    }
  }
}
