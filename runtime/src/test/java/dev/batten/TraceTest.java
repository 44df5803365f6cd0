package dev.batten;

import static dev.batten.FlushReason.CHECKPOINT;
import static dev.batten.FlushReason.DIRECT;
import static dev.batten.testing.TestKeys.echo;
import static dev.batten.testing.TestKeys.newEchoLoader;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static dev.batten.testing.TestWork.BUSY_THREAD;
import static dev.batten.testing.TestWork.getNextLine;
import static dev.batten.testing.TestWork.loadWithBusySibling;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.batten.spi.StatementTracer;
import dev.batten.testing.TestKeys;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.StructuredTaskScope;
import org.junit.jupiter.api.Test;

class TraceTest {
  private final Loader<Integer, Integer> users = newEchoLoader("users");
  private final Loader<Integer, Integer> teams = newEchoLoader("teams");

  @Test
  void record_twoLoaders_listsSizesAndReasons() {
    Trace trace =
        Trace.record(() -> CHECKPOINT_ONLY.map(range(100), id -> teams.load(users.load(id) % 10)));

    assertThat(trace.batches())
        .extracting(BatchEvent::loader, BatchEvent::size, BatchEvent::reason)
        .containsExactly(tuple("users", 100, CHECKPOINT), tuple("teams", 10, CHECKPOINT));
    assertThat(trace.batches(teams)).containsExactly(trace.batches().getLast());
    assertThat(trace.calls(newEchoLoader("unused"))).isZero();
    assertThat(trace.warnings()).isEmpty();
    assertThat(trace.timeline()).startsWith("200 loads, 2 calls");
    trace.assertCalls(2).assertCalls(users, 1).assertCallsAtMost(2);
    trace.assertBatched().assertNoScopelessLoads();
  }

  @Test
  void record_lingeringSlowCall_separatesQueuedAndRunningTime() {
    Loader<Integer, Integer> slow =
        Loader.builder()
            .linger(Duration.ofMillis(40))
            .build(ids -> {
              Thread.sleep(20);
              return echo(ids);
            });

    BatchEvent call =
        Trace.record(() -> CHECKPOINT_ONLY.run(() -> slow.load(1))).batches().getFirst();

    assertThat(call.queued()).isGreaterThanOrEqualTo(Duration.ofMillis(40));
    assertThat(call.running()).isGreaterThanOrEqualTo(Duration.ofMillis(20));
  }

  @Test
  void record_noScope_opensNone() {
    Trace trace = Trace.record(() -> List.of(1, 1).forEach(users::load));

    assertThat(trace.batches()).extracting(BatchEvent::reason).containsExactly(DIRECT, DIRECT);
    assertThatThrownBy(trace::assertNoScopelessLoads)
        .hasMessageContainingAll("saw 2", "users: 2 loads outside any scope", "BatchScope.run");
  }

  @Test
  void record_nestedScopesLoadsAndSubtasks_includesThem() throws InterruptedException {
    Loader<Integer, Integer> outer = Loader.builder().name("outer").build(teams::findAll);

    Trace trace =
        Trace.record(() ->
            CHECKPOINT_ONLY.run(() -> {
              BatchScope.fork(() -> BatchScope.call(() -> outer.load(1))).get();
              try (var tasks = StructuredTaskScope.open()) {
                tasks.fork(() -> users.load(1));
                tasks.join();
              }
            }));

    assertThat(trace.batches())
        .extracting(BatchEvent::loader)
        .containsExactly("outer", "teams", "users");
  }

  @Test
  void record_sharedLoader_includesItsCalls() {
    Loader<Integer, Integer> shared = Loader.builder().shared().build(TestKeys::echo);

    Trace trace =
        Trace.record(() -> {
          shared.load(1);
          CHECKPOINT_ONLY.map(range(5), shared::load);
        });

    assertThat(trace.batches()).extracting(BatchEvent::size).containsExactly(1, 5);
  }

  @Test
  void record_insideScope_usesItsCacheAndCoversOnlyBody() {
    Trace trace =
        CHECKPOINT_ONLY.call(() -> {
          users.load(0);
          Trace inner = Trace.record(() -> BatchScope.map(range(10), users::load));
          users.load(10);
          return inner;
        });

    assertThat(trace.batches()).extracting(BatchEvent::size).containsExactly(9);
    assertThat(users.stats().calls()).isEqualTo(3);
  }

