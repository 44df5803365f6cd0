package dev.batten.graphql;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Detects that an execution was cancelled. {@link graphql.ExecutionInput#cancel()} only sets a
 * flag, so one thread polls the flags of all open scopes, and ends when there are none.
 */
final class CancellationPoller {
  private static final Duration PERIOD = Duration.ofMillis(20);

  /**
   * Lock-free: under saturation, a virtual thread that blocks on a monitor can wait for seconds.
   */
  private static final Queue<CancellationPoller> REGISTRATIONS = new ConcurrentLinkedQueue<>();

  private static final AtomicBoolean POLLING = new AtomicBoolean();

  /** Weak, because a scope with deferred results is never closed if they get no subscriber. */
  private final WeakReference<FetchScope> scope;

  /** Until the first response, nothing else may refer to a scope that awaits only a future. */
  private final AtomicReference<@Nullable FetchScope> strongScope;

  private CancellationPoller(FetchScope scope) {
    this.strongScope = new AtomicReference<>(scope);
    this.scope = new WeakReference<>(scope);
  }

  static CancellationPoller start(FetchScope scope) {
    var poller = new CancellationPoller(scope);
    REGISTRATIONS.add(poller);
    if (!POLLING.get() && POLLING.compareAndSet(false, true)) {
      Thread.ofPlatform() // Must also run while the fetchers keep every carrier busy.
          .daemon()
          .name("batten-graphql-cancellation")
          .inheritInheritableThreadLocals(false)
          .start(CancellationPoller::pollAll);
    }
    return poller;
  }

  void allowCollection() {
    strongScope.set(null);
  }

  void stop() {
    allowCollection();
    scope.clear(); // The next poll removes the registration.
  }

  private static void pollAll() {
    do {
      while (!REGISTRATIONS.isEmpty()) {
        LockSupport.parkNanos(PERIOD.toNanos());
        REGISTRATIONS.removeIf(CancellationPoller::pollScope);
      }
      POLLING.set(false);
      // A registration added just before that write started no thread.
    } while (!REGISTRATIONS.isEmpty() && POLLING.compareAndSet(false, true));
  }

  /** Returns whether the scope needs no further polling. */
  private boolean pollScope() {
    FetchScope polled = scope.get();
    return polled == null || polled.pollCancellation();
  }
}
