package dev.batten.internal.scope;

import static dev.batten.testing.Await.waitUntil;
import static dev.batten.testing.Await.waitUntilParked;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static dev.batten.testing.TestOptions.SHORT_TIMEOUT;
import static dev.batten.testing.TestWork.sleepUntilInterrupted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.MissingKeyException;
import dev.batten.Pending;
import dev.batten.TestClock;
import dev.batten.testing.AbstractThreadKindTest;
import dev.batten.testing.AsyncTask;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.StructuredTaskScope;
import java.util.concurrent.StructuredTaskScope.Joiner;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** What an interrupt does to waiters, calls and scopes. */
class CancellationTest extends AbstractThreadKindTest {

  @Test
  void interrupt_oneOfTwoWaiters_otherGetsValue() throws Exception {
    NO_WINDOW.run(() -> {
      var leaving =
          AsyncTask.startInScope(() -> {
            assertThatThrownBy(() -> slow.load(1)).isInstanceOf(CancellationException.class);
            return Thread.currentThread().isInterrupted();
          });
      var staying = AsyncTask.startInScope(() -> slow.load(1));
      blocking.awaitCalls(1);
      waitUntilParked(leaving.thread(), staying.thread());
      leaving.thread().interrupt();
      assertThat(leaving.get()).as("the flag stays set").isTrue();
      blocking.release();
      assertThat(staying.get() + slow.load(1)).isEqualTo("v1v1");
    });
    assertThat(blocking.calls).hasSize(1);
    assertThat(blocking.interrupted).hasValue(0);
  }

  @Test
  void interrupt_beforeFlush_makesNoCall() {
    CHECKPOINT_ONLY.run(() -> {
      Thread.currentThread().interrupt();
      assertThatThrownBy(() -> loader.load(1)).isInstanceOf(CancellationException.class);
      assertThat(Thread.interrupted()).isTrue();
    });
    assertThat(backend.calls).isEmpty();
  }

  @Test
  void interruptCalls_lastWaiterInterrupted_interruptsCallAndCachesNothing() {
    var interruptible = Loader.builder().interruptCalls().build(blocking);
    NO_WINDOW.run(() -> {
      var waiter = AsyncTask.startInScope(() -> interruptible.load(1));
      blocking.awaitCalls(1);
      assertThat(waiter.interrupt()).isInstanceOf(CancellationException.class);
      waitUntil(() -> blocking.interrupted.get() == 1);
      blocking.release();
      assertThat(interruptible.load(1)).isEqualTo("v1");
    });
    assertThat(blocking.calls).hasSize(2);
  }

  @Test
  void interrupt_callHasDeferredKey_stillCompletesIt() {
    NO_WINDOW.run(() -> {
      Pending<String> deferred = slow.defer(2);
      var waiter = AsyncTask.startInScope(() -> slow.load(1));
      blocking.awaitCalls(1);
      assertThat(waiter.interrupt()).isInstanceOf(CancellationException.class);
      blocking.release();
      assertThat(deferred.get()).isEqualTo("v2");
    });
  }

  @Test
  void interrupt_callReturnsLate_discardsResult() {
    var callCount = new AtomicInteger();
    Loader<Integer, String> counting =
        Loader.of(keys -> {
          if (callCount.incrementAndGet() > 1) {
            return Map.of(1, "second");
          }
          return blocking.fetch(keys);
        });
    NO_WINDOW.run(() -> {
      var waiter = AsyncTask.startInScope(() -> counting.load(1));
      blocking.awaitCalls(1);
      assertThat(waiter.interrupt()).isInstanceOf(CancellationException.class);
      assertThat(counting.load(1)).isEqualTo("second");
      assertDetached(1);
      blocking.release();
      waitUntil(() -> blocking.running.get() == 0);
      assertThat(counting.load(1)).isEqualTo("second");
    });
  }

  @Test
  void interrupt_callerOfMap_cancelsItemsAndDetachesCall() throws Exception {
    var live = new AtomicInteger();
    BatchScope.Fn<Integer, String, RuntimeException> item =
        i -> {
          live.incrementAndGet();
          try {
            return slow.load(i);
          } finally {
            live.decrementAndGet();
          }
        };
    var request =
        startRequest(() -> {
          assertThatThrownBy(() -> BatchScope.map(range(100), item))
              .isInstanceOf(CancellationException.class);
          assertThat(live).hasValue(0);
          return Thread.interrupted();
        });
    blocking.awaitCalls(1);
    request.thread().interrupt();
    assertThat(request.get()).isTrue();
    assertDetached(1);
  }

