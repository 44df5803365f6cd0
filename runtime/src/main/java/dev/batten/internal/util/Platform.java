package dev.batten.internal.util;

/** The threads and the clock that the runtime uses. Tests and the model checker replace them. */
public interface Platform {
  /** The name of task threads. */
  String TASK_THREAD_NAME = "batten-task";

  /**
   * Returns an unstarted virtual thread.
   *
   * @param inherits whether it inherits the current thread's {@link InheritableThreadLocal} values
   */
  Thread newThread(String name, Runnable task, boolean inherits);

  /** Starts a thread returned by {@link #newThread}. */
  default void start(Thread thread) {
    thread.start();
  }

  /** Starts a platform thread for a task whose virtual thread has no carrier. */
  default void startFallbackThread(String name, Runnable task, boolean inherits) {}

  /** Runs the action on the timer thread. The action must be short and must run no user code. */
  ScheduledTask schedule(long delayNanos, Runnable action);

  long nanoTime();

  /** Parks the current thread; without a timeout if {@code nanos} is {@link Long#MAX_VALUE}. */
  void park(Object blocker, long nanos);

  void unpark(Thread thread);

  /** Returns the thread's state. A model checker reports the threads it suspends as runnable. */
  default Thread.State getState(Thread thread) {
    return thread.getState();
  }
}
