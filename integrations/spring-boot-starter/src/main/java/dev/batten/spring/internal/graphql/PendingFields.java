package dev.batten.spring.internal.graphql;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Lets the request thread wait for an operation's tasks. A field is pending until the dependents of
 * its future have run, and so have started its child fields.
 */
final class PendingFields {

  /** The pending fields, plus one until {@link #await} is called. */
  private final AtomicInteger pendingCount = new AtomicInteger(1);

  private final CountDownLatch idle = new CountDownLatch(1);

  /** Returns what to pass to the engine instead of a fetcher's value, which may be a future. */
  @SuppressWarnings("FutureReturnValueIgnored") // The engine detects futures by type.
  @Nullable Object track(@Nullable Object value) {
    if (!(value instanceof CompletionStage<?> stage)) {
      return value;
    }
    var result = new CompletableFuture<@Nullable Object>();
    pendingCount.incrementAndGet();
    Futures.forward(stage, result, this::decrementCount);
    return result;
  }

  /** Waits until no field is pending, or the thread is interrupted. */
  void await() {
    decrementCount();
    try {
      idle.await();
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  private void decrementCount() {
    if (pendingCount.decrementAndGet() == 0) {
      idle.countDown();
    }
  }
}
