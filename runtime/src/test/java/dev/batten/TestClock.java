package dev.batten;

import static dev.batten.testing.Await.waitUntil;

import dev.batten.internal.util.JdkPlatform;
import dev.batten.internal.util.Platform;
import dev.batten.internal.util.ScheduledTask;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The JDK's threads and timer, with a clock that a test can also advance. It is in this package to
 * reach the package-private option that installs it.
 */
public final class TestClock implements Platform {
  /** The watchdog's period. */
  private static final long STEP_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private final AtomicLong offsetNanos = new AtomicLong();
  private final Set<Timer> timers = ConcurrentHashMap.newKeySet();

  public BatchScope.Options applyTo(BatchScope.Options options) {
    return options.platform(this);
  }

  /** Advances the clock in steps, and runs the timers that each step makes due. */
  public void advance(Duration duration) {
    for (long left = duration.toNanos(); left > 0; left -= STEP_NANOS) {
      offsetNanos.addAndGet(Math.min(left, STEP_NANOS));
      List.copyOf(timers).stream()
          .filter(timer -> timer.deadlineNanos - nanoTime() <= 0)
          .forEach(Timer::run);
    }
  }

  public void advanceUntil(Callable<Boolean> condition) {
    waitUntil(() -> {
      advance(Duration.ofNanos(STEP_NANOS));
      return condition.call();
    });
  }

  @Override
  public ScheduledTask schedule(long delayNanos, Runnable action) {
    var timer = new Timer(nanoTime() + delayNanos, action);
    timers.add(timer);
    JdkPlatform.INSTANCE.schedule(delayNanos, timer::run);
    return () -> timers.remove(timer);
  }

  @Override
  public long nanoTime() {
    return System.nanoTime() + offsetNanos.get();
  }

  @Override
  public Thread newThread(String name, Runnable task, boolean inherits) {
    return JdkPlatform.INSTANCE.newThread(name, task, inherits);
  }

  @Override
  public void park(Object blocker, long nanos) {
    JdkPlatform.INSTANCE.park(blocker, nanos);
  }

  @Override
  public void unpark(Thread thread) {
    JdkPlatform.INSTANCE.unpark(thread);
  }

  private final class Timer {
    private final long deadlineNanos;
    private final Runnable action;

    Timer(long deadlineNanos, Runnable action) {
      this.deadlineNanos = deadlineNanos;
      this.action = action;
    }

    void run() {
      if (timers.remove(this)) {
        action.run();
      }
    }
  }
}
