package dev.batten.internal.scope;

import static dev.batten.testing.Await.waitUntil;
import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static dev.batten.testing.TestOptions.SHORT_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.batten.BatchFunction;
import dev.batten.BatchScope;
import dev.batten.BatchTimeoutException;
import dev.batten.Loader;
import dev.batten.Pending;
import dev.batten.testing.AbstractThreadKindTest;
import dev.batten.testing.AsyncTask;
import dev.batten.testing.TaskLauncher;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Scopes in which one thread runs at a time. */
class SerialScopeTest extends AbstractThreadKindTest {
  private static final BatchScope.Options SERIAL = BatchScope.options().serial();

  private final List<String> log = new ArrayList<>();

  @Test
  void fork_anyRun_runsInFifoOrder() {
    for (int run = 0; run < 100; run++) {
      log.clear();
      SERIAL.run(() -> {
        BatchScope.fork(() -> log.add("A") && BatchScope.fork(() -> log.add("B")) != null);
        BatchScope.fork(() -> log.add("C"));
        log.add("body");
      });
      assertThat(log).containsExactly("body", "A", "C", "B");
    }
  }

  @Test
  void map_itemsLoad_startAndResumeInOrder() {
    SERIAL.map(range(50), i -> log.add("before " + i) && log.add(loader.load(i)));
    assertThat(log.subList(0, 50)).isEqualTo(range(50).stream().map(i -> "before " + i).toList());
    assertThat(log.subList(50, 100)).isEqualTo(expectedValues(50));
    assertThat(backend.calls).containsExactly(range(50));
  }

  @Test
  void load_hit_doesNotYield() {
    SERIAL.run(() -> {
      loader.prime(1, "hit");
      BatchScope.fork(() -> log.add("fork"));
      log.add(loader.load(1));
    });
    assertThat(log).containsExactly("hit", "fork");
  }

  @Test
  void map_tasksCallsAndNestedScopes_neverOverlap() throws Exception {
    var inside = new AtomicInteger();
    Callable<Boolean> alone =
        () -> {
          inside.incrementAndGet();
          Thread.sleep(2);
          return inside.getAndDecrement() == 1;
        };
    Loader<Integer, Boolean> chunks =
        Loader.builder()
            .maxBatchSize(2)
            .build(
                BatchFunction.positional(keys -> Collections.nCopies(keys.size(), alone.call())));
    BatchScope.Fn<Integer, Boolean, Exception> item =
        i ->
            alone.call()
                && loader.find(i).isPresent()
                && chunks.load(i)
                && !NO_WINDOW.map(range(2), j -> alone.call() && chunks.load(j)).contains(false);
    assertThat(SERIAL.window(Duration.ofMillis(1)).map(range(8), item)).containsOnly(true);
    assertThat(backend.getSizes()).containsExactly(8);
  }

  @Test
  void load_nestedTasks_makesOneCallPerLevel() {
    var rows =
        SERIAL.map(
            range(5),
            i -> loader.load(100 + i) + BatchScope.map(range(5), j -> loader.load(5 * i + j)));
    assertThat(rows).endsWith("v104[v20, v21, v22, v23, v24]");
    assertThat(backend.getSizes()).containsExactly(5, 25);
  }

  @Test
  void get_pendingOfOuterScope_completes() {
    SERIAL.run(() -> {
      Pending<String> deferred = loader.defer(1);
      Pending<String> forked = BatchScope.fork(() -> loader.load(2));
      assertThat(BatchScope.call(() -> deferred.get() + forked.get())).isEqualTo("v1v2");
    });
  }

  @Test
  void map_itemFails_cancelsOthersAndKeepsScopeUsable() {
    SERIAL.run(() -> {
      assertThatThrownBy(() -> BatchScope.map(range(5), i -> log.add(loader.load(6 / (2 - i)))))
          .isInstanceOf(ArithmeticException.class);
      assertThat(log).isEmpty();
      assertThat(BatchScope.map(range(5), loader::load)).isEqualTo(expectedValues(5));
    });
  }