  @Test
  void interrupt_scopeAwaitingForks_cancelsThem() {
    var request = startRequest(() -> BatchScope.fork(() -> slow.load(1)));
    blocking.awaitCalls(1);
    assertThat(request.interrupt()).isInstanceOf(CancellationException.class);
    assertDetached(1);
  }

  @Test
  void scopeEnd_callHasOnlyUnreadKeys_awaitsItUninterrupted() throws Exception {
    var bodyEnded = new CountDownLatch(1);
    var request =
        startRequest(() -> {
          slow.defer(1);
          String value = loader.load(1);
          blocking.awaitCalls(1);
          bodyEnded.countDown();
          return value;
        });
    bodyEnded.await();
    assertThat(request.awaitParked().result().isDone()).isFalse();
    blocking.release();
    assertThat(request.get()).isEqualTo("v1");
    assertDetached(0);
  }

  @Test
  void load_functionInterruptsCallThread_leavesCallerUninterrupted() {
    Loader<Integer, String> selfInterrupting =
        Loader.of(keys -> {
          Map<Integer, String> rows = backend.fetch(keys);
          Thread.currentThread().interrupt();
          return rows;
        });
    assertThat(
            NO_WINDOW.map(range(2), i -> selfInterrupting.load(i) + selfInterrupting.load(i + 2)))
        .containsExactly("v0v2", "v1v3");
    assertThat(Thread.interrupted()).isFalse();
  }

  @Test
  void structuredTaskScope_timesOut_returnsWithoutCall() {
    BatchScope.Action<InterruptedException> body =
        () -> {
          try (var scope =
              StructuredTaskScope.open(
                  Joiner.awaitAll(), config -> config.withTimeout(SHORT_TIMEOUT))) {
            range(10).forEach(i -> scope.fork(() -> slow.load(i)));
            scope.join();
          }
        };
    assertThatThrownBy(() -> NO_WINDOW.run(body))
        .isInstanceOf(StructuredTaskScope.TimeoutException.class);
    assertThat(blocking.interrupted).hasValue(0);
  }

  @Test
  void structuredTaskScope_firstSuccess_leavesOtherCallUninterrupted() throws Exception {
    NO_WINDOW.run(() -> {
      try (var race = StructuredTaskScope.open(Joiner.<String>anySuccessfulResultOrThrow())) {
        race.fork(() -> slow.load(1));
        race.fork(() -> {
          blocking.awaitCalls(1);
          return loader.load(2);
        });
        assertThat(race.join()).isEqualTo("v2");
      }
    });
    assertDetached(1);
  }

  @Test
  void map_siblingKeyMissingWhileCallReadsChannel_leavesChannelOpen() throws Exception {
    Pipe pipe = Pipe.open();
    try (var source = pipe.source();
        var sink = pipe.sink()) {
      var reading = new CountDownLatch(1);
      var mapEnded = new CountDownLatch(1);
      Loader<Integer, Integer> reader =
          Loader.of(keys -> {
            reading.countDown();
            return Map.of(keys.getFirst(), source.read(ByteBuffer.allocate(1)));
          });
      var request =
          startRequest(() -> {
            try {
              return BatchScope.map(
                  range(2),
                  i -> {
                    if (i == 0) {
                      return reader.load(i);
                    }
                    reading.await();
                    return loader.load(-1);
                  });
            } finally {
              mapEnded.countDown();
            }
          });
      mapEnded.await();
      request.awaitParked();
      assertThat(sink.write(ByteBuffer.allocate(1))).isOne();
      assertThat(request.getFailure()).isInstanceOf(MissingKeyException.class);
      assertThat(source.isOpen()).isTrue();
    }
  }

  @Test
  void map_itemFails_interruptsSiblingOnlyAfterOneSecond() throws Exception {
    var clock = new TestClock();
    var started = new CountDownLatch(1);
    var failedAtNanos = new AtomicLong();
    var interruptedAtNanos = new AtomicLong();
    var request =
        AsyncTask.start(() ->
            clock
                .applyTo(NO_WINDOW)
                .map(
                    range(2),
                    i -> {
                      if (i == 0) {
                        started.await();
                        failedAtNanos.set(clock.nanoTime());
                        throw new IOException();
                      }
                      try {
                        started.countDown();
                        return sleepUntilInterrupted();
                      } finally {
                        interruptedAtNanos.set(clock.nanoTime());
                      }
                    }));
    clock.advanceUntil(request.result()::isDone);
    assertThat(request.getFailure()).isInstanceOf(IOException.class);
    assertThat(Duration.ofNanos(interruptedAtNanos.get() - failedAtNanos.get()))
        .isGreaterThanOrEqualTo(Duration.ofSeconds(1));
  }
}
