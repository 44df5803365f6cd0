package dev.batten.spi;

import static dev.batten.testing.Await.waitUntil;
import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.getFlushCount;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestKeys.toResultMap;
import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static dev.batten.testing.TestOptions.SHORT_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.BatchScope;
import dev.batten.FlushReason;
import dev.batten.Loader;
import dev.batten.testing.AbstractThreadKindTest;
import dev.batten.testing.AsyncTask;
import dev.batten.testing.TestBridge;
import dev.batten.testing.TestWork;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;

/** A scope that a framework drives. */
class ScopeHandleTest extends AbstractThreadKindTest {
  private final ScopeHandle handle = CHECKPOINT_ONLY.open();

  @AfterEach
  void close() {
    handle.close();
  }

  private CompletableFuture<String> load(Loader<Integer, String> from, int key) {
    var result = new CompletableFuture<String>();
    handle.load(
        from,
        key,
        (value, failure) -> {
          if (failure == null) {
            result.complete(value);
          } else {
            result.completeExceptionally(failure);
          }
        });
    return result;
  }

  private <T> FutureTask<T> fork(Callable<T> work) {
    var task = new FutureTask<>(work);
    handle.fork(task);
    return task;
  }

  @Test
  void hold_forksAndCallbacksFromAnyThread_shareCall() throws Exception {
    ScopeHandle.Hold hold = handle.hold();
    List<Future<String>> results =
        List.of(
            fork(() -> loader.load(0)),
            AsyncTask.start(() -> fork(() -> loader.load(1))).get(),
            load(loader, 2),
            AsyncTask.start(() -> load(loader, 3)).get());
    assertThat(backend.calls).isEmpty();
    Thread.ofVirtual().start(hold::close);
    for (int key : range(4)) {
      assertThat(results.get(key).get()).isEqualTo("v" + key);
    }
    assertThat(backend.getSizes()).containsExactly(4);
  }

  @Test
  void hold_closedTwice_releasesNoOtherHold() throws Exception {
    ScopeHandle.Hold twice = handle.hold();
    try (var _ = handle.hold()) {
      twice.close();
      twice.close();
      assertThat(List.of(load(loader, 1), load(loader, 2))).noneMatch(Future::isDone);
    }
    assertThat(load(loader, 2).get()).isEqualTo("v2");
    assertThat(backend.getSizes()).containsExactly(2);
  }

  @Test
  void flush_underHold_dispatches() throws Exception {
    try (var _ = handle.hold()) {
      var result = load(loader, 1);
      handle.flush();
      assertThat(result.get()).isEqualTo("v1");
    }
    assertThat(getFlushCount(loader, FlushReason.MANUAL)).isEqualTo(1);
  }

  @Test
  void hold_windowExpires_dispatches() throws Exception {
    var result = new CompletableFuture<String>();
    try (ScopeHandle timed = BatchScope.options().window(SHORT_TIMEOUT).open();
        var _ = timed.hold()) {
      timed.load(loader, 1, (value, _) -> result.complete(value));
      assertThat(result.get()).isEqualTo("v1");
    }
    assertThat(getFlushCount(loader, FlushReason.WINDOW)).isEqualTo(1);
  }

  @Test
  void load_anyOutcome_reachesCallback() throws Exception {
    var failure = new IllegalStateException("down");
    assertThat(load(loader, 1).get()).isEqualTo("v1");
    assertThat(load(loader, -1).get()).isNull();
    assertThatThrownBy(
            load(
                    Loader.of(_ -> {
                      throw failure;
                    }),
                    1)
                ::get)
        .cause()
        .isSameAs(failure);
    assertThat(load(loader, 1)).isCompletedWithValue("v1");
  }

