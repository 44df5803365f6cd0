package dev.batten.internal.util;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Starts threads that inherit the {@link InheritableThreadLocal} values of the thread that created
 * this source, whichever thread asks for them.
 *
 * <p>Values are inherited when a thread is constructed, from the thread that constructs it. So the
 * source keeps one unstarted spare thread. When that is started, it first constructs the next spare
 * and the threads of any other pending tasks, and only then runs code that could change its values.
 */
public final class ThreadSource {
  /** Work that needs a thread. */
  public interface Task {
    String getThreadName();

    void runOnOwnThread();
  }

  private final Platform platform;
  private final SpinLock lock = new SpinLock();

  /** Null from the start of one spare until it has constructed the next. */
  @GuardedBy("lock")
  private @Nullable Thread spare;

  /** The tasks that wait for the spare that has been started. */
  @GuardedBy("lock")
  private final Queue<Task> pendingTasks = new ArrayDeque<>(2);

  /** Captures the current thread's inheritable values. */
  public ThreadSource(Platform platform) {
    this(platform, true);
  }

  private ThreadSource(Platform platform, boolean inherits) {
    this.platform = platform;
    this.spare = newSpare(inherits);
  }

  /** Returns a source whose threads have no inheritable values. */
  public static ThreadSource inheritingNothing(Platform platform) {
    return new ThreadSource(platform, false);
  }

  private Thread newSpare(boolean inherits) {
    return platform.newThread(Platform.TASK_THREAD_NAME, new SpareTask(), inherits);
  }

  /** Starts a thread that inherits from the current thread. */
  public static void startChild(Platform platform, Task task) {
    platform.start(platform.newThread(task.getThreadName(), task::runOnOwnThread, true));
  }

  @SuppressWarnings("GuardedBy") // The checker does not know SpinLock.
  public void start(Task task) {
    Thread thread;
    lock.lock();
    try {
      pendingTasks.add(task);
      thread = spare;
      spare = null;
    } finally {
      lock.unlock();
    }
    if (thread != null) {
      platform.start(thread);
    }
  }

  @SuppressWarnings("GuardedBy") // The checker does not know SpinLock.
  private final class SpareTask implements Runnable {
    private @Nullable Thread nextSpare;
    private @Nullable Task ownTask;
    private @Nullable Task otherTask;

    @Override
    public void run() {
      while (true) {
        try {
          startOtherTasks();
          break;
        } catch (OutOfMemoryError _) {
          VmErrors.pauseBeforeRetry();
        }
      }
      Task task = requireNonNull(ownTask);
      nextSpare = null;
      if (!task.getThreadName().equals(Platform.TASK_THREAD_NAME)) {
        Thread.currentThread().setName(task.getThreadName());
      }
      task.runOnOwnThread();
    }

    /** Empties the queue and installs the next spare. It can be resumed after an error. */
    private void startOtherTasks() {
      if (nextSpare == null) {
        nextSpare = newSpare(true);
      }
      do {
        if (otherTask != null) {
          startChild(platform, otherTask);
        }
        lock.lock();
        try {
          if (ownTask == null) {
            ownTask = pendingTasks.remove();
          }
          otherTask = pendingTasks.poll();
          if (otherTask == null) {
            spare = nextSpare;
          }
        } finally {
          lock.unlock();
        }
      } while (otherTask != null);
    }
  }
}
