package dev.batten;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.batten.ModelChecker.Scenario;
import dev.batten.internal.scope.Completion;
import dev.batten.internal.scope.CurrentParticipant;
import dev.batten.internal.scope.Parker;
import dev.batten.internal.scope.Scope;
import dev.batten.internal.scope.ScopeRunner;
import dev.batten.internal.util.InterruptGuard;
import dev.batten.spi.ScopeHandle;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The runtime's protocols, on the real classes, under the schedules of a {@link ModelChecker}. */
@Tag("extended")
@Timeout(value = 1, unit = TimeUnit.HOURS) // Lincheck detects deadlocks, and a search can be long.
class SchedulesTest {
  private static final Duration LONGER_THAN_WINDOW = Duration.ofMillis(200);

  /** A table whose rows are ten times their key, plus the number of writes so far. */
  private static final class RecordingFunction implements BatchFunction<Integer, Integer> {
    private final Queue<Set<Integer>> calls = new ConcurrentLinkedQueue<>();
    private volatile int writeCount;

    @Override
    public Map<Integer, Integer> fetch(List<Integer> keys) {
      calls.add(Set.copyOf(keys));
      int version = writeCount;
      var rows = new HashMap<Integer, Integer>();
      for (int key : keys) {
        rows.put(key, 10 * key + version);
      }
      return rows;
    }
  }

  /** A latch on a monitor, whose waits Lincheck does not end spuriously. */
  private static final class Latch {
    private boolean open;

    synchronized void await() throws InterruptedException {
      while (!open) {
        wait();
      }
    }

    synchronized void open() {
      open = true;
      notifyAll();
    }
  }

  @AfterAll
  static void removeInstrumentation() throws InterruptedException {
    ModelChecker.removeInstrumentation();
  }

  private static Callable<Boolean> asCallable(Runnable action) {
    return () -> {
      action.run();
      return true;
    };
  }

  private static Callable<Integer> newLoadAction(
      ScopeHandle scope, Loader<Integer, Integer> loader) {
    return () -> scope.call(() -> loader.load(1));
  }

  /** Forks a task, which the platform queues as an unstarted task. */
  private static void forkTask(ScopeHandle scope, BatchScope.Task<?, RuntimeException> task) {
    scope.call(() -> BatchScope.fork(task));
  }

  /** Dispatches a key. The platform queues its call, or a shared loader's leader, as a task. */
  private static Pending<Integer> dispatchKey(
      ScopeHandle scope, Loader<Integer, Integer> loader, int key) {
    Pending<Integer> pending = scope.call(() -> loader.defer(key));
    scope.flush();
    return pending;
  }

  /** Returns an action that the guard can interrupt only while it runs. */
  private static Callable<Object> asInterruptible(InterruptGuard guard, Callable<?> body) {
    return () -> {
      try {
        return guard.tryEnter() ? body.call() : new CancellationException();
      } finally {
        guard.exit();
      }
    };
  }

  private static void assertTenOr(Class<?> failure, Object outcome) {
    if (!failure.isInstance(outcome)) {
      assertThat(outcome).isEqualTo(10);
    }
  }

  @Nested
  class Flush {
    @Test
    void load_twoTasksPark_dispatchesOneFullBatch() throws Exception {
      ModelChecker.checkScenario(platform -> {
        var rows = new RecordingFunction();
        var loader = platform.newLoaderBuilder().build(rows);
        var values = new ConcurrentLinkedQueue<Integer>();
        ScopeHandle scope = platform.newOptions().open();
        forkTask(scope, () -> values.add(loader.load(1)));
        forkTask(scope, () -> values.add(loader.load(2)));
        return new Scenario(
            asCallable(platform.takeUnstartedTask()),
            asCallable(platform.takeUnstartedTask()),
            (_, _) -> {
              assertThat(values).containsExactlyInAnyOrder(10, 20);
              assertThat(rows.calls).containsExactly(Set.of(1, 2));
            });
      });
    }

    @Test
    void load_siblingExitsWithoutLoading_flushes() throws Exception {
      ModelChecker.checkScenario(platform -> {
        ScopeHandle scope = platform.newOptions().open();
        scope.fork(() -> {});
        return new Scenario(
            asCallable(platform.takeUnstartedTask()),
            newLoadAction(scope, platform.newLoaderBuilder().build(new RecordingFunction())),
            (_, value) -> assertThat(value).isEqualTo(10));
      });
    }

    @Test
    void load_waitersOfOneCallResume_shareNextBatch() throws Exception {
      ModelChecker.checkScenario(platform -> {
        var rows = new RecordingFunction();
        var loader = platform.newLoaderBuilder().build(rows);
        ScopeHandle scope = platform.newOptions().open();
        forkTask(scope, () -> loader.load(loader.load(1) + 1));
        forkTask(scope, () -> loader.load(loader.load(1) + 2));
        return new Scenario(
            asCallable(platform.takeUnstartedTask()),
            asCallable(platform.takeUnstartedTask()),
            (_, _) -> assertThat(rows.calls).containsExactly(Set.of(1), Set.of(11, 12)));
      });
    }

