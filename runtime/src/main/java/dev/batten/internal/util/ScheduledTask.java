package dev.batten.internal.util;

/** A handle to an action passed to {@link Platform#schedule}. */
public interface ScheduledTask {
  /** Prevents the action from running, unless it has begun, and drops the reference to it. */
  void cancel();
}