  @Test
  void interrupt_callRunning_awaitsItUninterrupted() throws Exception {
    var request =
        AsyncTask.start(
            newCallerFactory(),
            () ->
                SERIAL.map(
                    range(1),
                    key -> {
                      try {
                        return slow.load(key);
                      } finally {
                        log.add("calls running: " + blocking.running);
                      }
                    }));
    blocking.awaitCalls(1);
    request.thread().interrupt();
    waitUntil(() -> !request.thread().isInterrupted());
    blocking.release();
    request.thread().join();
    assertThat(blocking.interrupted).hasValue(0);
    assertThat(log).containsExactly("calls running: 0");
  }

  @Test
  void timeout_callRunning_doesNotInterruptIt() {
    Loader<Integer, String> longRunning =
        Loader.of(keys -> {
          log.add("began");
          Thread.sleep(SHORT_TIMEOUT.multipliedBy(3));
          log.add("ended");
          return backend.fetch(keys);
        });
    assertThatThrownBy(() -> SERIAL.timeout(SHORT_TIMEOUT).map(range(3), longRunning::load))
        .isInstanceOf(BatchTimeoutException.class);
    assertThat(log).isIn(List.of(), List.of("began", "ended"));
  }

  @Test
  void map_limitedLoader_completes() {
    var limited =
        Loader.builder()
            .maxBatchSize(2)
            .maxConcurrentCalls(1)
            .rateLimit(2, SHORT_TIMEOUT)
            .linger(Duration.ofMillis(5))
            .build(backend);
    assertThat(SERIAL.map(range(8), limited::load)).isEqualTo(expectedValues(8));
    assertThat(SERIAL.map(range(8), Loader.builder().shared().build(backend)::load))
        .isEqualTo(expectedValues(8));
    assertThat(backend.getSizes()).containsExactly(2, 2, 2, 2, 8);
  }

  @Test
  void load_onPlainSubtask_throws() {
    assertThatThrownBy(() -> SERIAL.call(() -> TaskLauncher.PLAIN.map(2, loader::load)))
        .cause()
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("serial");
    assertThat(backend.calls).isEmpty();
  }

  @Test
  void get_onExternalThread_throws() {
    SERIAL.run(() ->
        assertThat(AsyncTask.start(loader.defer(1)::get).getFailure())
            .isInstanceOf(IllegalStateException.class)
            .hasMessageContaining("serial"));
  }

  @Test
  void threadFactory_serialScope_throws() {
    assertThatThrownBy(() -> SERIAL.call(BatchScope::threadFactory))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("serial");
  }

  @Test
  void isDone_calledRepeatedly_yields() {
    BatchScope.options()
        .serial()
        .run(() -> {
          List<Pending<String>> pending =
              List.of(loader.defer(1), BatchScope.fork(() -> loader.load(2)));
          assertThat(pending.stream().filter(Pending::isDone).count()).isZero();
          while (!pending.stream().allMatch(Pending::isDone)) {
            Thread.onSpinWait();
          }
          assertThat(pending).map(Pending::get).containsExactly("v1", "v2");
        });
    assertThat(backend.calls).containsExactly(List.of(1, 2));
  }

  @Test
  void isDone_polledWhileInterrupted_yields() {
    BatchScope.options()
        .serial()
        .run(() -> {
          Pending<String> task = BatchScope.fork(() -> "done");
          Thread.currentThread().interrupt();
          while (!task.isDone()) {
            Thread.onSpinWait();
          }
          assertThat(Thread.interrupted()).isTrue();
          assertThat(task.get()).isEqualTo("done");
        });
  }

  @Test
  void isDone_polledWhereGetWouldThrow_throws() {
    BatchScope.options()
        .serial()
        .run(() -> {
          Pending<String> outer = loader.defer(1);
          assertThatThrownBy(() ->
                  BatchScope.options()
                      .map(
                          List.of(1),
                          _ -> {
                            while (!outer.isDone()) {
                              Thread.onSpinWait();
                            }
                            return true;
                          }))
              .isInstanceOf(IllegalStateException.class)
              .hasMessageContaining("serial");
        });
  }

  @Test
  void load_insideCaffeineGet_callsDirectly() {
    Cache<Integer, String> cache = Caffeine.newBuilder().build();
    assertThat(SERIAL.map(List.of(0, 1, 0, 1), key -> cache.get(key, loader::load)))
        .containsExactly("v0", "v1", "v0", "v1");
    assertThat(backend.calls).containsExactly(List.of(0), List.of(1));
  }
}
