package dev.batten.internal.util;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Keeps a stack overflow or a full heap from interrupting an update of shared state. */
public final class VmErrors {
  /** About 5 KB of compiled frames: twice what starting a thread needs when interpreted. */
  private static final int HEADROOM_FRAME_COUNT = 64;

  private static final long RETRY_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  private VmErrors() {}

  /**
   * Throws {@link StackOverflowError} now if the next few calls could, before anything changes. It
   * takes about a microsecond, so it guards only state that outlives the failing request.
   */
  public static void checkStackHeadroom() {
    if (recurse(HEADROOM_FRAME_COUNT, 1, 2, 3, 4, 5, 6) == Long.MIN_VALUE) {
      throw new AssertionError(); // Using the result keeps the compiler from dropping the calls.
    }
  }

  /** Each argument is used after the recursive call, so each takes space in every frame. */
  private static long recurse(int depth, long a, long b, long c, long d, long e, long f) {
    return depth == 0 ? 0 : (((((recurse(depth - 1, b, c, d, e, f, a) ^ a) + b) ^ c) + d) ^ e) + f;
  }

  /**
   * Runs an idempotent action until it ends without {@link OutOfMemoryError}. Only for threads that
   * serve several requests: a request's own thread may be the one that has to release the memory.
   */
  public static void retryWhileOutOfMemory(Runnable action) {
    while (true) {
      try {
        action.run();
        return;
      } catch (OutOfMemoryError _) {
        pauseBeforeRetry();
      }
    }
  }

  static void pauseBeforeRetry() {
    LockSupport.parkNanos(RETRY_DELAY_NANOS);
  }
}
