package dev.batten.internal.scope;

import static dev.batten.testing.Await.waitUntil;
import static dev.batten.testing.TestKeys.echo;
import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static org.assertj.core.api.Assertions.assertThat;

import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.Pending;
import dev.batten.TestClock;
import dev.batten.testing.AsyncTask;
import dev.batten.testing.LogCapture;
import dev.batten.testing.RecordingBatchFunction;
import dev.batten.testing.TaskLauncher;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Distinguishing a deadlock from slow work. */
class DeadlockDetectionTest {
  private static final int TASK_LIMIT = 20_000;
  private static final Duration LONGER_THAN_DETECTION = Duration.ofSeconds(8);

  @RegisterExtension final LogCapture log = new LogCapture(DeadlockDetectionTest.class.getName());

  private final TestClock clock = new TestClock();
  private final BatchScope.Options parallel = clock.applyTo(BatchScope.options());
  private final BatchScope.Options serial = parallel.serial();
  private final Loader<Integer, String> loader = Loader.of(new RecordingBatchFunction());

  @Test
  void map_itemsWaitForOnesBeyondTaskLimit_raisesLimit() throws Exception {
    var allStarted = new CountDownLatch(TASK_LIMIT + 1);
    var request =
        AsyncTask.start(() ->
            parallel.call(() -> {
              TaskLauncher.PLAIN.map(
                  2, loader::load); // Its subtasks end without notifying the scope.
              return BatchScope.map(
                  range(TASK_LIMIT + 1),
                  i -> {
                    Pending<String> value = loader.defer(i);
                    allStarted.countDown();
                    allStarted.await();
                    return value.get();
                  });
            }));
    clock.advanceUntil(() -> allStarted.getCount() == 0);
    assertThat(request.get()).isEqualTo(expectedValues(TASK_LIMIT + 1));
  }

  @Test
  void map_throttledUntilOtherTasksEnd_resumes() throws Exception {
    var release = new CountDownLatch(1);
    var barrier = new CyclicBarrier(2);
    List<Integer> arrivals =
        BatchScope.call(() -> {
          for (int i = 0; i < TASK_LIMIT; i++) {
            BatchScope.fork(() -> release.await(1, TimeUnit.HOURS));
          }
          return BatchScope.map(
              range(2),
              _ -> {
                release.countDown();
                return barrier.await();
              });
        });
    assertThat(arrivals).containsExactlyInAnyOrder(0, 1);
  }

  @Test
  void map_oneItemInTimedWait_keepsTaskLimit() throws Exception {
    var started = new CountDownLatch(TASK_LIMIT);
    var release = new CountDownLatch(1);
    var request =
        AsyncTask.start(() ->
            parallel.map(
                range(TASK_LIMIT + 1),
                i -> {
                  boolean startedLate = release.getCount() == 0;
                  started.countDown();
                  if (i == 0) {
                    assertThat(release.await(1, TimeUnit.HOURS)).isTrue();
                  }
                  release.await();
                  return startedLate;
                }));
    started.await();
    clock.advance(LONGER_THAN_DETECTION);
    release.countDown();
    assertThat(request.get()).containsOnlyOnce(true);
  }

  @Test
  void serialMap_suspendedSiblingHoldsMonitor_throws() {
    var monitor = new Object();
    assertDeadlockDetected(i -> {
      synchronized (monitor) {
        return loader.load(i);
      }
    });
  }

  @Test
  void serialMap_suspendedSiblingHoldsLock_throws() {
    var lock = new ReentrantLock();
    assertDeadlockDetected(i -> {
      lock.lock();
      try {
        return loader.load(i);
      } finally {
        lock.unlock();
      }
    });
  }

  private void assertDeadlockDetected(BatchScope.Fn<Integer, String, Exception> item) {
    var request = AsyncTask.start(() -> serial.map(range(2), item));
    clock.advanceUntil(request.result()::isDone);
    assertThat(request.getFailure())
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContainingAll("serial", "lock");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void serialMap_longWaitForFuture_succeeds(boolean timed) throws Exception {
    var reply = new CompletableFuture<Integer>();
    var request =
        AsyncTask.start(() ->
            serial.map(
                range(2),
                i -> loader.load(i == 0 ? 0 : timed ? reply.get(1, TimeUnit.HOURS) : reply.get())));
    waitUntil(() -> reply.getNumberOfDependents() > 0);
    clock.advance(LONGER_THAN_DETECTION);
    reply.complete(1);
    assertThat(request.get()).isEqualTo(expectedValues(2));
  }

  @Test
  void serialScope_onlyThreadWaitsForLock_succeeds() throws Exception {
    var permit = new Semaphore(0);
    var request =
        AsyncTask.start(() ->
            serial.call(() -> {
              permit.acquire();
              return loader.load(0);
            }));
    releaseAfter(permit, LONGER_THAN_DETECTION);
    assertThat(request.get()).isEqualTo("v0");
  }

  @Test
  void serialMap_onlyCallWaitsForLock_succeeds() throws Exception {
    var permit = new Semaphore(0);
    Loader<Integer, Integer> locking =
        Loader.of(keys -> {
          permit.acquire();
          return echo(keys);
        });
    var request = AsyncTask.start(() -> serial.map(range(3), locking::load));
    releaseAfter(permit, LONGER_THAN_DETECTION);
    assertThat(request.get()).isEqualTo(range(3));
  }

  @Test
  void serialMap_manyShortLockWaits_succeeds() throws Exception {
    var permit = new Semaphore(0);
    var acquiredCount = new AtomicInteger();
    var request =
        AsyncTask.start(() ->
            serial.map(
                range(60),
                i -> {
                  permit.acquire();
                  acquiredCount.incrementAndGet();
                  return loader.load(i);
                }));
    for (int i : range(60)) {
      releaseAfter(permit, Duration.ofMillis(170));
      waitUntil(() -> acquiredCount.get() > i);
    }
    assertThat(request.get()).isEqualTo(expectedValues(60));
  }

  private void releaseAfter(Semaphore permit, Duration delay) {
    waitUntil(permit::hasQueuedThreads);
    clock.advance(delay);
    permit.release();
  }

  @Test
  void map_itemsNeedCallersMonitor_logsBlockedThreads() throws Exception {
    var monitor = new Object();
    AsyncTask<List<Integer>> request;
    synchronized (monitor) {
      request =
          AsyncTask.start(() ->
              parallel.map(
                  range(2),
                  i -> {
                    synchronized (monitor) {
                      return i;
                    }
                  }));
      clock.advanceUntil(() -> !log.getWarnings().isEmpty());
    }
    assertThat(request.get()).isEqualTo(range(2));
    assertThat(log.getWarnings().getFirst()).contains("no progress for over 10 s", "BLOCKED");
  }
}
