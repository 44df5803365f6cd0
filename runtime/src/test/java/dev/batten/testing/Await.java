package dev.batten.testing;

import dev.batten.internal.scope.Completion;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.awaitility.Awaitility;

/** Waits for conditions by polling. */
public final class Await {
  private Await() {}

  /** Polls on the current thread, since the caller's scope would wait for a new one. */
  public static void waitUntil(Callable<Boolean> condition) {
    Awaitility.await()
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(2))
        .atMost(Duration.ofSeconds(60))
        .until(condition);
  }

  /** Waits until each of the threads has parked in the runtime, other than for its lock. */
  public static void waitUntilParked(Thread... threads) {
    waitUntil(() ->
        Stream.of(threads).map(LockSupport::getBlocker).allMatch(Completion.class::isInstance));
  }
}