    @Test
    void flush_windowExpiresAtCheckpoint_dispatchesKeyOnce() throws Exception {
      ModelChecker.checkScenario(platform -> {
        var rows = new RecordingFunction();
        var values = new ConcurrentLinkedQueue<Integer>();
        ScopeHandle scope = platform.newOptions().open();
        ScopeHandle.Hold hold = scope.hold();
        scope.load(platform.newLoaderBuilder().build(rows), 1, (value, _) -> values.add(value));
        return new Scenario(
            asCallable(() -> platform.advanceClockTo(LONGER_THAN_WINDOW)),
            asCallable(hold::close),
            (_, _) -> {
              assertThat(values).containsExactly(10);
              assertThat(rows.calls).hasSize(1);
            });
      });
    }
  }

  @Nested
  class WorkerStart {
    @Test
    void fork_lastWorkerIsExiting_runsTask() throws Exception {
      ModelChecker.checkScenario(platform -> {
        var completedTasks = new ConcurrentLinkedQueue<String>();
        ScopeHandle scope = platform.newOptions().open();
        scope.fork(() -> completedTasks.add("first"));
        return new Scenario(
            asCallable(platform.takeUnstartedTask()),
            asCallable(() -> scope.fork(() -> completedTasks.add("second"))),
            (_, _) -> assertThat(completedTasks).containsExactlyInAnyOrder("first", "second"));
      });
    }

    @Test
    void map_itemNotYetTaken_delaysFlush() throws Exception {
      ModelChecker.checkScenario(platform -> {
        var rows = new RecordingFunction();
        var loader = platform.newLoaderBuilder().build(rows);
        return new Scenario(
            () -> platform.newOptions().map(List.of(1, 2, 3), loader::load),
            () -> true,
            (values, _) -> {
              assertThat(values).isEqualTo(List.of(10, 20, 30));
              assertThat(rows.calls).containsExactly(Set.of(1, 2, 3));
            });
      });
    }
  }

  @Nested
  class ResultDelivery {
    @Test
    void await_parksAsResultIsSet_returns() throws Exception {
      ModelChecker.checkShortScenario(platform -> {
        Scope scope = platform.newOptions().open().call(() -> CurrentParticipant.get().getScope());
        var completion = new Completion();
        return new Scenario(
            asCallable(() -> scope.runLocked(() -> completion.complete(10))),
            () ->
                Parker.callAsParticipant(
                    scope, waiter -> Parker.await(waiter, completion, Parker.NO_DEADLINE)),
            (_, result) -> assertThat(result).isEqualTo(Parker.WaitResult.COMPLETED));
      });
    }

    @Test
    void load_racesWithResult_usesSameCall() throws Exception {
      ModelChecker.checkScenario(platform -> {
        var rows = new RecordingFunction();
        var loader = platform.newLoaderBuilder().build(rows);
        ScopeHandle scope = platform.newOptions().open();
        dispatchKey(scope, loader, 1);
        return new Scenario(
            asCallable(platform.takeUnstartedTask()),
            newLoadAction(scope, loader),
            (_, value) -> {
              assertThat(value).isEqualTo(10);
              assertThat(rows.calls).hasSize(1);
            });
      });
    }

    @Test
    void load_afterFailedCall_fetchesAgain() throws Exception {
      ModelChecker.checkScenario(platform -> {
        var failed = new AtomicBoolean();
        Loader<Integer, Integer> loader =
            platform.newLoaderBuilder().build(_ -> failed.getAndSet(true) ? Map.of(1, 10) : null);
        ScopeHandle scope = platform.newOptions().open();
        Pending<Integer> failing = dispatchKey(scope, loader, 1);
        Callable<Integer> retry =
            () -> {
              try {
                return -failing.get();
              } catch (IllegalStateException _) {
                return newLoadAction(scope, loader).call();
              }
            };
        return new Scenario(
            asCallable(platform.takeUnstartedTask()),
            retry,
            (_, value) -> assertThat(value).isEqualTo(10));
      });
    }
  }

  @Nested
  class Cancellation {
    @Test
    void load_otherWaiterIsInterrupted_succeeds() throws Exception {
      ModelChecker.checkScenario(platform -> {
        Callable<Integer> load =
            newLoadAction(
                platform.newOptions().open(),
                platform.newLoaderBuilder().build(new RecordingFunction()));
        var guard = new InterruptGuard();
        return new Scenario(
            asInterruptible(guard, load),
            () -> {
              guard.interrupt();
              return load.call();
            },
            (interruptedOutcome, otherOutcome) -> {
              assertTenOr(CancellationException.class, interruptedOutcome);
              assertThat(otherOutcome).isEqualTo(10);
            });
      });
    }

