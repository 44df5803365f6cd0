package dev.batten.internal.call;

import dev.batten.internal.util.Platform;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Enforces the limits that span scopes: concurrent calls, call rate and queued keys. */
public final class CallLimiter {
  private final String loaderLabel;
  private final LoaderLimits limits;
  private final Platform platform;
  private final @Nullable Semaphore concurrencyPermits;

  /** Each call takes one, which is returned one period after the call starts. */
  private final @Nullable Semaphore ratePermits;

  private final AtomicLong queuedKeyCount = new AtomicLong();

  public CallLimiter(String loaderLabel, LoaderLimits limits, Platform platform) {
    this.loaderLabel = loaderLabel;
    this.limits = limits;
    this.platform = platform;
    this.concurrencyPermits = newFairSemaphore(limits.maxConcurrentCalls());
    this.ratePermits = newFairSemaphore(limits.rateCallCount());
  }

  private static @Nullable Semaphore newFairSemaphore(int permits) {
    return permits == 0 ? null : new Semaphore(permits, true);
  }

  /** Returns whether a call may have to wait for a permit. */
  public boolean isLimited() {
    return concurrencyPermits != null || ratePermits != null;
  }

  /**
   * Returns how many keys an open batch may hold before it reports them, which spares most loads a
   * contended write. It is zero for a small limit, and 61 for the default one.
   */
  public int getUnreportedKeyAllowance() {
    return limits.maxQueuedKeys() >> 14;
  }

  /** Returns whether the queue is so full that a large request should stop adding to it. */
  public boolean isCongested() {
    return queuedKeyCount.get() > limits.maxQueuedKeys() / 2;
  }

  /** Throws if one load has more distinct uncached keys than the queue could ever hold. */
  public void checkRequestSize(int keyCount) {
    if (keyCount > limits.maxQueuedKeys()) {
      throw new RejectedExecutionException(
          loaderLabel
              + " can queue "
              + limits.maxQueuedKeys()
              + " keys, but one load requested more. Load them in chunks, or raise maxQueuedKeys.");
    }
  }

  /** Throws if one more key would exceed {@code maxQueuedKeys}. */
  public void checkCapacity(int unreportedKeyCount) {
    if (queuedKeyCount.get() + unreportedKeyCount >= limits.maxQueuedKeys()) {
      throw new RejectedExecutionException(
          loaderLabel
              + " has reached its limit of "
              + limits.maxQueuedKeys()
              + " queued keys. Load fewer concurrently, or raise maxQueuedKeys.");
    }
  }

  public void addQueuedKeys(int delta) {
    if (delta != 0) {
      queuedKeyCount.addAndGet(delta);
    }
  }

  /**
   * Waits until a call may start. On success, follow with {@link #releaseRatePermit} and, if it was
   * needed, {@link #releaseConcurrencyPermit}.
   *
   * @param timeoutNanos zero for no timeout
   * @return false if the timeout expired
   */
  public boolean acquire(boolean needsConcurrencyPermit, long timeoutNanos)
      throws InterruptedException {
    if (needsConcurrencyPermit && !acquire(concurrencyPermits, timeoutNanos)) {
      return false;
    }
    boolean acquired = false;
    try {
      acquired = acquire(ratePermits, timeoutNanos);
      return acquired;
    } finally {
      if (needsConcurrencyPermit && !acquired) {
        releaseConcurrencyPermit();
      }
    }
  }

  private static boolean acquire(@Nullable Semaphore permits, long timeoutNanos)
      throws InterruptedException {
    if (permits != null && timeoutNanos > 0) {
      return permits.tryAcquire(timeoutNanos, TimeUnit.NANOSECONDS);
    }
    if (permits != null) {
      permits.acquire();
    }
    return true;
  }

  /** Returns the rate permit: after one period if a call is starting, and otherwise now. */
  public void releaseRatePermit(boolean callStarts) {
    if (ratePermits != null && callStarts) {
      platform.schedule(limits.ratePeriodNanos(), ratePermits::release);
    } else if (ratePermits != null) {
      ratePermits.release();
    }
  }

  public void releaseConcurrencyPermit() {
    if (concurrencyPermits != null) {
      concurrencyPermits.release();
    }
  }
}
