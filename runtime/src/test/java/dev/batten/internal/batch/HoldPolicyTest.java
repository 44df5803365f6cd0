package dev.batten.internal.batch;

import static dev.batten.testing.TestKeys.echo;
import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.newEchoLoader;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.Pending;
import dev.batten.TestClock;
import dev.batten.testing.AsyncTask;
import dev.batten.testing.RecordingBatchFunction;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holding a batch for siblings that are still upstream of it. */
class HoldPolicyTest {
  private final RecordingBatchFunction backend = new RecordingBatchFunction();
  private final Loader<Integer, String> downstream = Loader.of(backend);

  /** A property: any pattern of cache hits leaves one call for each level that has a miss. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void flush_randomlyPrimedLevels_makesAtMostOneCallPerLevel(boolean serial) {
    for (int seed : range(100)) {
      var random = new Random(seed);
      int taskCount = 1 + random.nextInt(40);
      var levels =
          range(2 + random.nextInt(5)).stream()
              .map(level -> newEchoLoader("level " + level))
              .toList();
      (serial ? CHECKPOINT_ONLY.serial() : CHECKPOINT_ONLY)
          .run(() -> {
            for (var level : levels) {
              range(taskCount).stream()
                  .filter(_ -> random.nextBoolean())
                  .forEach(key -> level.prime(key, key));
            }
            BatchScope.forEach(range(taskCount), key -> levels.forEach(level -> level.load(key)));
          });
      assertThat(levels).as("seed %d", seed).allMatch(level -> level.stats().calls() <= 1);
    }
  }

  @Test
  void flush_upstreamStreamsResults_makesOneDownstreamCall() {
    var resumed = new Semaphore(0);
    Loader<Integer, Integer> upstream =
        Loader.of(
            BatchFunction.perKey((keys, results) -> {
              for (int key : keys) {
                results.put(key, key);
                resumed.acquire();
              }
            }));
    CHECKPOINT_ONLY.forEach(
        range(30),
        key -> {
          Pending<String> value = downstream.defer(upstream.load(key));
          resumed.release();
          assertThat(value.get()).isEqualTo("v" + key);
        });
    assertThat(backend.getSizes()).containsExactly(30);
  }

  @Test
  void flush_upstreamChunksEndSeparately_makesOneDownstreamCall() {
    var resumed = new Semaphore(1);
    Loader<Integer, Integer> upstream =
        Loader.builder()
            .maxBatchSize(1)
            .build(keys -> {
              resumed.acquire();
              return echo(keys);
            });
    CHECKPOINT_ONLY.forEach(
        range(20),
        key -> {
          int id = upstream.load(key);
          resumed.release();
          downstream.load(id);
        });
    assertThat(backend.getSizes()).containsExactly(20);
  }

  @Test
  void flush_independentChainBlocked_doesNotHold() {
    var blocking = RecordingBatchFunction.blocking();
    var slow = Loader.of(blocking);
    CHECKPOINT_ONLY.run(() -> {
      Pending<String> blocked = BatchScope.fork(() -> slow.load(1));
      assertThat(range(5).stream().map(downstream::load)).isEqualTo(expectedValues(5));
      blocking.release();
      assertThat(blocked.get()).isEqualTo("v1");
    });
  }

  @Test
  void flush_upstreamCallOutlastsWindow_releasesHold() throws Exception {
    var clock = new TestClock();
    var blocking = RecordingBatchFunction.blocking();
    var upstream = Loader.of(blocking);
    var request =
        AsyncTask.start(() ->
            clock
                .applyTo(BatchScope.options().window(Duration.ofMinutes(1)))
                .call(() -> {
                  upstream.prime(0, "v0");
                  return BatchScope.map(range(2), key -> upstream.load(key) + downstream.load(key));
                }));
    blocking.awaitCalls(1);
    assertThat(backend.calls).isEmpty();
    clock.advanceUntil(() -> !backend.calls.isEmpty());
    blocking.release();
    assertThat(request.get()).containsExactly("v0v0", "v1v1");
  }
}
