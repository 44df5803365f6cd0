package dev.batten.internal.scope;

import dev.batten.FlushReason;
import org.jspecify.annotations.Nullable;

/** The flush rule, as pure functions of the threads' states and the elapsed times. */
final class FlushPolicy {
  /** The strongest reason that any thread gives to delay the flush. */
  enum BlockerState {
    NONE,
    /** A thread is blocked outside the runtime. */
    BLOCKED,
    /** A thread was created and has not used the scope yet; it may never. */
    UNREGISTERED,
    RUNNABLE
  }

  private FlushPolicy() {}

  /**
   * Returns the reason to flush now, or null to keep waiting.
   *
   * @param windowLeftNanos the time until the window expires
   * @param graceLeftNanos the time until the grace period expires, if no thread runs meanwhile
   */
  static @Nullable FlushReason decide(
      BlockerState state, long windowLeftNanos, long graceLeftNanos) {
    if (state == BlockerState.NONE) {
      return FlushReason.CHECKPOINT;
    }
    if (state != BlockerState.RUNNABLE && graceLeftNanos <= 0) {
      return FlushReason.GRACE;
    }
    return windowLeftNanos <= 0 ? FlushReason.WINDOW : null;
  }
}
