package dev.batten.internal.scope;

import static dev.batten.testing.Await.waitUntil;
import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.getFlushCount;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.BatchScope;
import dev.batten.FlushReason;
import dev.batten.Loader;
import dev.batten.Pending;
import dev.batten.testing.AbstractThreadKindTest;
import dev.batten.testing.TaskLauncher;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.StructuredTaskScope;
import java.util.concurrent.StructuredTaskScope.Joiner;
import java.util.concurrent.ThreadFactory;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** When a batch is dispatched, for threads that wait only in Batten or on each other. */
class FlushTest extends AbstractThreadKindTest {

  @Test
  void defer_severalKeys_makesOneCall() {
    CHECKPOINT_ONLY.run(() -> {
      var pending = Stream.of(1, 2, 3).map(loader::defer).toList();
      assertThat(backend.calls).isEmpty();
      assertThat(pending.stream().map(Pending::get)).containsExactly("v1", "v2", "v3");
      assertThat(pending).allMatch(Pending::isDone);
    });
    assertThat(backend.calls).containsExactly(List.of(1, 2, 3));
  }

  @Test
  void load_inLoop_makesCallPerKeyWithoutTimer() {
    CHECKPOINT_ONLY.run(
        () -> assertThat(range(3).stream().map(loader::load)).isEqualTo(expectedValues(3)));
    assertThat(backend.calls).containsExactly(List.of(0), List.of(1), List.of(2));
    assertThat(getFlushCount(loader, FlushReason.CHECKPOINT)).isEqualTo(3);
  }

  @Test
  void map_timersDisabled_flushesAtCheckpoint() {
    assertThat(CHECKPOINT_ONLY.map(range(3), loader::load)).isEqualTo(expectedValues(3));
    assertThat(backend.getSizes()).containsExactly(3);
  }

  @ParameterizedTest
  @EnumSource
  void load_dependentLoads_makesOneCallPerRound(TaskLauncher launcher) throws Exception {
    var rows =
        launcher.mapInNewScope(
            100, i -> loader.load(i) + loader.load(i + 100) + loader.load(i + 200));
    assertThat(rows).hasSize(100).startsWith("v0v100v200").endsWith("v99v199v299");
    assertThat(backend.getSizes()).containsExactly(100, 100, 100);
  }

  @ParameterizedTest
  @EnumSource
  void load_chainOfThreeLoaders_makesOneCallEach(TaskLauncher launcher) throws Exception {
    var second = Loader.of(backend);
    var third = Loader.of(backend);
    var rows = launcher.mapInNewScope(100, i -> loader.load(i) + second.load(i) + third.load(i));
    assertThat(rows).hasSize(100).endsWith("v99v99v99");
    assertThat(backend.getSizes()).containsExactly(100, 100, 100);
  }

  @ParameterizedTest
  @EnumSource
  void load_nestedTasks_makesOneCallPerLevel(TaskLauncher launcher) throws Exception {
    int loaded = launcher.options().call(() -> loadTree(List.of(launcher, launcher, launcher), 0));
    assertThat(loaded).isEqualTo(155);
    assertThat(backend.getSizes()).containsExactly(5, 25, 125);
  }

  @ParameterizedTest
  @EnumSource
  void load_mixedTaskKinds_makesOneCallPerLevel(TaskLauncher middle) throws Exception {
    int loaded =
        middle
            .options()
            .call(() -> loadTree(List.of(TaskLauncher.MAP, middle, TaskLauncher.FORK), 0));
    assertThat(loaded).isEqualTo(155);
    assertThat(backend.getSizes()).containsExactly(5, 25, 125);
  }

  private int loadTree(List<TaskLauncher> levels, int parent) throws Exception {
    if (levels.isEmpty()) {
      return 0;
    }
    BatchScope.Fn<Integer, Integer, Exception> node =
        i -> {
          int key = parent * 10 + i + 1;
          assertThat(loader.load(key)).isEqualTo("v" + key);
          return 1 + loadTree(levels.subList(1, levels.size()), key);
        };
    return levels.getFirst().map(5, node).stream().mapToInt(count -> count).sum();
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "PLAIN")
  void load_tasksForkFirst_makesOneCall(TaskLauncher launcher) throws Exception {
    var rows = launcher.mapInNewScope(10, i -> launcher.map(10, j -> loader.load(10 * i + j)));
    assertThat(rows.stream().flatMap(List::stream)).isEqualTo(expectedValues(100));
    assertThat(backend.getSizes()).containsExactly(100);
  }

