package dev.batten;

import static dev.batten.testing.TestKeys.newEchoLoader;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static dev.batten.testing.TestWork.BUSY_THREAD;
import static dev.batten.testing.TestWork.callWithThreadLocal;
import static dev.batten.testing.TestWork.getNextLine;
import static dev.batten.testing.TestWork.loadWithBusySibling;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.batten.testing.AsyncTask;
import dev.batten.testing.LogCapture;
import dev.batten.testing.RecordingBatchFunction;
import dev.batten.testing.TestBridge;
import dev.batten.testing.TestKeys;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the runtime logs without a trace. */
class WarningsTest {
  private static final String NAME = "watched";

  @RegisterExtension final LogCapture log = new LogCapture(NAME);

  private final List<String> warnings = log.getWarnings();
  private final Loader<Integer, Integer> loader = newEchoLoader(NAME);

  @Test
  void log_twentySingleKeyCalls_warnsOnce() {
    String line = getNextLine();
    BatchScope.Action<RuntimeException> loop = () -> range(20).forEach(id -> loader.load(id));

    CHECKPOINT_ONLY.run(loop);
    assertThat(warnings).singleElement().asString().contains("20 one-key", line, "BatchScope.map");

    CHECKPOINT_ONLY.run(loop);
    assertThat(warnings).hasSize(1);
  }

  @Test
  void log_twoLoops_warnsForEachLine() {
    CHECKPOINT_ONLY.run(() -> range(100).forEach(loader::load));
    CHECKPOINT_ONLY.run(() -> range(100).stream().map(loader::find).forEach(_ -> {}));

    assertThat(warnings).hasSize(2).doesNotHaveDuplicates();
  }

  @Test
  void log_shortSequencesInSeparateScopes_isSilent() {
    for (int request = 0; request < 3; request++) {
      CHECKPOINT_ONLY.run(() -> range(19).forEach(loader::load));
    }

    assertThat(warnings).isEmpty();
  }

  @Test
  void log_largerCallInSequence_isSilent() {
    CHECKPOINT_ONLY.run(() ->
        range(60).forEach(i -> loader.loadAll(i % 15 == 0 ? List.of(i, -i - 1) : List.of(i))));

    assertThat(warnings).isEmpty();
  }

  @Test
  void log_keysSplitByLimit_isSilent() {
    Loader<Integer, Integer> single =
        Loader.builder().name(NAME).maxBatchSize(1).build(TestKeys::echo);

    CHECKPOINT_ONLY.map(range(19), id -> single.load(single.load(id) + 100));

    assertThat(warnings).isEmpty();
  }

  @Test
  void log_scopelessLoads_warnsOncePerLoader() {
    String line = getNextLine();
    loader.load(1);
    loader.load(2);

    assertThat(warnings).singleElement().asString().contains("outside a scope", line, "BatchScope");
  }

  @Test
  void log_scopelessSharedLoad_isSilent() {
    Loader.builder().name(NAME).shared().build(TestKeys::echo).load(1);

    assertThat(warnings).isEmpty();
  }

  @Test
  void warnings_windowFlush_namesBlockingThread() {
    loadWithBusySibling(loader);

    await().until(() -> !warnings.isEmpty());
    assertThat(warnings).singleElement().asString().contains("window", BUSY_THREAD);
  }

  @Test
  void log_newlineInName_escapesIt() {
    newEchoLoader(NAME + "\nERROR forged").load(1);

    assertThat(warnings).singleElement().asString().contains("forged").doesNotContain("\n");
  }

  @Test
  void log_parkedForTenSeconds_warnsOnceWithCause() throws Exception {
    var clock = new TestClock();
    BatchScope.Options options = clock.applyTo(CHECKPOINT_ONLY);
    var blocking = RecordingBatchFunction.blocking();
    var release = new CountDownLatch(1);
    var slow = Loader.builder().name(NAME + " backend").build(blocking);
    Loader<Integer, Integer> queued = newEchoLoader(NAME + " queue");
    long startNanos = clock.nanoTime();
    var awaitingCall = AsyncTask.start(() -> options.map(List.of(987_654, 987_655), slow::load));
    var awaitingFlush =
        AsyncTask.start(
            Thread.ofVirtual().name("sleeper").factory(),
            () ->
                options.call(() -> {
                  Pending<Integer> load = BatchScope.fork(() -> queued.load(1));
                  release.await();
                  return load.get();
                }));
    var awaitingYield =
        AsyncTask.start(
            Thread.ofVirtual().name(NAME).factory(),
            () ->
                options
                    .serial()
                    .call(() -> {
                      Pending<Integer> task = BatchScope.fork(() -> 1);
                      release.await();
                      return task.get();
                    }));
    try {
      blocking.awaitCalls(1);
      clock.advanceUntil(() -> !warnings.isEmpty());
      assertThat(Duration.ofNanos(clock.nanoTime() - startNanos))
          .isGreaterThan(Duration.ofSeconds(10));
      clock.advanceUntil(() -> warnings.size() >= 3);
      clock.advance(Duration.ofMinutes(1));
    } finally {
      blocking.release();
      release.countDown();
    }
    assertThat(awaitingCall.get()).hasSize(2);
    assertThat(awaitingFlush.get()).isOne();
    assertThat(awaitingYield.get()).isOne();
    assertThat(warnings)
        .satisfiesExactlyInAnyOrder(
            call ->
                assertThat(call).contains("backend", "2 load", "a call").doesNotContain("987654"),
            flush -> assertThat(flush).contains("queue", "the flush", "sleeper"),
            stall -> assertThat(stall).contains("serial", "BatchScope.fork"));
  }

  @Test
  void log_transactionPerItem_namesCauseInLogAndTrace() throws Exception {
    Trace trace =
        Trace.record(() ->
            NO_WINDOW.map(
                range(20),
                id ->
                    callWithThreadLocal(
                        TestBridge.TRANSACTION, new Object(), () -> loader.load(id))));
    assertThat(warnings)
        .singleElement()
        .asString()
        .contains("transaction that began inside the scope", "around BatchScope.map");
    assertThat(trace.warnings())
        .singleElement()
        .asString()
        .contains("transaction that began inside the scope");
  }

  @Test
  void log_deepChainOfTasks_isSilent() {
    assertThat(NO_WINDOW.call(() -> loadChain(50))).isEqualTo(50);
    assertThat(warnings).isEmpty();
  }

  private int loadChain(int length) {
    return length == 0 ? 0 : BatchScope.fork(() -> loadChain(loader.load(length) - 1) + 1).get();
  }
}
