package dev.batten.internal.scope;

import static dev.batten.testing.Await.waitUntil;
import static dev.batten.testing.TestKeys.expectedValues;
import static dev.batten.testing.TestKeys.range;
import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static dev.batten.testing.TestOptions.HOUR;
import static dev.batten.testing.TestOptions.NO_WINDOW;
import static dev.batten.testing.TestOptions.SHORT_TIMEOUT;
import static dev.batten.testing.TestWork.sleepUntilInterrupted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.batten.BatchScope;
import dev.batten.BatchTimeoutException;
import dev.batten.Loader;
import dev.batten.testing.AbstractThreadKindTest;
import dev.batten.testing.AsyncTask;
import dev.batten.testing.TaskLauncher;
import dev.batten.testing.TestWork;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The timeouts of loaders and scopes. */
class TimeoutTest extends AbstractThreadKindTest {
  private final Loader<Integer, String> timed =
      Loader.builder().name("timed").timeout(SHORT_TIMEOUT).build(blocking);

  private static void assertTimesOut(ThrowingCallable work) {
    assertThatThrownBy(work)
        .isInstanceOf(BatchTimeoutException.class)
        .hasMessageContaining(SHORT_TIMEOUT.toString());
    assertThat(Thread.interrupted()).as("the caller is left interrupted").isFalse();
  }

  @Test
  void loaderTimeout_callBlocked_throwsAndDetachesCall() {
    NO_WINDOW.run(() -> {
      assertThatThrownBy(() -> timed.load(1))
          .hasMessageContaining("timed")
          .isInstanceOfSatisfying(
              BatchTimeoutException.class,
              e -> assertThat(e.source()).isEqualTo(BatchTimeoutException.Source.LOADER));
      assertTimesOut(() -> timed.loadAll(range(3)));
      assertTimesOut(timed.defer(4)::get);
      assertTimesOut(() -> BatchScope.map(range(3), timed::load));
      assertThat(loader.load(1)).isEqualTo("v1");
    });
    assertThat(blocking.interrupted).hasValue(0);
  }

  @Test
  void loaderTimeout_keyStillQueued_throws() {
    CHECKPOINT_ONLY.run(() -> {
      AsyncTask<String> flushBlocker = AsyncTask.startInScope(TestWork::sleepUntilInterrupted);
      assertTimesOut(() -> timed.load(1));
      assertThat(blocking.calls).isEmpty();
      flushBlocker.thread().interrupt();
    });
  }

  @Test
  void loaderTimeout_expired_isNotCached() {
    NO_WINDOW.run(() -> {
      assertTimesOut(() -> timed.load(1));
      blocking.release();
      waitUntil(() -> catchThrowable(() -> timed.load(1)) == null);
      assertThat(timed.load(1)).isEqualTo("v1");
    });
  }

  @Test
  void loaderTimeout_noScope_throws() {
    assertTimesOut(() -> timed.load(1));
    assertTimesOut(() -> Loader.builder().shared().timeout(SHORT_TIMEOUT).build(blocking).load(1));
    assertThat(blocking.interrupted).hasValue(0);
  }

  @Test
  void timeout_notExpired_changesNothing() {
    var longTimeout = Loader.builder().timeout(HOUR).build(backend);
    assertThat(CHECKPOINT_ONLY.timeout(HOUR).map(range(10), longTimeout::load))
        .isEqualTo(expectedValues(10));
    assertThat(longTimeout.load(1)).isEqualTo("v1");
    assertThat(backend.getSizes()).containsExactly(10, 1);
  }

  @Test
  void scopeTimeout_expires_endsLoadsAndTasks() {
    var options = NO_WINDOW.timeout(SHORT_TIMEOUT);
    assertTimesOut(() -> options.call(() -> slow.load(1)));
    assertTimesOut(() -> options.map(range(10), slow::load));
    assertTimesOut(() -> options.map(range(10), _ -> sleepUntilInterrupted()));
    assertTimesOut(() -> options.call(() -> BatchScope.fork(TestWork::sleepUntilInterrupted)));
    assertThat(blocking.interrupted).hasValue(0);
  }

