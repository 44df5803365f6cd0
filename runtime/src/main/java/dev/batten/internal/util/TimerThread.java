package dev.batten.internal.util;

import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A daemon platform thread that runs scheduled actions, and exits after a second without any.
 *
 * <p>Nearly every action is cancelled within microseconds, so scheduling takes no lock and rarely
 * wakes the thread. A {@code ScheduledThreadPoolExecutor} does both, and its lock can be handed to
 * a virtual thread that has no carrier, which would stop the timer when it is needed most. A {@code
 * map} of 6 items and 3 rounds has 2.3 to 3.4 times the throughput that it has on that executor,
 * and 1.6 to 1.8 times that on {@code ForkJoinPool.schedule}.
 */
final class TimerThread {
  private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final class Entry implements ScheduledTask, Comparable<Entry> {
    private final long deadlineNanos;

    /** Null once the entry has been cancelled or has run. */
    private volatile @Nullable Runnable action;

    Entry(long deadlineNanos, Runnable action) {
      this.deadlineNanos = deadlineNanos;
      this.action = action;
    }

    @Override
    public void cancel() {
      action = null;
    }

    @Override
    public int compareTo(Entry other) {
      return Long.signum(deadlineNanos - other.deadlineNanos);
    }
  }

  private final Queue<Entry> submissionQueue = new ConcurrentLinkedQueue<>();
  private final AtomicReference<@Nullable Thread> thread = new AtomicReference<>();

  /** When the timer thread will next read {@link #submissionQueue} without being unparked. */
  private volatile long wakeUpNanos;

  ScheduledTask schedule(long delayNanos, Runnable action) {
    // Rounding distant deadlines up lets many actions share one wake-up.
    long slackMask = Long.highestOneBit(Math.clamp(delayNanos / 8, 1, 16 * TICK_NANOS)) - 1;
    var entry = new Entry((System.nanoTime() + delayNanos) | slackMask, action);
    submissionQueue.add(entry);
    Thread current = thread.get();
    if (current == null) {
      startThread();
    } else if (entry.deadlineNanos - wakeUpNanos < 0) {
      LockSupport.unpark(current);
    }
    return entry;
  }

  private void startThread() {
    VmErrors.checkStackHeadroom();
    Thread created =
        Thread.ofPlatform()
            .name("batten-timer")
            .daemon()
            .inheritInheritableThreadLocals(false)
            .unstarted(new Loop());
    if (!thread.compareAndSet(null, created)) {
      LockSupport.unpark(thread.get());
      return;
    }
    try {
      created.start();
    } catch (OutOfMemoryError e) {
      thread.set(null);
      throw e;
    }
  }

  /** The timer thread's state. Each step can be repeated after an {@link OutOfMemoryError}. */
  private final class Loop implements Runnable {
    private final PriorityQueue<Entry> entries = new PriorityQueue<>();
    private final Runnable runUntilIdle = this::runUntilIdle;
    private final Runnable restartIfNeeded = this::restartIfNeeded;
    private long sweepNanos = System.nanoTime() + IDLE_NANOS;
    private boolean usedSinceSweep;

    @Override
    public void run() {
      VmErrors.retryWhileOutOfMemory(runUntilIdle);
      thread.set(null);
      VmErrors.retryWhileOutOfMemory(restartIfNeeded);
    }

    private void restartIfNeeded() {
      if (!submissionQueue.isEmpty()) {
        startThread();
      }
    }

    private void runUntilIdle() {
      while (true) {
        long now = System.nanoTime();
        // More short delays are likely after one. Waking every tick spares their callers an unpark.
        long nextNanos = takeSubmissions(now) ? now + TICK_NANOS : sweepNanos;
        Entry head;
        while ((head = entries.peek()) != null
            && (head.action == null || head.deadlineNanos - now <= 0)) {
          runAction(head);
          entries.remove();
        }
        if (now - sweepNanos >= 0) {
          entries.removeIf(entry -> entry.action == null);
          if (entries.isEmpty() && !usedSinceSweep) {
            return;
          }
          usedSinceSweep = false;
          sweepNanos = now + IDLE_NANOS;
        }
        wakeUpNanos =
            head != null && head.deadlineNanos - nextNanos < 0 ? head.deadlineNanos : nextNanos;
        if (submissionQueue.isEmpty()) {
          Thread.interrupted(); // With the interrupt status set, park would return immediately.
          LockSupport.parkNanos(this, wakeUpNanos - System.nanoTime());
        }
      }
    }

    /** Returns whether any submitted entry is due within two ticks. */
    private boolean takeSubmissions(long now) {
      boolean dueSoon = false;
      for (Entry entry; (entry = submissionQueue.peek()) != null; submissionQueue.remove()) {
        usedSinceSweep = true;
        dueSoon |= entry.deadlineNanos - now < 2 * TICK_NANOS;
        if (entry.action != null) {
          entries.add(entry);
        }
      }
      return dueSoon;
    }

    private static void runAction(Entry entry) {
      Runnable action = entry.action;
      try {
        if (action != null) {
          action.run();
        }
      } catch (OutOfMemoryError e) {
        throw e;
      } catch (Throwable t) {
        Exceptions.log("A timer action", t);
      }
      entry.cancel();
    }
  }
}
