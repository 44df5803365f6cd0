package dev.batten.testing;

import static dev.batten.testing.TestOptions.CHECKPOINT_ONLY;
import static dev.batten.testing.TestOptions.HOUR;
import static dev.batten.testing.TestOptions.NO_WINDOW;

import dev.batten.BatchScope;
import dev.batten.Loader;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;

/** Tasks that sleep, compute or change their context. */
public final class TestWork {
  public static final String BUSY_THREAD = "busy-thread";

  private TestWork() {}

  public static String sleepUntilInterrupted() throws InterruptedException {
    Thread.sleep(HOUR);
    throw new AssertionError("Expected an interrupt");
  }

  public static boolean spinUntil(AtomicBoolean done) {
    while (!done.get()) {
      Thread.onSpinWait();
    }
    return true;
  }

  public static <V, T> T callWithThreadLocal(ThreadLocal<V> local, V value, Callable<T> body)
      throws Exception {
    V previous = local.get();
    local.set(value);
    try {
      return body.call();
    } finally {
      local.set(previous);
    }
  }

  /** Returns the caller's file name and the number of the line after the caller's. */
  public static String getNextLine() {
    StackTraceElement caller = new Throwable().getStackTrace()[1];
    return caller.getFileName() + ":" + (caller.getLineNumber() + 1);
  }

  /** Loads one key, while the thread named {@link #BUSY_THREAD} computes until that has ended. */
  public static void loadWithBusySibling(Loader<Integer, Integer> loader) {
    Thread caller = Thread.currentThread();
    String name = caller.getName();
    var loaded = new AtomicBoolean();
    caller.setName(BUSY_THREAD);
    try {
      CHECKPOINT_ONLY
          .window(Duration.ofMillis(20))
          .run(() -> {
            BatchScope.fork(() -> loaded.getAndSet(loader.load(1) == 1));
            spinUntil(loaded);
          });
    } finally {
      caller.setName(name);
    }
  }

  /** Loads one key, while a sibling waits on a latch until that has ended. */
  public static void loadWithBlockedSibling(Loader<Integer, Integer> loader) {
    var loaded = new CountDownLatch(1);
    NO_WINDOW.run(() -> {
      BatchScope.fork(() -> {
        loaded.await();
        return null;
      });
      loader.load(1);
      loaded.countDown();
    });
  }
}
