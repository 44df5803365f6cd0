package dev.batten;

import static dev.batten.testing.Await.waitUntil;
import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static dev.batten.testing.TestOptions.HOUR;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static dev.batten.testing.TestWork.callWithThreadLocal;
import static dev.batten.testing.TestWork.sleepUntilInterrupted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.batten.testing.AbstractThreadKindTest;
import dev.batten.testing.TestWork;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** How a scope and its tasks begin, end and fail. */
class BatchScopeTest extends AbstractThreadKindTest {
  private final IOException failure = new IOException("failed");

  private String fail() throws IOException {
    throw failure;
  }

  @Test
  void call_anyBody_runsOnCallerAndThrowsUnwrapped() {
    assertThat(BatchScope.call(Thread::currentThread)).isSameAs(Thread.currentThread());
    assertThatThrownBy(() -> BatchScope.call(this::fail)).isSameAs(failure);
  }

  @Test
  void map_anyIterable_keepsOrderAndNulls() {
    Iterable<Integer> items = () -> range(4).iterator();
    assertThat(BatchScope.map(items, i -> i % 2 == 0 ? loader.load(i) : null))
        .containsExactly("v0", null, "v2", null);
    assertThat(BatchScope.map(Arrays.asList(1, null), item -> "is " + item))
        .containsExactly("is 1", "is null");
  }

  @Test
  void map_insideScope_joinsItUnlessCalledOnOptions() {
    NO_WINDOW.run(() -> {
      loader.prime(0, "primed");
      assertThat(BatchScope.map(range(1), loader::load)).containsExactly("primed");
      assertThat(NO_WINDOW.map(range(1), loader::load)).containsExactly("v0");
    });
  }

  @Test
  void nestedScope_unsetOptions_areInherited() throws Exception {
    BatchScope.Fn<Integer, String, InterruptedException> staggered =
        i -> {
          Thread.sleep(120L * i);
          return loader.load(i);
        };
    assertThat(
            CHECKPOINT_ONLY.call(() -> BatchScope.options().timeout(HOUR).map(range(2), staggered)))
        .isEqualTo(expectedValues(2));
    assertThat(backend.getSizes()).containsExactly(2);
  }

  @Test
  void flush_taskWaitsInNestedScope_proceeds() {
    var rows =
        CHECKPOINT_ONLY.map(
            range(2),
            i -> {
              if (i == 0) {
                return BatchScope.call(() -> slow.load(0));
              }
              String row = loader.load(1);
              blocking.release();
              return row;
            });
    assertThat(rows).isEqualTo(expectedValues(2));
  }

  @Test
  void get_pendingOfOuterScope_completes() {
    NO_WINDOW.run(() -> {
      Pending<String> deferred = loader.defer(1);
      Pending<String> forked = BatchScope.fork(() -> loader.load(2));
      assertThat(BatchScope.call(() -> BatchScope.map(List.of(deferred, forked), Pending::get)))
          .containsExactly("v1", "v2");
    });
  }

  @Test
  void scopeEnd_nestedForks_awaitsAll() {
    var seen = new AtomicReference<String>();
    NO_WINDOW.run(() ->
        BatchScope.fork(
            () -> loader.load(1) + BatchScope.fork(() -> seen.getAndSet(loader.load(2)))));
    assertThat(seen).hasValue("v2");
  }

  @Test
  void map_itemFails_throwsAfterOtherItemsEnd() {
    var started = new CountDownLatch(9);
    var ended = new AtomicInteger();
    BatchScope.Fn<Integer, String, Exception> item =
        i -> {
          if (i == 5) {
            started.await();
            return fail();
          }
          try {
            started.countDown();
            return i % 2 == 0 ? slow.load(i) : sleepUntilInterrupted();
          } finally {
            ended.incrementAndGet();
          }
        };
    NO_WINDOW.run(() -> {
      assertThatThrownBy(() -> BatchScope.map(range(10), item)).isSameAs(failure);
      assertThat(ended).hasValue(9);
      assertThat(Thread.currentThread().isInterrupted()).isFalse();
      blocking.release();
      assertThat(slow.loadAll(range(10))).isEqualTo(expectedValues(10));
    });
  }

  @Test
  void map_fails_leavesOtherTasksRunning() {
    var rows =
        NO_WINDOW.map(
            range(10),
            i -> {
              assertThatThrownBy(
                      () -> BatchScope.map(range(5), j -> j == 4 ? fail() : loader.load(j)))
                  .isSameAs(failure);
              return loader.load(i);
            });
    assertThat(rows).isEqualTo(expectedValues(10));
  }

  @Test
  void map_itemFails_cancelsNestedMapsAndScopes() {
    var cancelledCount = new AtomicInteger();
    BatchScope.Fn<Integer, String, RuntimeException> nestedItem =
        key -> {
          try {
            return slow.load(key);
          } catch (CancellationException e) {
            cancelledCount.incrementAndGet();
            throw e;
          }
        };
    BatchScope.Fn<Integer, Object, Exception> item =
        i ->
            switch (i) {
              case 0 -> BatchScope.map(range(3), nestedItem);
              case 1 -> NO_WINDOW.map(range(3), nestedItem);
              default -> {
                waitUntil(() -> blocking.getKeys().size() == 6);
                yield fail();
              }
            };
    var request = startRequest(() -> BatchScope.map(range(3), item));
    waitUntil(() -> cancelledCount.get() == 6);
    blocking.release();
    assertThat(request.getFailure()).isSameAs(failure);
    assertDetached(0);
  }

  @Test
  void map_iterableThrows_propagates() {
    Iterable<Integer> broken = () -> Stream.of(1, 2, 0).map(i -> 2 / i).iterator();
    assertThatThrownBy(() -> NO_WINDOW.map(broken, slow::load))
        .isInstanceOf(ArithmeticException.class);
  }

