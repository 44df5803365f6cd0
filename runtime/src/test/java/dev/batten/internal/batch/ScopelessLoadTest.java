package dev.batten.internal.batch;

import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestKeys.toResultMap;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.batten.LoadException;
import dev.batten.Loader;
import dev.batten.MissingKeyException;
import dev.batten.Pending;
import dev.batten.testing.AbstractThreadKindTest;
import dev.batten.testing.AsyncTask;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.Test;

/** Loads outside any scope. */
class ScopelessLoadTest extends AbstractThreadKindTest {

  @Test
  void load_anyKind_callsImmediatelyAndIsCounted() {
    assertThat(loader.load(1)).isEqualTo("v1");
    assertThat(loader.find(-1)).isEmpty();
    assertThat(loader.loadAll(List.of(1, 2, 1))).containsExactly("v1", "v2", "v1");
    assertThat(loader.findAll(List.of(1, -1))).containsExactly(entry(1, "v1"));
    Pending<String> deferred = loader.defer(1);
    assertThat(backend.calls)
        .containsExactly(List.of(1), List.of(-1), List.of(1, 2), List.of(1, -1), List.of(1));
    assertThat(deferred.isDone()).isTrue();
    assertThat(deferred.get()).isEqualTo("v1");
    assertThat(loader.stats().scopelessLoads()).isEqualTo(8);
  }

  @Test
  void loadAll_severalChunks_runsOnCallerThread() {
    Loader<Integer, Thread> threads =
        Loader.builder()
            .maxBatchSize(2)
            .build(keys -> toResultMap(keys, _ -> Thread.currentThread()));
    assertThat(threads.loadAll(range(5))).containsOnly(Thread.currentThread());
    assertThat(threads.stats().calls()).isEqualTo(3);
  }

  @Test
  void primeAndInvalidate_noScope_doNothing() {
    loader.prime(1, "primed");
    loader.invalidate(2);
    loader.invalidateAll();
    assertThat(loader.load(1) + NO_WINDOW.call(() -> loader.load(1))).isEqualTo("v1v1");
  }

  @Test
  void load_fails_throwsAsInScope() {
    var failure = new IOException("down");
    Loader<Integer, String> broken =
        Loader.of(_ -> {
          throw failure;
        });
    Pending<String> deferred = broken.defer(1);
    assertThatThrownBy(deferred::get).isInstanceOf(LoadException.class).cause().isSameAs(failure);
    assertThatThrownBy(() -> loader.load(-1)).isInstanceOf(MissingKeyException.class);
  }

  @Test
  void load_interrupted_throwsAndKeepsStatus() throws Exception {
    var load =
        AsyncTask.start(
            newCallerFactory(),
            () -> {
              assertThatThrownBy(() -> slow.load(1)).isInstanceOf(CancellationException.class);
              return Thread.interrupted();
            });
    blocking.awaitCalls(1);
    load.thread().interrupt();
    assertThat(load.get()).isTrue();
  }

  @Test
  void requireScope_noScope_throws() {
    var strict = Loader.builder().name("strict").requireScope().build(backend);
    assertThatThrownBy(() -> strict.load(1))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContainingAll("strict", "BatchScope");
    assertThatThrownBy(() -> strict.defer(1)).isInstanceOf(IllegalStateException.class);
    assertThat(backend.calls).isEmpty();
    assertThat(NO_WINDOW.call(() -> strict.load(1))).isEqualTo("v1");
  }

  @Test
  void load_afterScopeEnded_isScopeless() {
    NO_WINDOW.run(() -> loader.prime(1, "primed"));
    assertThat(loader.load(1)).isEqualTo("v1");
  }
}
