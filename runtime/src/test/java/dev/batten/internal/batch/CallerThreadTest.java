package dev.batten.internal.batch;

import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestKeys.toResultMap;
import static dev.batten.testing.TestOptions.HOUR;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.testing.AbstractThreadKindTest;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** When a batch function runs on the thread that loads. */
class CallerThreadTest extends AbstractThreadKindTest {
  private static Loader<Integer, Thread> build(Loader.Builder<Object, Object> builder) {
    return builder.build(keys -> toResultMap(keys, _ -> Thread.currentThread()));
  }

  @Test
  void load_onlyThreadOfScope_callsOnItAndCaches() {
    var threads = build(Loader.builder());
    NO_WINDOW.run(() ->
        assertThat(
                List.of(
                    threads.load(1),
                    threads.loadAll(range(3)).getLast(),
                    threads.defer(4).get(),
                    threads.load(1)))
            .containsOnly(Thread.currentThread()));
    assertThat(threads.stats().calls()).isEqualTo(3);
  }

  @Test
  void load_sharedOrWithTimeout_callsOnOtherThread() {
    assertThat(
            List.of(
                NO_WINDOW.call(() -> build(Loader.builder().shared()).load(1)),
                NO_WINDOW.call(() -> build(Loader.builder().timeout(HOUR)).load(1)),
                NO_WINDOW.timeout(HOUR).call(() -> build(Loader.builder()).load(1))))
        .doesNotContain(Thread.currentThread());
  }

  @Test
  void load_functionMapsWhileWindowExpires_completes() {
    Loader<Integer, String> outer =
        Loader.of(BatchFunction.positional(keys -> BatchScope.map(keys, loader::load)));
    var options = BatchScope.options().window(Duration.ofNanos(1));
    for (int run = 0; run < 2000; run++) {
      assertThat(options.call(() -> outer.loadAll(range(3)))).isEqualTo(expectedValues(3));
    }
  }
}
