package dev.batten.internal.task;

import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.testing.AbstractThreadKindTest;
import dev.batten.testing.TaskLauncher;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MaxConcurrentTasksTest extends AbstractThreadKindTest {
  private final AtomicInteger runningCount = new AtomicInteger();
  private final AtomicInteger maxRunningCount = new AtomicInteger();

  private String useLimitedResource() throws InterruptedException {
    maxRunningCount.accumulateAndGet(runningCount.incrementAndGet(), Math::max);
    Thread.sleep(1);
    runningCount.decrementAndGet();
    return "";
  }

  @ParameterizedTest
  @EnumSource(names = {"MAP", "FORK"})
  void maxConcurrentTasks_tasksBlockAndLoad_limitsThemAndKeepsBatchWhole(TaskLauncher launcher)
      throws Exception {
    var values =
        CHECKPOINT_ONLY
            .maxConcurrentTasks(4)
            .call(() ->
                launcher.map(
                    60, key -> useLimitedResource() + loader.load(key) + useLimitedResource()));
    assertThat(values).isEqualTo(expectedValues(60));
    assertThat(maxRunningCount).hasValueLessThanOrEqualTo(4);
    assertThat(backend.getSizes()).containsExactly(60);
  }

  @Test
  void maxConcurrentTasks_itemsWaitForEachOther_runsThatMany() throws Exception {
    var barrier = new CyclicBarrier(4);
    assertThat(NO_WINDOW.maxConcurrentTasks(4).map(range(8), _ -> barrier.await()))
        .containsOnly(0, 1, 2, 3);
  }

  @Test
  void maxConcurrentTasks_nestedMapsAndFunctionThatMaps_completes() {
    Loader<Integer, String> mapping =
        Loader.of(BatchFunction.positional(keys -> BatchScope.map(keys, loader::load)));
    var values =
        NO_WINDOW
            .maxConcurrentTasks(1)
            .map(range(3), i -> BatchScope.map(range(3), j -> mapping.load(3 * i + j)));
    assertThat(values.stream().flatMap(List::stream)).isEqualTo(expectedValues(9));
    assertThat(backend.getSizes()).containsExactly(9);
  }
}
