package dev.batten.internal.scope;

import static dev.batten.testing.Await.waitUntil;
import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.getFlushCount;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static dev.batten.testing.TestWork.spinUntil;
import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchScope;
import dev.batten.FlushReason;
import dev.batten.Pending;
import dev.batten.TestClock;
import dev.batten.testing.AbstractThreadKindTest;
import dev.batten.testing.AsyncTask;
import dev.batten.testing.TaskLauncher;
import dev.batten.testing.TestWork;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import jdk.management.VirtualThreadSchedulerMXBean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** When a batch is dispatched while threads of the scope sleep, compute or wait outside Batten. */
class GracePeriodTest extends AbstractThreadKindTest {

  private String sleepThenLoad(int key) throws InterruptedException {
    Thread.sleep(10);
    return loader.load(key);
  }

  @ParameterizedTest
  @EnumSource
  void flush_sleepersWakeWithinGrace_makesOneCall(TaskLauncher launcher) throws Exception {
    assertThat(CHECKPOINT_ONLY.call(() -> launcher.map(100, this::sleepThenLoad)))
        .isEqualTo(expectedValues(100));
    assertThat(backend.getSizes()).containsExactly(100);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void flush_sleepersUnderDefaultGrace_makesFewCalls(boolean oneLoadsImmediately) throws Exception {
    int runs = 10;
    for (int run = 0; run < runs; run++) {
      var rows =
          NO_WINDOW.map(
              range(100), i -> oneLoadsImmediately && i == 0 ? loader.load(i) : sleepThenLoad(i));
      assertThat(rows).isEqualTo(expectedValues(100));
    }
    assertThat(backend.calls).hasSizeLessThanOrEqualTo(6 * runs);
  }

  private void loadFiveRounds() {
    var rows =
        BatchScope.map(
            range(10), i -> range(5).stream().map(round -> loader.load(10 * round + i)).toList());
    assertThat(rows.getLast()).containsExactly("v9", "v19", "v29", "v39", "v49");
  }

  @Test
  void flush_sleepingSibling_waitsOneGraceInTotal() {
    NO_WINDOW.run(() -> {
      AsyncTask<String> sleeper = AsyncTask.startInScope(TestWork::sleepUntilInterrupted);
      loadFiveRounds();
      assertThat(sleeper.interrupt()).isInstanceOf(InterruptedException.class);
    });
    assertThat(backend.getSizes()).containsExactly(10, 10, 10, 10, 10);
    assertThat(getFlushCount(loader, FlushReason.GRACE)).isEqualTo(1);
  }

  @Test
  void flush_busySibling_waitsOneWindowInTotal() {
    var scheduler = ManagementFactory.getPlatformMXBean(VirtualThreadSchedulerMXBean.class);
    scheduler.setParallelism(
        Math.max(2, scheduler.getParallelism())); // The busy task occupies a carrier.
    var done = new AtomicBoolean();
    BatchScope.options()
        .window(Duration.ofMillis(500))
        .run(() -> {
          BatchScope.fork(() -> spinUntil(done));
          try {
            loadFiveRounds();
          } finally {
            done.set(true);
          }
        });
    assertThat(getFlushCount(loader, FlushReason.WINDOW)).isEqualTo(1);
  }

  @Test
  void flush_ignoredThreadResumes_waitsAgain() throws Exception {
    NO_WINDOW.run(() -> {
      var wake = new CountDownLatch(1);
      var late =
          BatchScope.fork(() -> {
            wake.await();
            String first = loader.load(1);
            return first + BatchScope.map(List.of(2, 3), loader::load);
          });
      assertThat(loader.load(0)).isEqualTo("v0");
      wake.countDown();
      assertThat(late.get()).isEqualTo("v1[v2, v3]");
    });
    assertThat(backend.getSizes()).containsExactly(1, 1, 2);
  }

  @Test
  void flush_siblingReadsSocket_proceeds() throws Exception {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    try (var server = new ServerSocket(0, 1, loopback);
        var client = new Socket(loopback, server.getLocalPort());
        var accepted = server.accept()) {
      NO_WINDOW.run(() -> {
        Pending<Integer> read = BatchScope.fork(() -> client.getInputStream().read());
        loadFiveRounds();
        accepted.getOutputStream().write(7);
        assertThat(read.get()).isEqualTo(7);
      });
    }
    assertThat(backend.getSizes()).containsExactly(10, 10, 10, 10, 10);
  }

  @ParameterizedTest
  @EnumSource
  void load_underSemaphore_completes(TaskLauncher launcher) throws Exception {
    var permits = new Semaphore(10);
    assertAllFinish(
        launcher,
        i -> {
          permits.acquire();
          try {
            return loader.load(i);
          } finally {
            permits.release();
          }
        });
  }

  @ParameterizedTest
  @EnumSource
  void load_underSharedMonitor_completes(TaskLauncher launcher) throws Exception {
    var monitor = new Object();
    assertAllFinish(
        launcher,
        i -> {
          synchronized (monitor) {
            return loader.load(i);
          }
        });
  }

  @ParameterizedTest
  @EnumSource
  void load_insideComputeIfAbsent_completes(TaskLauncher launcher) throws Exception {
    var memo = new ConcurrentHashMap<Integer, String>();
    assertAllFinish(launcher, i -> memo.computeIfAbsent(i, loader::load));
  }

  private void assertAllFinish(
      TaskLauncher launcher, BatchScope.Fn<Integer, String, Exception> task) throws Exception {
    assertThat(NO_WINDOW.call(() -> launcher.map(100, task))).isEqualTo(expectedValues(100));
    assertThat(backend.getKeys()).hasSize(100);
  }

  @Test
  void map_itemWaitsForLaterItem_startsAll() throws Exception {
    var allStarted = new CountDownLatch(50);
    var rows =
        NO_WINDOW.map(
            range(50),
            i -> {
              allStarted.countDown();
              allStarted.await();
              return "v" + i;
            });
    assertThat(rows).isEqualTo(expectedValues(50));
  }

  @Test
  void load_onThreadStartedByTask_isScopeless() throws Exception {
    var rows =
        NO_WINDOW.map(
            range(4),
            i -> {
              Thread.Builder kind = i % 2 == 0 ? Thread.ofVirtual() : Thread.ofPlatform();
              return AsyncTask.start(kind.factory(), () -> loader.load(i)).get();
            });
    assertThat(rows).isEqualTo(expectedValues(4));
    assertThat(loader.stats().scopelessLoads()).isEqualTo(4);
  }

  @Test
  void load_onPoolThreadCreatedInScope_isScopeless() throws Exception {
    try (var pool = Executors.newSingleThreadExecutor()) {
      NO_WINDOW.run(() -> {
        loader.prime(1, "this request's");
        assertThat(pool.submit(() -> loader.load(1)).get()).isEqualTo("v1");
        assertThat(loader.load(2)).isEqualTo("v2");
      });
      assertThat(pool.submit(() -> loader.load(2)).get()).isEqualTo("v2");
    }
    assertThat(loader.stats().scopelessLoads()).isEqualTo(2);
  }

  @Test
  void get_onExternalThread_flushesDeferredKey() throws Exception {
    NO_WINDOW.run(() -> {
      Pending<String> pending = loader.defer(1);
      assertThat(AsyncTask.start(pending::get).get()).isEqualTo("v1");
    });
  }

  @Test
  void flush_ignoredThreadResumesToFork_waitsForAllForks() {
    NO_WINDOW.run(() -> {
      var wake = new CountDownLatch(1);
      var late =
          BatchScope.fork(() -> {
            wake.await();
            return TaskLauncher.FORK.map(500, loader::load);
          });
      assertThat(loader.find(-1)).isEmpty();
      wake.countDown();
      assertThat(late.get()).isEqualTo(expectedValues(500));
    });
    assertThat(backend.getSizes()).containsExactly(1, 500);
  }

  @Test
  void flush_earlierSubtasksNeverLoaded_waitsForLaterOnes() throws Exception {
    NO_WINDOW
        .grace(Duration.ofMillis(300))
        .run(() -> {
          BatchScope.fork(() -> TaskLauncher.PLAIN.map(50, i -> i) + "" + loader.find(-1)).get();
          assertThat(TaskLauncher.PLAIN.map(20, this::sleepThenLoad)).isEqualTo(expectedValues(20));
        });
    assertThat(backend.getSizes()).containsExactly(1, 20);
  }

  @Test
  void flush_ignoredTasksKeepLoading_doublesGrace() throws Exception {
    var clock = new TestClock();
    var permits = new Semaphore(0);
    var request =
        AsyncTask.start(() ->
            clock
                .applyTo(NO_WINDOW.grace(Duration.ofMinutes(1)))
                .map(
                    range(5),
                    key -> {
                      permits.acquire();
                      return loader.load(key);
                    }));
    waitUntil(() -> permits.getQueueLength() == 5);
    for (int call : range(3)) {
      long startNanos = clock.nanoTime();
      permits.release();
      clock.advanceUntil(() -> backend.calls.size() > call);
      assertThat(Duration.ofNanos(clock.nanoTime() - startNanos))
          .isGreaterThanOrEqualTo(Duration.ofMinutes(1L << call));
    }
    permits.release(2);
    assertThat(request.get()).isEqualTo(expectedValues(5));
    assertThat(backend.getSizes()).containsExactly(1, 1, 1, 2);
  }
}