  @Test
  void load_manyCallbacks_runInOrderAndShareNextCall() throws Exception {
    var order = new ConcurrentLinkedQueue<String>();
    var done = new CountDownLatch(50);
    try (var _ = handle.hold()) {
      for (int key : range(50)) {
        handle.load(
            loader,
            key,
            (value, _) -> {
              order.add(value);
              handle.load(loader, key + 50, (_, _) -> done.countDown());
            });
      }
    }
    done.await();
    assertThat(order).containsExactlyElementsOf(expectedValues(50));
    assertThat(backend.getSizes()).containsExactly(50, 50);
  }

  @Test
  void load_callbackThrowsOrBlocks_othersStillRun() throws Exception {
    var nested = new CompletableFuture<String>();
    CompletableFuture<String> last;
    try (var _ = handle.hold()) {
      handle.load(
          loader,
          1,
          (_, _) -> {
            throw new IllegalStateException("a faulty callback");
          });
      handle.load(loader, 2, (_, _) -> nested.complete(loader.load(4)));
      last = load(loader, 3);
    }
    assertThat(last.get() + nested.get()).isEqualTo("v3v4");
  }

  @Test
  void call_anyBody_runsOnCallerAndSharesCache() throws Exception {
    assertThat(handle.call(Thread::currentThread)).isSameAs(Thread.currentThread());
    assertThat(handle.call(() -> BatchScope.map(range(3), loader::load)))
        .isEqualTo(expectedValues(3));
    assertThat(handle.call(() -> handle.call(() -> loader.load(1) + loader.load(3))))
        .isEqualTo("v1v3");
    handle.invalidateAll();
    assertThat(fork(() -> loader.load(1)).get()).isEqualTo("v1");
    assertThat(backend.getSizes()).containsExactly(3, 1, 1);
  }

  @Test
  void handle_usedByOtherIdentity_runsAsOpener() throws Exception {
    var tenant = new ThreadLocal<String>();
    Supplier<String> identity =
        () -> TestBridge.USER.get() + " " + tenant.get() + " " + MDC.get("trace");
    Loader<Integer, String> rows = Loader.of(keys -> toResultMap(keys, _ -> identity.get()));
    TestBridge.USER.set("ann");
    tenant.set("acme");
    MDC.put("trace", "t1");
    ScopeHandle ended = NO_WINDOW.propagate(tenant).open();
    ended.close();
    TestBridge.USER.set("bob");
    tenant.set("other");
    MDC.put("trace", "t2");
    var seen = new ConcurrentLinkedQueue<String>();
    try (ScopeHandle anns = ended.openAnother()) {
      anns.fork(() -> seen.add(rows.load(1)));
      anns.load(rows, 2, (value, _) -> seen.addAll(List.of(value, identity.get())));
      seen.add(anns.call(() -> rows.load(3)));
      waitUntil(() -> seen.size() == 4);
      anns.load(rows, 3, (value, _) -> seen.add(value));
    }
    assertThat(seen).hasSize(5).containsOnly("ann acme t1");
    assertThat(identity.get()).isEqualTo("bob other t2");
  }

  @Test
  void call_openerHadNoIdentity_hidesCallers() throws Exception {
    var region = ScopedValue.<String>newInstance();
    Supplier<String> identity =
        () -> (region.isBound() ? region.get() : null) + " " + TestBridge.USER.get();
    Loader<Integer, String> rows = Loader.of(keys -> toResultMap(keys, _ -> identity.get()));
    try (ScopeHandle anonymous = NO_WINDOW.propagate(region).open()) {
      TestBridge.USER.set("bob");
      assertThat(ScopedValue.where(region, "eu").call(() -> anonymous.call(() -> rows.load(1))))
          .isEqualTo("null null");
    }
  }

  @Test
  void cancel_scopeNestedInCall_cancelsIt() {
    var externalCaller =
        AsyncTask.start(
            newCallerFactory(), () -> handle.call(() -> NO_WINDOW.map(range(2), slow::load)));
    blocking.awaitCalls(1);
    handle.cancel();
    assertThat(externalCaller.getFailure()).isInstanceOf(CancellationException.class);
    assertDetached(1);
  }