  @Test
  void map_itemLeavesInterruptStatus_clearsIt() {
    var interruptedAtStart =
        NO_WINDOW.map(
            range(100),
            _ -> {
              boolean before = Thread.currentThread().isInterrupted();
              Thread.currentThread().interrupt();
              return before;
            });
    assertThat(interruptedAtStart).containsOnly(false);
    assertThat(Thread.interrupted()).isFalse();
  }

  @Test
  void fork_failureRead_isNotThrownAgain() {
    NO_WINDOW.run(() ->
        assertThatThrownBy(BatchScope.fork(this::fail)::get)
            .isInstanceOf(LoadException.class)
            .cause()
            .isSameAs(failure));
  }

  @Test
  void fork_failureUnread_isThrownAtScopeEnd() {
    assertThatThrownBy(() -> NO_WINDOW.run(() -> BatchScope.fork(this::fail)))
        .isInstanceOf(LoadException.class)
        .cause()
        .isSameAs(failure);
    assertThatThrownBy(() -> NO_WINDOW.run(() -> BatchScope.fork(() -> loader.load(-1))))
        .isInstanceOf(MissingKeyException.class);
  }

  @Test
  void call_bodyFails_cancelsForksAndThrowsItsFailure() {
    var loading = new AtomicReference<Pending<String>>();
    var request =
        startRequest(() -> {
          BatchScope.fork(TestWork::sleepUntilInterrupted);
          loading.set(BatchScope.fork(() -> slow.load(1)));
          blocking.awaitCalls(1);
          return fail();
        });
    waitUntil(() -> loading.get() != null && loading.get().isDone());
    assertThat(request.result().isDone()).isFalse();
    blocking.release();
    assertThat(request.getFailure()).isSameAs(failure);
    assertDetached(0);
  }

  @Test
  void get_completeAfterScopeEnded_returnsValue() {
    var pending =
        NO_WINDOW.call(() -> List.of(loader.defer(1), BatchScope.fork(() -> loader.load(1))));
    assertThat(pending).allMatch(Pending::isDone).extracting(Pending::get).containsOnly("v1");
  }

  @Test
  void defer_neverRead_makesNoCall() {
    NO_WINDOW.run(() -> range(3).forEach(loader::defer));
    assertThat(backend.calls).isEmpty();
  }

  @Test
  void map_manyItems_limitsLiveTasks() {
    var live = new AtomicInteger();
    var maxLive = new AtomicInteger();
    var rows =
        NO_WINDOW.map(
            range(30_000),
            i -> {
              maxLive.accumulateAndGet(live.incrementAndGet(), Math::max);
              String row = loader.load(i);
              live.decrementAndGet();
              return row;
            });
    assertThat(rows).isEqualTo(expectedValues(30_000));
    assertThat(maxLive).hasValueBetween(19_000, 20_001);
    assertThat(backend.calls).hasSizeLessThan(40);
  }

  @Test
  void installAsDefault_untilUninstalled_applies() throws Exception {
    var tenant = new ThreadLocal<String>();
    Callable<String> seenByATask = () -> BatchScope.call(() -> BatchScope.fork(tenant::get).get());
    Runnable undo = BatchScope.options().propagate(tenant).installAsDefault();
    try {
      assertThat(callWithThreadLocal(tenant, "acme", seenByATask)).isEqualTo("acme");
    } finally {
      undo.run();
    }
    assertThat(callWithThreadLocal(tenant, "acme", seenByATask)).isNull();
  }

  @Test
  void fork_severalUnreadFailures_suppressesLaterOnes() {
    BatchScope.Action<RuntimeException> body =
        () -> range(3).forEach(i -> BatchScope.fork(() -> loader.load(-1 - i)));
    assertThat(catchThrowable(() -> NO_WINDOW.run(body)).getSuppressed())
        .hasSize(2)
        .hasOnlyElementsOfType(MissingKeyException.class);
  }

  @Test
  void threadFactory_uncaughtExceptionHandler_runsOutsideScope() throws Exception {
    var handled = new CompletableFuture<String>();
    NO_WINDOW.run(() -> {
      Thread thread =
          BatchScope.threadFactory()
              .newThread(() -> {
                throw new IllegalStateException();
              });
      thread.setUncaughtExceptionHandler((_, _) -> handled.complete(loader.load(1)));
      thread.start();
      thread.join();
    });
    assertThat(handled).isCompletedWithValue("v1");
    assertThat(loader.stats().scopelessLoads()).isOne();
  }

  @Test
  void forEach_noScope_opensOneForItsItems() {
    assertThat(BatchScope.isActive()).isFalse();
    var values = new ConcurrentLinkedQueue<String>();
    BatchScope.forEach(range(3), key -> values.add(loader.load(key) + BatchScope.isActive()));
    assertThat(values).containsExactlyInAnyOrder("v0true", "v1true", "v2true");
  }

  @Test
  void map_recursionOverCyclicData_throws() {
    assertThatThrownBy(() -> NO_WINDOW.call(() -> visitForever(1)))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("nested");
  }

  static Object visitForever(int childCount) {
    return BatchScope.map(range(childCount), _ -> visitForever(childCount));
  }

  @Test
  void fork_failureRead_isNotRetained() {
    NO_WINDOW.run(() -> {
      var reference =
          new WeakReference<>(catchThrowable(BatchScope.fork(() -> loader.load(-1))::get));
      assertThat(loader.load(0)).isEqualTo("v0"); // The cache remembers its most recent task.
      waitUntil(() -> {
        System.gc();
        return reference.refersTo(null);
      });
      assertThat(loader.find(-1)).isEmpty();
    });
    assertThat(backend.calls).hasSize(2);
  }
}