    @Test
    void cancel_racesWithLoad_failsLoad() throws Exception {
      ModelChecker.checkScenario(platform -> {
        ScopeHandle scope = platform.newOptions().open();
        var _ = scope.hold();
        return new Scenario(
            newLoadAction(scope, platform.newLoaderBuilder().build(new RecordingFunction())),
            asCallable(scope::cancel),
            (outcome, _) -> assertThat(outcome).isInstanceOf(CancellationException.class));
      });
    }

    @Test
    void call_racesWithTimeout_returnsOrTimesOutUninterrupted() throws Exception {
      ModelChecker.checkScenario(platform -> {
        var loader = platform.newLoaderBuilder().build(new RecordingFunction());
        BatchScope.Options options = platform.newOptions().timeout(LONGER_THAN_WINDOW);
        return new Scenario(
            () -> options.call(() -> loader.load(1)),
            asCallable(() -> platform.advanceClockTo(LONGER_THAN_WINDOW)),
            (outcome, _) -> assertTenOr(BatchTimeoutException.class, outcome));
      });
    }
  }

  @Nested
  class Detachment {
    @Test
    void timeout_callIsRunning_returnsWithoutInterruptingIt() throws Exception {
      ModelChecker.checkScenario(platform -> {
        var scopeEnded = new Latch();
        var callEnded = new AtomicBoolean();
        Loader<Integer, Integer> loader =
            platform
                .newLoaderBuilder()
                .build(_ -> {
                  platform.advanceClockTo(LONGER_THAN_WINDOW);
                  scopeEnded.await();
                  callEnded.set(!Thread.currentThread().isInterrupted());
                  return Map.of(1, 10);
                });
        BatchScope.Options options = platform.newOptions().timeout(LONGER_THAN_WINDOW);
        return new Scenario(
            () -> {
              try {
                return options.call(() -> loader.load(1));
              } finally {
                scopeEnded.open();
              }
            },
            () -> true,
            (outcome, _) -> {
              assertThat(outcome).isInstanceOf(BatchTimeoutException.class);
              assertThat(callEnded).isTrue();
            });
      });
    }

    @Test
    void cancel_racesWithLimitedCall_releasesPermitOnceWithoutInterrupt() throws Exception {
      ModelChecker.checkScenario(platform -> {
        var runningCount = new AtomicInteger();
        var violated = new AtomicBoolean();
        Loader<Integer, Integer> loader =
            platform
                .newLoaderBuilder()
                .maxConcurrentCalls(1)
                .build(_ -> {
                  if (runningCount.incrementAndGet() > 1
                      || Thread.currentThread().isInterrupted()) {
                    violated.set(true);
                  }
                  runningCount.decrementAndGet();
                  return Map.of(1, 10);
                });
        ScopeHandle cancelledScope = platform.newOptions().open();
        dispatchKey(cancelledScope, loader, 1);
        Callable<Integer> load = newLoadAction(platform.newOptions().open(), loader);
        return new Scenario(
            asCallable(platform.takeUnstartedTask()),
            () -> {
              cancelledScope.cancel();
              return load.call();
            },
            (_, value) -> {
              assertThat(value).isEqualTo(10);
              assertThat(violated).isFalse();
            });
      });
    }
  }

  @Nested
  class Bisection {
    private static final int BAD_KEY = -1;

    private static Loader<Integer, Integer> newSharedLoader(ModelPlatform platform) {
      var rows = new RecordingFunction();
      return platform
          .newLoaderBuilder()
          .shared()
          .maxConcurrentCalls(1)
          .build(keys -> {
            if (keys.contains(BAD_KEY)) {
              throw new IllegalArgumentException("bad key");
            }
            return rows.fetch(keys);
          });
    }

    @Test
    void load_arrivesWhileMergedCallFails_failsOnlyTheBadKey() throws Exception {
      ModelChecker.checkScenario(platform -> {
        var loader = newSharedLoader(platform);
        Pending<Integer> good = dispatchKey(platform.newOptions().open(), loader, 2);
        Pending<Integer> bad = dispatchKey(platform.newOptions().open(), loader, BAD_KEY);
        return new Scenario(
            asCallable(platform.takeUnstartedTask()),
            newLoadAction(platform.newOptions().open(), loader),
            (_, value) -> {
              assertThat(value).isEqualTo(10);
              assertThat(good.isDone() && bad.isDone()).isTrue();
              assertThat(good.get()).isEqualTo(20);
              assertThatIllegalArgumentException().isThrownBy(bad::get);
            });
      });
    }

