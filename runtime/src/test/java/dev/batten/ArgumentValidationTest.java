package dev.batten;

import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestKeys.toResultMap;
import static dev.batten.testing.TestOptions.HOUR;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import dev.batten.testing.RecordingBatchFunction;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Invalid input is rejected immediately, with a message that names the rule. */
class ArgumentValidationTest {
  private static final Duration NEGATIVE = Duration.ofSeconds(-7);

  private final RecordingBatchFunction backend = new RecordingBatchFunction();
  private final Loader<Integer, String> loader = Loader.builder().name("users").build(backend);

  private static Arguments newInvalidOption(
      String option, String value, ThrowingCallable configuration) {
    return argumentSet(option + " " + value, option, value, configuration);
  }

  static Stream<Arguments> listInvalidOptions() {
    return Stream.of(
        newInvalidOption("maxBatchSize", "0", () -> Loader.builder().maxBatchSize(0)),
        newInvalidOption("maxBatchSize", "-7", () -> Loader.builder().maxBatchSize(-7)),
        newInvalidOption("maxBatchWeight", "0", () -> Loader.builder().maxBatchWeight(0, _ -> 1)),
        newInvalidOption("maxConcurrentCalls", "0", () -> Loader.builder().maxConcurrentCalls(0)),
        newInvalidOption("maxCacheSize", "0", () -> Loader.builder().maxCacheSize(0)),
        newInvalidOption(
            "maxConcurrentTasks", "0", () -> BatchScope.options().maxConcurrentTasks(0)),
        newInvalidOption("maxQueuedKeys", "0", () -> Loader.builder().maxQueuedKeys(0)),
        newInvalidOption("rateLimit", "0", () -> Loader.builder().rateLimit(0, HOUR)),
        newInvalidOption("rateLimit", "-7", () -> Loader.builder().rateLimit(1, NEGATIVE)),
        newInvalidOption("linger", "-7", () -> Loader.builder().linger(NEGATIVE)),
        newInvalidOption("timeout", "-7", () -> Loader.builder().timeout(NEGATIVE)),
        newInvalidOption("timeout", "-7", () -> BatchScope.options().timeout(NEGATIVE)),
        newInvalidOption("window", "-7", () -> BatchScope.options().window(NEGATIVE)),
        newInvalidOption("grace", "-7", () -> BatchScope.options().grace(NEGATIVE)),
        newInvalidOption("chunk", "0", () -> BatchScope.mapping(0, item -> item)));
  }

  @ParameterizedTest
  @MethodSource("listInvalidOptions")
  void option_invalidValue_throwsWithNameAndValue(
      String option, String value, ThrowingCallable configuration) {
    assertThatThrownBy(configuration)
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll(option, value);
  }

  @Test
  void option_maximumDuration_neverExpires() {
    Duration forever = ChronoUnit.FOREVER.getDuration();
    var users = Loader.builder().timeout(forever).rateLimit(5, forever).build(backend);
    var options = BatchScope.options().window(forever).grace(forever).timeout(forever);
    assertThat(options.map(range(3), users::load)).isEqualTo(expectedValues(3));
    assertThat(backend.getSizes()).containsExactly(3);
  }

  private static void assertRejected(
      Loader<Object, String> loader, Object key, Class<?> type, String word) {
    List<ThrowingCallable> uses =
        List.of(
            () -> loader.load(key),
            () -> loader.defer(key),
            () -> loader.loadAll(Arrays.asList("fine", key)),
            () -> loader.findAll(Arrays.asList("fine", key)),
            () -> loader.prime(key, "value"),
            () -> loader.invalidate(key));
    assertThat(uses)
        .allSatisfy(use ->
            assertThatThrownBy(use).isInstanceOf(type).hasMessageContainingAll("things", word));
  }

  @Test
  void load_nullOrArrayKey_throws() {
    Loader<Object, String> things =
        Loader.builder().name("things").build(keys -> toResultMap(keys, Object::toString));
    BatchScope.Action<RuntimeException> invalidUses =
        () -> {
          assertRejected(things, null, NullPointerException.class, "null");
          assertRejected(things, new byte[] {1}, IllegalArgumentException.class, "[]");
          assertRejected(things, new String[] {"a"}, IllegalArgumentException.class, "[]");
          assertThatThrownBy(() -> things.find(new byte[] {1}))
              .isInstanceOf(IllegalArgumentException.class);
          assertThat(things.find(null)).isEmpty();
          assertThat(things.load("fine")).isEqualTo("fine");
        };
    NO_WINDOW.run(invalidUses);
    invalidUses.run();
  }

  @Test
  void forkAndThreadFactory_noScope_throw() {
    assertThatThrownBy(() -> BatchScope.fork(() -> 1))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("BatchScope.");
    assertThatThrownBy(BatchScope::threadFactory)
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("BatchScope.");
  }

  @Test
  void get_scopeEnded_throws() {
    Pending<String> escaped = NO_WINDOW.call(() -> loader.defer(1));
    assertThat(escaped.isDone()).isTrue();
    assertThatThrownBy(escaped::get)
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContainingAll("scope", " end");
    assertThat(backend.calls).isEmpty();
  }

  @Test
  void newThread_scopeEnded_throws() {
    ThreadFactory escaped = NO_WINDOW.call(BatchScope::threadFactory);
    assertThatThrownBy(() -> escaped.newThread(() -> {}))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContainingAll("scope", " end");
  }

  @Test
  void load_threadStartedAfterScopeEnded_throws() throws Exception {
    var load = new FutureTask<>(() -> loader.load(1));
    Thread late =
        NO_WINDOW.call(() -> {
          loader.prime(1, "the ended request's");
          return BatchScope.threadFactory().newThread(load);
        });
    late.start();
    assertThatThrownBy(() -> load.get(60, TimeUnit.SECONDS))
        .cause()
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContainingAll("scope", " end");
  }
}