  @Test
  void close_workInProgress_returnsAndLetsItFinish() throws Exception {
    var forked = fork(() -> slow.load(1) + loader.load(2));
    blocking.awaitCalls(1);
    var called = load(slow, 3);
    handle.close();
    blocking.release();
    assertThat(forked.get() + called.get()).isEqualTo("v1v2v3");
  }

  @Test
  void cancel_loadsAndTasks_failsLoadsAndInterruptsTasksLater() throws Exception {
    var called = load(slow, 1);
    blocking.awaitCalls(1);
    FutureTask<String> sleeping = fork(TestWork::sleepUntilInterrupted);
    var queued = load(loader, 2);
    handle.cancel();
    assertThatThrownBy(sleeping::get).hasCauseInstanceOf(InterruptedException.class);
    assertThat(List.of(called, queued, load(loader, 3)))
        .allSatisfy(
            each -> assertThatThrownBy(each::get).isInstanceOf(CancellationException.class));
    assertThatThrownBy(() -> handle.call(() -> loader.load(4)))
        .isInstanceOf(CancellationException.class);
    assertThat(fork(handle::isCancelled).get()).isTrue();
    assertDetached(1);
    assertThat(backend.calls).isEmpty();
  }

  @Test
  void handle_scopeEnded_rejectsWorkAndIgnoresOtherMethods() {
    handle.close();
    assertThat(
            List.<ThrowingCallable>of(
                () -> handle.fork(() -> {}),
                () -> handle.call(() -> 1),
                () -> handle.load(loader, 1, (_, _) -> {})))
        .allSatisfy(use ->
            assertThatThrownBy(use)
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContainingAll("scope", " end"));
    handle.hold().close();
    handle.flush();
    handle.invalidateAll();
    handle.cancel();
  }

  @Test
  void fork_tasksWaitForEachOther_startsAll() throws Exception {
    var allStarted = new CountDownLatch(500);
    var tasks =
        range(500).stream()
            .map(i ->
                fork(() -> {
                  allStarted.countDown();
                  allStarted.await();
                  return i;
                }))
            .toList();
    for (int i = 0; i < tasks.size(); i++) {
      assertThat(tasks.get(i).get()).isEqualTo(i);
    }
  }

  @Test
  void fork_threadReused_clearsMdcAndInterruptStatus() throws Exception {
    var threads = ConcurrentHashMap.<Thread>newKeySet();
    var reused = new CompletableFuture<String>();
    handle.fork(
        new Runnable() {
          @Override
          public void run() {
            if (threads.add(Thread.currentThread())) {
              MDC.put("left", "behind");
              Thread.currentThread().interrupt();
              handle.fork(this);
            } else {
              reused.complete(MDC.get("left") + " " + Thread.currentThread().isInterrupted());
            }
          }
        });
    assertThat(reused.get()).isEqualTo("null false");
  }

  @Test
  void open_serialOptions_throws() {
    assertThatThrownBy(NO_WINDOW.serial()::open)
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("serial");
  }

  @Test
  void openOrJoin_insideMap_sharesOneCall() throws Exception {
    List<String> values =
        CHECKPOINT_ONLY.map(
            range(20),
            key -> {
              try (ScopeHandle joined = BatchScope.options().openOrJoin()) {
                var task = new FutureTask<>(() -> loader.load(key));
                joined.fork(task);
                return task.get();
              }
            });
    assertThat(values).isEqualTo(expectedValues(20));
    assertThat(backend.getSizes()).containsExactly(20);
  }

  @Test
  void openOrJoin_underMaxConcurrentTasks_runsHandlesTasks() throws Exception {
    List<String> values =
        NO_WINDOW
            .maxConcurrentTasks(1)
            .map(
                range(4),
                key -> {
                  try (ScopeHandle inner = BatchScope.options().openOrJoin()) {
                    var task = new FutureTask<>(() -> loader.load(key));
                    inner.fork(task);
                    return task.get();
                  }
                });
    assertThat(values).isEqualTo(expectedValues(4));
  }
}
