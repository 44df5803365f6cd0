package dev.batten.internal.util;

import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import java.util.concurrent.locks.LockSupport;

/**
 * A non-reentrant lock for short critical sections that never block.
 *
 * <p>It has no wait queue, for two reasons. A contending thread stays runnable, so the flush
 * decision does not mistake it for one that is blocked in user code. And ownership is never handed
 * to a virtual thread that has no carrier, which would block the timer thread.
 */
public final class SpinLock {
  private static final int SPIN_COUNT = 256;
  private static final int TRY_SPIN_COUNT = 2048;
  private static final int YIELD_COUNT = 1024;
  private static final long PARK_NANOS = 100_000;

  private static final AtomicLongFieldUpdater<SpinLock> OWNER_ID =
      AtomicLongFieldUpdater.newUpdater(SpinLock.class, "ownerId");

  /** The id of the owning thread, or zero. */
  private volatile long ownerId;

  /** Creates an unlocked lock. */
  public SpinLock() {}

  /**
   * Acquires the lock.
   *
   * @return false if the current thread owned it already, as it does after a {@link
   *     StackOverflowError} in {@link #unlock}
   */
  public boolean lock() {
    long threadId = Thread.currentThread().threadId();
    return OWNER_ID.compareAndSet(this, 0, threadId) || lockContended(threadId);
  }

  @SuppressWarnings("ThreadPriorityCheck") // The owner may need this thread's core.
  private boolean lockContended(long threadId) {
    if (ownerId == threadId) {
      return false;
    }
    for (long attempt = 0; !tryAcquire(threadId); attempt++) {
      if (attempt < SPIN_COUNT) {
        Thread.onSpinWait();
      } else if (attempt < SPIN_COUNT + YIELD_COUNT) {
        Thread.yield();
      } else {
        LockSupport.parkNanos(this, PARK_NANOS);
      }
    }
    return true;
  }

  /** Acquires the lock if it becomes free within some tens of microseconds. */
  public boolean tryLock() {
    long threadId = Thread.currentThread().threadId();
    for (int attempt = 0; attempt < TRY_SPIN_COUNT; attempt++) {
      if (tryAcquire(threadId)) {
        return true;
      }
      Thread.onSpinWait();
    }
    return false;
  }

  private boolean tryAcquire(long threadId) {
    return ownerId == 0 && OWNER_ID.compareAndSet(this, 0, threadId);
  }

  public void unlock() {
    OWNER_ID.lazySet(this, 0);
  }

  public boolean isHeldByCurrentThread() {
    return ownerId == Thread.currentThread().threadId();
  }
}
