package dev.batten;

import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.testing.AbstractThreadKindTest;
import dev.batten.testing.AsyncTask;
import dev.batten.testing.TaskLauncher;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BatcherTest extends AbstractThreadKindTest {
  private final Queue<List<String>> calls = new ConcurrentLinkedQueue<>();
  private final Batcher<String, String> batcher =
      Batcher.builder().name("writes").build(this::write);

  private List<String> write(List<String> items) {
    calls.add(List.copyOf(items));
    return range(items.size()).stream().map(index -> items.get(index) + index).toList();
  }

  @Test
  void submit_repeatedItems_keepsEachAndMatchesByIndex() {
    assertThat(NO_WINDOW.serial().map(List.of("a", "b", "a"), batcher::submit))
        .containsExactly("a0", "b1", "a2");
    assertThat(calls).containsExactly(List.of("a", "b", "a"));
  }

  @ParameterizedTest
  @EnumSource
  void submit_parallelTasks_makesOneCall(TaskLauncher launcher) throws Exception {
    assertThat(launcher.mapInNewScope(50, _ -> batcher.submit("a")))
        .hasSize(50)
        .doesNotHaveDuplicates();
    assertThat(batcher.stats().calls()).isOne();
  }

  @Test
  void submit_sameItemLater_isNotCached() {
    NO_WINDOW.run(() -> List.of("a", "a").forEach(batcher::submit));
    batcher.submit("a");
    assertThat(calls).hasSize(3);
  }

  @Test
  void submit_nullResult_returnsNull() {
    Batcher<String, String> nullable = Batcher.of(items -> Collections.nCopies(items.size(), null));
    assertThat(NO_WINDOW.map(List.of("a", "b"), nullable::submit)).containsExactly(null, null);
  }

  @Test
  void submit_wrongResultCount_throwsWithBothCounts() {
    Batcher<Integer, String> truncating = Batcher.of(_ -> expectedValues(2));
    assertThatThrownBy(() -> NO_WINDOW.map(range(3), truncating::submit))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContainingAll("2", "3");
  }

  @Test
  void submit_maxBatchSize_splitsCalls() {
    Batcher<String, String> limited = Batcher.builder().maxBatchSize(2).build(this::write);
    NO_WINDOW.forEach(Collections.nCopies(5, "a"), limited::submit);
    assertThat(calls).map(List::size).containsExactlyInAnyOrder(2, 2, 1);
  }

  @Test
  void submit_mergedCallFails_isNeverRetried() {
    var failure = new IllegalArgumentException("invalid item");
    Batcher<Integer, Integer> shared =
        Batcher.builder()
            .shared()
            .maxConcurrentCalls(1)
            .build(items -> {
              blocking.fetch(items);
              if (items.contains(3)) {
                throw failure;
              }
              return items;
            });
    AsyncTask.start(() -> shared.submit(99));
    blocking.awaitCalls(1);
    var callers =
        range(5).stream()
            .map(item -> AsyncTask.start(() -> shared.submit(item)).awaitParked())
            .toList();
    blocking.release();
    assertThat(callers).map(AsyncTask::getFailure).containsOnly(failure);
    assertThat(blocking.getKeys()).containsExactlyInAnyOrder(99, 0, 1, 2, 3, 4);
  }
}