    @Test
    void cancel_badKeyDuringBisection_completesTheOtherRequest() throws Exception {
      ModelChecker.checkScenario(platform -> {
        var loader = newSharedLoader(platform);
        ScopeHandle cancelledScope = platform.newOptions().open();
        dispatchKey(cancelledScope, loader, BAD_KEY);
        Pending<Integer> good = dispatchKey(platform.newOptions().open(), loader, 1);
        return new Scenario(
            asCallable(platform.takeUnstartedTask()),
            () -> {
              cancelledScope.cancel();
              return good.get();
            },
            (_, value) -> assertThat(value).isEqualTo(10));
      });
    }
  }

  @Nested
  class Invalidation {
    @Test
    void invalidate_callInFlight_completesWaiterWithoutCaching() throws Exception {
      ModelChecker.checkScenario(platform -> {
        var rows = new RecordingFunction();
        var loader = platform.newLoaderBuilder().build(rows);
        ScopeHandle scope = platform.newOptions().open();
        Pending<Integer> earlier = dispatchKey(scope, loader, 1);
        BatchScope.Task<Integer, RuntimeException> write =
            () -> {
              rows.writeCount = 1;
              loader.invalidate(1);
              earlier.get();
              return loader.load(1);
            };
        return new Scenario(
            asCallable(platform.takeUnstartedTask()),
            () -> scope.call(write),
            (_, value) -> assertThat(value).isEqualTo(11));
      });
    }
  }

  @Nested
  class Merge {
    @Test
    void submit_racesWithLeaderTakingTheQueue_getsAnotherLeader() throws Exception {
      ModelChecker.checkShortScenario(
          platform -> {
            var loader = platform.newLoaderBuilder().shared().build(new RecordingFunction());
            Pending<Integer> earlier = dispatchKey(platform.newOptions().open(), loader, 1);
            ScopeHandle scope = platform.newOptions().open();
            Pending<Integer> later = scope.call(() -> loader.defer(2));
            return new Scenario(
                asCallable(platform.takeUnstartedTask()),
                asCallable(scope::flush),
                (_, _) -> assertThat(List.of(earlier, later)).allMatch(Pending::isDone));
          },
          ScopeRunner.class); // The shared call's own scope takes no part in the election.
    }

    @Test
    void load_arrivesAsSharedCallStarts_seesOwnWrite() throws Exception {
      ModelChecker.checkScenario(platform -> {
        var rows = new RecordingFunction();
        var loader = platform.newLoaderBuilder().shared().maxConcurrentCalls(1).build(rows);
        Pending<Integer> earlier = dispatchKey(platform.newOptions().open(), loader, 1);
        Callable<Integer> load = newLoadAction(platform.newOptions().open(), loader);
        return new Scenario(
            asCallable(platform.takeUnstartedTask()),
            () -> {
              rows.writeCount = 1;
              return load.call();
            },
            (_, value) -> {
              assertThat(value).isEqualTo(11);
              assertThat(earlier.isDone()).isTrue();
            });
      });
    }

    @Test
    void cancel_oneRequestOfMergedCall_completesTheOther() throws Exception {
      ModelChecker.checkScenario(platform -> {
        BatchFunction<Integer, Integer> interruptSensitive =
            _ -> Map.of(1, Thread.currentThread().isInterrupted() ? -1 : 10);
        var loader = platform.newLoaderBuilder().shared().build(interruptSensitive);
        ScopeHandle cancelledScope = platform.newOptions().open();
        dispatchKey(cancelledScope, loader, 1);
        Pending<Integer> otherRequest = dispatchKey(platform.newOptions().open(), loader, 1);
        return new Scenario(
            asCallable(platform.takeUnstartedTask()),
            () -> {
              cancelledScope.cancel();
              return otherRequest.get();
            },
            (_, value) -> assertThat(value).isEqualTo(10));
      });
    }
  }

  @Nested
  class SerialScheduling {
    @Test
    void call_ownerIsInterrupted_keepsSerialOrder() throws Exception {
      ModelChecker.checkScenario(platform -> {
        var loader = platform.newLoaderBuilder().build(new RecordingFunction());
        BatchScope.Options options = platform.newOptions().serial();
        var log = new ArrayList<String>();
        BatchScope.Task<Integer, RuntimeException> body =
            () -> {
              var _ = BatchScope.fork(() -> log.add("fork starts") && log.add("fork ends"));
              log.add("body");
              try {
                return loader.load(1);
              } finally {
                log.add("body ends");
              }
            };
        var guard = new InterruptGuard();
        return new Scenario(
            asInterruptible(guard, () -> options.call(body)),
            asCallable(guard::interrupt),
            (outcome, _) -> {
              assertTenOr(CancellationException.class, outcome);
              assertThat(String.join(", ", log))
                  .isIn(
                      "body, fork starts, fork ends, body ends",
                      "body, body ends, fork starts, fork ends",
                      "body, body ends",
                      "");
            });
      });
    }
  }
}