  @Test
  void scopeTimeout_nestedScope_cancelsIt() {
    assertTimesOut(() ->
        NO_WINDOW
            .timeout(SHORT_TIMEOUT)
            .call(() -> NO_WINDOW.timeout(HOUR).map(range(3), slow::load)));
    assertThat(blocking.interrupted).hasValue(0);
  }

  @Test
  void scopeTimeout_plainSubtasks_failsTheirLoads() {
    assertTimesOut(
        () -> NO_WINDOW.timeout(SHORT_TIMEOUT).call(() -> TaskLauncher.PLAIN.map(3, slow::load)));
  }

  @Test
  void scopeTimeout_ofNestedScope_leavesOuterUsable() {
    NO_WINDOW.run(() -> {
      assertTimesOut(() -> BatchScope.options().timeout(SHORT_TIMEOUT).map(range(3), slow::load));
      assertThat(BatchScope.map(range(3), loader::load)).isEqualTo(expectedValues(3));
    });
  }

  @Test
  void scopeTimeout_scopeAlreadyEnded_neverInterruptsCaller() throws Exception {
    Throwable outcome = catchThrowable(() -> NO_WINDOW.timeout(SHORT_TIMEOUT).run(() -> {}));
    Thread.sleep(SHORT_TIMEOUT.multipliedBy(2));
    assertThat(outcome == null || outcome instanceof BatchTimeoutException).isTrue();
    assertThat(Thread.interrupted()).isFalse();
  }

  @Test
  void scopeTimeout_serialScope_cancelsNestedScope() {
    var exhausted = Loader.builder().rateLimit(1, HOUR).build(backend);
    assertThat(exhausted.load(1)).isEqualTo("v1");
    assertTimesOut(() ->
        NO_WINDOW
            .serial()
            .timeout(SHORT_TIMEOUT)
            .call(() -> NO_WINDOW.timeout(HOUR).map(range(3), exhausted::load)));
  }

  @Test
  void nestedScope_outerAlreadyTimedOut_makesNoCall() {
    BatchScope.Task<List<String>, RuntimeException> body =
        () -> {
          waitUntil(() ->
              catchThrowable(() -> Loader.of(backend).load(-1)) instanceof BatchTimeoutException);
          return range(3).stream().gather(BatchScope.mapping(1, loader::load)).toList();
        };
    assertTimesOut(() -> NO_WINDOW.serial().timeout(SHORT_TIMEOUT).call(body));
    assertThat(backend.getKeys()).doesNotContain(0);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void loaderTimeout_backendBlocked_keepsDetachedCallsWithinConcurrencyLimit(boolean shared) {
    var builder = Loader.builder().timeout(SHORT_TIMEOUT).maxConcurrentCalls(2);
    var limited = (shared ? builder.shared() : builder).build(blocking);
    waitUntil(() -> {
      assertTimesOut(() -> NO_WINDOW.map(range(2), limited::load));
      return blocking.calls.size() == 2;
    });
    range(3).forEach(_ -> assertTimesOut(() -> NO_WINDOW.map(range(2), limited::load)));
    assertDetached(2);
    blocking.release();
    waitUntil(() -> catchThrowable(() -> limited.load(1)) == null);
    assertThat(blocking.maxConcurrency).hasValue(2);
  }

  @Test
  void loaderTimeout_functionNeedsCallersMonitor_throws() {
    var monitor = new Object();
    Loader<Integer, String> locking =
        Loader.builder()
            .timeout(SHORT_TIMEOUT)
            .build(keys -> {
              synchronized (monitor) {
                return backend.fetch(keys);
              }
            });
    synchronized (monitor) {
      assertTimesOut(() -> NO_WINDOW.map(range(3), locking::load));
    }
  }

  @Test
  void interruptCalls_timeoutExpires_interruptsCall() {
    var interruptible = Loader.builder().timeout(SHORT_TIMEOUT).interruptCalls().build(blocking);
    waitUntil(() -> {
      assertTimesOut(() -> interruptible.load(1));
      return blocking.interrupted.get() > 0;
    });
    waitUntil(() -> blocking.running.get() == 0);
  }
}
