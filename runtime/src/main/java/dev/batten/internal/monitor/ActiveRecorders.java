package dev.batten.internal.monitor;

import dev.batten.BatchListener;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/** The trace recorders that observe the current thread's loads. */
public final class ActiveRecorders {
  private static final ScopedValue<List<BatchListener>> CURRENT = ScopedValue.newInstance();

  /** The recorders that observe every thread. */
  private static final AtomicReference<List<BatchListener>> GLOBAL =
      new AtomicReference<>(List.of());

  /** The recordings in progress, so that a load need not look for one while there is none. */
  private static final AtomicInteger RECORDING_COUNT = new AtomicInteger();

  private ActiveRecorders() {}

  /** Runs the body while the recorder observes what it causes, or what any thread does. */
  public static <X extends Exception> void record(
      BatchListener recorder, boolean allThreads, ScopedValue.CallableOp<Boolean, X> body)
      throws X {
    RECORDING_COUNT.incrementAndGet();
    try {
      if (allThreads) {
        GLOBAL.updateAndGet(recorders -> Listeners.union(recorders, List.of(recorder)));
      }
      ScopedValue.where(CURRENT, Listeners.union(getCurrent(), List.of(recorder))).call(body);
    } finally {
      GLOBAL.updateAndGet(
          recorders -> recorders.stream().filter(other -> other != recorder).toList());
      RECORDING_COUNT.decrementAndGet();
    }
  }

  /** Returns whether any thread is being recorded. */
  public static boolean isActive() {
    return RECORDING_COUNT.get() != 0;
  }

  public static List<BatchListener> getCurrent() {
    return isActive() ? Listeners.union(CURRENT.orElse(List.of()), GLOBAL.get()) : List.of();
  }

  /** Runs the action under another thread's recorders. */
  public static void runWith(List<BatchListener> recorders, Runnable action) {
    ScopedValue.where(CURRENT, recorders).run(action);
  }
}
