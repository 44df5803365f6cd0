package dev.batten.stress;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;

/** Interrupts the thread that created it after a delay, unless it is closed first. */
final class Interrupter implements AutoCloseable {
  /** The thread that the program itself, and not only the runtime, may interrupt. */
  private static final ScopedValue<Thread> TARGET = ScopedValue.newInstance();

  private final Thread target = Thread.currentThread();
  private final ScheduledFuture<?> timerTask;

  @GuardedBy("this")
  private boolean closed;

  @GuardedBy("this")
  private boolean fired;

  Interrupter(ScheduledExecutorService timer, Duration delay) {
    timerTask = timer.schedule(this::interruptTarget, delay.toNanos(), TimeUnit.NANOSECONDS);
  }

  /** Runs code during which the program may interrupt the current thread. */
  static <T> T callAsTarget(Callable<T> body) throws Exception {
    return ScopedValue.where(TARGET, Thread.currentThread()).call(body::call);
  }

  /** Returns whether the current thread is inside {@link #callAsTarget}. */
  static boolean isTarget() {
    return TARGET.isBound() && TARGET.get().equals(Thread.currentThread());
  }

  private synchronized void interruptTarget() {
    if (!closed) {
      fired = true;
      target.interrupt();
    }
  }

  synchronized boolean hasFired() {
    return fired;
  }

  /** Cancels the interrupt, or clears the interrupt status if it was already set. */
  @Override
  public synchronized void close() {
    closed = true;
    timerTask.cancel(false);
    if (fired) {
      Thread.interrupted();
    }
  }
}
