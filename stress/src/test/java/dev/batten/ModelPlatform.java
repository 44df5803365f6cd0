package dev.batten;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.batten.internal.util.Platform;
import dev.batten.internal.util.ScheduledTask;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Threads that Lincheck can schedule, and a clock that only a test advances. So no timer repairs a
 * lost flush, and a hang is reported as a deadlock.
 *
 * <p>Before {@link #enableThreadStart}, starting a thread only queues its task, for the test to
 * run.
 */
final class ModelPlatform implements Platform {
  private final Queue<Runnable> unstartedTasks = new ArrayDeque<>();
  private final Queue<Timer> timers = new ConcurrentLinkedQueue<>();
  private final Map<Thread, Permit> permits = new ConcurrentHashMap<>();

  private final Queue<Throwable> uncaughtFailures = new ConcurrentLinkedQueue<>();

  @GuardedBy("this")
  private int runningCount;

  private boolean threadStartEnabled;
  private volatile long nowNanos;

  private record Timer(long deadlineNanos, Runnable action) {}

  /**
   * Parks on a monitor. Lincheck lets every {@code LockSupport.park} return spuriously, which would
   * hide a missing {@code unpark}.
   */
  private static final class Permit {
    private boolean available;

    synchronized void acquire() {
      try {
        while (!available && !Thread.currentThread().isInterrupted()) {
          wait();
        }
        available = false;
      } catch (InterruptedException _) {
        Thread.currentThread().interrupt();
      }
    }

    synchronized void release() {
      available = true;
      notifyAll();
    }
  }

  BatchScope.Options newOptions() {
    return BatchScope.options().platform(this);
  }

  Loader.Builder<Object, Object> newLoaderBuilder() {
    return Loader.builder().name("model").platform(this);
  }

  /** Removes and returns the oldest task that was queued instead of started. */
  Runnable takeUnstartedTask() {
    return unstartedTasks.remove();
  }

  /** Returns what the started threads threw. */
  List<Throwable> getUncaughtFailures() {
    return List.copyOf(uncaughtFailures);
  }

  void enableThreadStart() {
    threadStartEnabled = true;
  }

  /** Sets the clock, and runs the expired timers on this thread. It ends no timed park. */
  void advanceClockTo(Duration time) {
    nowNanos = time.toNanos();
    for (Timer timer : List.copyOf(timers)) {
      if (timer.deadlineNanos <= nowNanos && timers.remove(timer)) {
        timer.action.run();
      }
    }
  }

  /** Waits for every started thread, so that one that stays parked is reported as a deadlock. */
  synchronized void joinAll() throws InterruptedException {
    while (runningCount > 0) {
      wait();
    }
  }

  private synchronized void addRunningCount(int delta) {
    runningCount += delta;
    if (runningCount == 0) {
      notifyAll();
    }
  }

  @Override
  public Thread newThread(String name, Runnable task, boolean inherits) {
    return new NoOpThread(name, task); // The runtime constructs some threads that it never starts.
  }

  @Override
  public void start(Thread thread) {
    Runnable task = ((NoOpThread) thread).getTask();
    if (!threadStartEnabled) {
      unstartedTasks.add(task);
      return;
    }
    addRunningCount(1);
    Runnable countedTask =
        () -> {
          try {
            task.run();
          } catch (RuntimeException | AssertionError e) {
            uncaughtFailures.add(e);
          }
          addRunningCount(-1);
        };
    new Thread(null, countedTask, thread.getName(), 0, false).start();
  }

  @Override
  public ScheduledTask schedule(long delayNanos, Runnable action) {
    var timer = new Timer(nowNanos + delayNanos, action);
    timers.add(timer);
    return () -> timers.remove(timer);
  }

  @Override
  public long nanoTime() {
    return nowNanos;
  }

  @Override
  public void park(Object blocker, long nanos) {
    getPermit(Thread.currentThread()).acquire();
  }

  @Override
  public void unpark(Thread thread) {
    getPermit(thread).release();
  }

  private Permit getPermit(Thread thread) {
    // Lincheck instruments the class only if it observes a construction.
    permits.putIfAbsent(thread, new Permit());
    return permits.get(thread);
  }

  @Override
  public Thread.State getState(Thread thread) {
    return Thread.State.RUNNABLE;
  }
}