  @ParameterizedTest
  @EnumSource
  void flush_someTasksNeverLoad_proceeds(TaskLauncher launcher) throws Exception {
    var rows = NO_WINDOW.call(() -> launcher.map(100, i -> i % 2 == 0 ? loader.load(i) : "v" + i));
    assertThat(rows).isEqualTo(expectedValues(100));
    assertThat(backend.getKeys()).hasSize(50);
    if (launcher != TaskLauncher.PLAIN) {
      assertThat(backend.getSizes()).containsExactly(50);
    }
  }

  @Test
  void flush_taskThrowsBeforeLoading_proceeds() {
    var failure = new IllegalStateException("early");
    CHECKPOINT_ONLY.run(() -> {
      Pending<String> failed =
          BatchScope.fork(() -> {
            throw failure;
          });
      assertThat(BatchScope.map(range(10), loader::load)).isEqualTo(expectedValues(10));
      assertThatThrownBy(failed::get).isSameAs(failure);
    });
    assertThat(backend.getSizes()).containsExactly(10);
  }

  @Test
  void flush_threadNeverStarted_proceeds() {
    NO_WINDOW.run(() -> {
      Thread ours = BatchScope.threadFactory().newThread(() -> {});
      Thread other = Thread.ofVirtual().unstarted(() -> {});
      assertThat(BatchScope.map(range(10), loader::load)).isEqualTo(expectedValues(10));
      assertThat(List.of(ours, other)).noneMatch(Thread::isAlive);
    });
    assertThat(backend.getSizes()).containsExactly(10);
  }

  @Test
  void flush_subtaskCancelledBeforeStart_proceeds() throws Exception {
    NO_WINDOW.run(() -> {
      ThreadFactory threads = BatchScope.threadFactory();
      try (var race =
          StructuredTaskScope.open(
              Joiner.<String>anySuccessfulResultOrThrow(),
              config -> config.withThreadFactory(threads))) {
        race.fork(() -> "won");
        waitUntil(race::isCancelled);
        race.fork(() -> loader.load(99));
        assertThat(race.join()).isEqualTo("won");
      }
      assertThat(BatchScope.map(range(10), loader::load)).isEqualTo(expectedValues(10));
    });
    assertThat(backend.getSizes()).containsExactly(10);
  }

  @Test
  void flush_severalLoaders_runsCallsConcurrently() throws Exception {
    var other = Loader.of(blocking);
    var both =
        startRequest(() -> Stream.of(slow.defer(1), other.defer(2)).map(Pending::get).toList());
    waitUntil(() -> blocking.running.get() == 2);
    blocking.release();
    assertThat(both.get()).containsExactly("v1", "v2");
  }

  @Test
  void flush_otherCallInFlight_proceeds() {
    NO_WINDOW.run(() -> {
      Pending<String> blocked = BatchScope.fork(() -> slow.load(1));
      assertThat(range(3).stream().map(loader::load)).isEqualTo(expectedValues(3));
      assertThat(blocked.isDone()).isFalse();
      blocking.release();
      assertThat(blocked.get()).isEqualTo("v1");
    });
  }

  @Test
  void load_bodyAndFork_shareBatch() {
    CHECKPOINT_ONLY.run(() -> {
      Pending<String> forked = BatchScope.fork(() -> loader.load(1));
      assertThat(loader.load(2) + forked.get()).isEqualTo("v2v1");
    });
    assertThat(backend.getSizes()).containsExactly(2);
  }

  @Test
  void isDone_polledInLoop_becomesTrue() {
    BatchScope.run(() -> {
      Pending<String> pending = loader.defer(1);
      while (!pending.isDone()) {
        Thread.onSpinWait();
      }
      assertThat(pending.get()).isEqualTo("v1");
    });
  }

  @Test
  void window_noWaiter_doesNotStart() throws Exception {
    BatchScope.options()
        .window(Duration.ofMillis(1))
        .run(() -> {
          Pending<String> first = loader.defer(1);
          Thread.sleep(20);
          assertThat(loader.load(2) + first.get()).isEqualTo("v2v1");
        });
    assertThat(backend.getSizes()).containsExactly(2);
  }

  @Test
  void flush_concurrentScopes_eachMakesMinimumCalls() throws Exception {
    var requests =
        range(64).stream()
            .map(_ ->
                startRequest(
                    () -> BatchScope.map(range(20), i -> loader.load(i) + loader.load(i + 20))))
            .toList();
    for (var request : requests) {
      assertThat(request.get()).hasSize(20).endsWith("v19v39");
    }
    assertThat(backend.getSizes()).hasSize(128).containsOnly(20);
  }
}