  @Test
  void record_nested_outerIncludesInner() {
    Trace outer =
        Trace.record(() -> {
          CHECKPOINT_ONLY.map(range(2), users::load);
          Trace.record(() -> CHECKPOINT_ONLY.map(range(3), teams::load)).assertCalls(1);
        });

    assertThat(outer.batches()).extracting(BatchEvent::size).containsExactly(2, 3);
  }

  @Test
  void record_concurrentRecordings_areSeparate() throws Exception {
    CyclicBarrier together = new CyclicBarrier(8);
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      List<Future<Trace>> traces =
          range(8).stream()
              .map(i ->
                  threads.submit(() ->
                      Trace.record(() -> {
                        together.await();
                        CHECKPOINT_ONLY.map(range(i + 1), users::load);
                        together.await();
                      })))
              .toList();

      for (int i = 0; i < 8; i++) {
        assertThat(traces.get(i).get().batches())
            .extracting(BatchEvent::size)
            .containsExactly(i + 1);
      }
    }
  }

  @Test
  void record_inSiblingTasks_eachIncludesSharedCall() {
    List<Trace> traces =
        CHECKPOINT_ONLY.map(range(2), id -> Trace.record(() -> (id == 0 ? users : teams).load(id)));
    assertThat(traces.getFirst().batches()).extracting(BatchEvent::loader).containsExactly("users");
    assertThat(traces.getLast().batches()).extracting(BatchEvent::loader).containsExactly("teams");

    assertThat(CHECKPOINT_ONLY.map(range(2), id -> Trace.record(() -> users.load(id))))
        .allSatisfy(
            trace -> assertThat(trace.batches()).extracting(BatchEvent::size).containsExactly(2));
  }

  @Test
  void record_bodyThrows_propagates() {
    IOException failure = new IOException();

    assertThatThrownBy(() ->
            Trace.record(() -> {
              throw failure;
            }))
        .isSameAs(failure);
  }

  @Test
  void recorder_callStillRunning_countsIt() {
    CountDownLatch seen = new CountDownLatch(1);
    Loader<Integer, Integer> early =
        Loader.of(
            BatchFunction.perKey((ids, results) -> {
              ids.forEach(id -> results.put(id, id));
              seen.await();
            }));
    Trace.Recorder recorder = Trace.recorder();

    Trace during =
        CHECKPOINT_ONLY
            .listener(recorder)
            .call(() -> {
              early.load(1);
              Trace trace = recorder.trace();
              seen.countDown();
              return trace;
            });
    CHECKPOINT_ONLY.listener(recorder).map(range(2), users::load);

    assertThat(during.batches()).singleElement().matches(call -> call.running().isPositive());
    assertThat(recorder.trace().calls()).isEqualTo(2);
  }

  @Test
  void assertCalls_mismatch_printsTimeline() {
    Trace trace = Trace.record(() -> CHECKPOINT_ONLY.map(range(5), users::load));

    assertThatThrownBy(() -> trace.assertCalls(2))
        .isExactlyInstanceOf(AssertionError.class)
        .hasMessage("Expected 2 calls but saw 1.\n\n" + trace.timeline());
    assertThatThrownBy(() -> trace.assertCalls(teams, 1))
        .hasMessageStartingWith("Expected 1 call of teams but saw 0.");
    assertThatThrownBy(() -> trace.assertCallsAtMost(0))
        .hasMessageStartingWith("Expected at most 0 calls but saw 1.");
    assertThatThrownBy(() -> trace.assertCallsAtMost(-1))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void warnings_loop_namesLinesAndRemedy() {
    String[] lines = new String[2];
    Trace trace =
        Trace.record(() ->
            CHECKPOINT_ONLY.run(() -> {
              for (int id = 0; id < 5; id++) {
                lines[0] = getNextLine();
                users.load(id);
                lines[1] = getNextLine();
                teams.find(id);
              }
            }));

    assertThat(trace.warnings()).hasSize(2);
    assertThat(trace.warnings().getFirst())
        .contains("users: 5 one-key calls", "(" + lines[0] + ")", "BatchScope.map");
    assertThat(trace.warnings().getLast()).contains("teams", "(" + lines[1] + ")");
    assertThatThrownBy(trace::assertBatched).hasMessageContaining(lines[0]);
  }

  @Test
  void warnings_streamWithMethodReference_namesApplicationLine() {
    String line = getNextLine();
    BatchScope.Action<RuntimeException> stream = () -> range(3).stream().forEach(users::load);

    assertThatThrownBy(Trace.record(() -> CHECKPOINT_ONLY.run(stream))::assertBatched)
        .hasMessageContaining(line);
    assertThatThrownBy(Trace.record(stream)::assertBatched).hasMessageContaining(line);
  }

  @Test
  void warnings_scopePerItem_reportsSequence() {
    Trace trace =
        Trace.record(() -> range(3).forEach(id -> CHECKPOINT_ONLY.run(() -> users.load(id))));

    assertThat(trace.warnings()).singleElement().asString().contains("3 one-key calls");
  }

  @Test
  void warnings_recorderAsListener_namesLine() {
    Trace.Recorder recorder = Trace.recorder();

    String line = getNextLine();
    CHECKPOINT_ONLY.listener(recorder).run(() -> range(3).forEach(id -> users.load(id)));

    assertThat(recorder.trace().warnings()).singleElement().asString().contains(line);
  }

  @Test
  void assertBatched_dependentLoadsOnDifferentLines_passes() {
    Trace trace =
        Trace.record(() ->
            CHECKPOINT_ONLY.run(() -> {
              int first = users.load(1);
              int second = users.load(first + 1);
              users.load(second + 1);
            }));

    trace.assertCalls(3).assertBatched();
  }

  @Test
  void assertBatched_keysSplitByLimit_passes() {
    Loader<Integer, Integer> single = Loader.builder().maxBatchSize(1).build(TestKeys::echo);

    Trace trace = Trace.record(() -> CHECKPOINT_ONLY.map(range(50), id -> single.load(id)));

    trace.assertCalls(50).assertBatched();
  }

  @Test
  void warnings_windowFlush_namesBlockingThread() {
    Trace trace = Trace.record(() -> loadWithBusySibling(users));

    assertThat(trace.warnings())
        .singleElement()
        .asString()
        .contains("users: the window forced 1 call", BUSY_THREAD);
  }

  @Test
  void timeline_failedCall_containsNoKey() {
    Loader<String, String> failing =
        Loader.of(secrets -> {
          throw new IllegalStateException("no " + secrets);
        });

    Trace trace =
        Trace.record(() ->
            assertThatThrownBy(() -> CHECKPOINT_ONLY.run(() -> failing.load("secret")))
                .isNotNull());

    assertThat(trace.timeline() + trace.html())
        .contains("threw java.lang.IllegalStateException")
        .doesNotContain("secret");
  }

  @Test
  void assertBatched_noLoadRecorded_fails() {
    assertThatThrownBy(Trace.record(() -> {})::assertBatched).isInstanceOf(AssertionError.class);
  }

  @Test
  void recordAllThreads_workOnPoolThread_includesIt() throws Exception {
    try (var pool = Executors.newSingleThreadExecutor()) {
      BatchScope.Action<Exception> body =
          () -> pool.submit(() -> NO_WINDOW.map(range(3), users::load)).get();
      Trace.record(body).assertCalls(users, 0);
      Trace trace = Trace.recordAllThreads(body);
      body.run();
      trace.assertCalls(users, 1);
    }
  }

  @Test
  void statements_sameSqlInLoop_failsAssertions() {
    assertThat(StatementTracer.isRecording()).isFalse();
    Trace trace = Trace.record(() -> range(3).forEach(_ -> recordStatement(1)));
    assertThat(trace.assertStatementsAtMost(3).statements()).hasSize(3);
    assertThatThrownBy(() -> trace.assertStatementsAtMost(2)).isInstanceOf(AssertionError.class);
    assertThatThrownBy(trace::assertBatched)
        .hasMessageContainingAll("select 1", "3 times", "TraceTest.java");
    Trace.record(() -> recordStatement(3)).assertBatched();
  }

  private static void recordStatement(int executionCount) {
    StatementTracer.record(
        new StatementEvent(
            "select 1",
            executionCount,
            System.nanoTime(),
            Duration.ZERO,
            null,
            StatementTracer.findCallSite(),
            null));
  }
}
