package dev.batten.internal.util;

import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;

/** Virtual threads, the system clock and one timer thread. */
public final class JdkPlatform implements Platform {
  public static final Platform INSTANCE = new JdkPlatform();

  private final ThreadFactory threadFactory =
      Thread.ofVirtual().name(TASK_THREAD_NAME).inheritInheritableThreadLocals(false).factory();
  private final ThreadFactory inheritingThreadFactory =
      Thread.ofVirtual().name(TASK_THREAD_NAME).factory();
  private final TimerThread timer = new TimerThread();

  private JdkPlatform() {}

  @Override
  public Thread newThread(String name, Runnable task, boolean inherits) {
    Thread thread = (inherits ? inheritingThreadFactory : threadFactory).newThread(task);
    if (!name.equals(TASK_THREAD_NAME)) {
      thread.setName(name);
    }
    return thread;
  }

  @Override
  public void startFallbackThread(String name, Runnable task, boolean inherits) {
    Thread.ofPlatform().name(name).daemon().inheritInheritableThreadLocals(inherits).start(task);
  }

  @Override
  public ScheduledTask schedule(long delayNanos, Runnable action) {
    return timer.schedule(delayNanos, action);
  }

  @Override
  public long nanoTime() {
    return System.nanoTime();
  }

  @Override
  public void park(Object blocker, long nanos) {
    if (nanos == Long.MAX_VALUE) {
      LockSupport.park(blocker);
    } else {
      LockSupport.parkNanos(blocker, nanos);
    }
  }

  @Override
  public void unpark(Thread thread) {
    LockSupport.unpark(thread);
  }
}
