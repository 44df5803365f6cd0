package dev.batten.internal.context;

import dev.batten.BatchListener;
import dev.batten.internal.monitor.ActiveRecorders;
import dev.batten.spi.ContextBridge;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/** One thread's declared context, captured so that other threads can run under it. Immutable. */
public final class ContextSnapshot {
  private final @Nullable ClassLoader classLoader = Thread.currentThread().getContextClassLoader();
  private final @Nullable Map<String, String> mdc;
  private final List<ContextBridge.Snapshot> snapshots;

  private ContextSnapshot(
      @Nullable Map<String, String> mdc, List<ContextBridge.Snapshot> snapshots) {
    this.mdc = mdc == null || mdc.isEmpty() ? null : mdc;
    this.snapshots = snapshots;
  }

  /**
   * Captures the current thread's trace recorders and the state of its propagated bridges.
   *
   * @param includesExclusive whether to capture the exclusive bridges too
   */
  public static ContextSnapshot capture(
      ContextBridges bridges, boolean includesExclusive, boolean includesMdc) {
    Map<String, String> mdc = includesMdc ? MDC.getCopyOfContextMap() : null;
    List<BatchListener> recorders = ActiveRecorders.getCurrent();
    if (bridges.propagated().isEmpty() && !includesExclusive && recorders.isEmpty()) {
      return new ContextSnapshot(mdc, List.of());
    }
    List<ContextBridge.Snapshot> snapshots = new ArrayList<>();
    for (ContextBridge bridge : bridges.propagated()) {
      snapshots.add(bridge.capture());
    }
    if (includesExclusive) {
      for (ContextBridge bridge : bridges.exclusive()) {
        snapshots.add(bridge.capture());
      }
    }
    if (!recorders.isEmpty()) {
      snapshots.add(action -> ActiveRecorders.runWith(recorders, action));
    }
    return new ContextSnapshot(mdc, snapshots);
  }

  /**
   * Runs the action under this context, on a thread that the runtime started. Throws instead if a
   * snapshot fails to verify.
   *
   * @param threadReused whether an earlier action on this thread may have left MDC entries
   */
  public void run(Runnable action, boolean threadReused) {
    if (snapshots.isEmpty()) { // A parked task's frames are on the heap, so this adds only one.
      install(threadReused);
      action.run();
    } else {
      runUnverified(() -> verifyAndRun(action), threadReused);
    }
  }

  /** As {@link #run}, for a framework's action, which has to run in any case. */
  public void runUnverified(Runnable action, boolean threadReused) {
    install(threadReused);
    if (snapshots.isEmpty()) {
      action.run();
    } else {
      runWithSnapshots(0, action, false);
    }
  }

  /** Runs the body under this context, then restores the current thread's own. */
  @SuppressWarnings({"unchecked", "NullAway"}) // The arrays hold what the body returned or threw.
  public <T extends @Nullable Object, X extends Exception> T callAndRestore(
      ScopedValue.CallableOp<T, X> body) throws X {
    var previous = new ContextSnapshot(MDC.getCopyOfContextMap(), List.of());
    var result = new Object[1];
    var failure = new Exception[1];
    Runnable action =
        () -> {
          try {
            result[0] = body.call();
          } catch (Exception e) {
            failure[0] = e;
          }
        };
    try {
      install(true);
      runWithSnapshots(0, () -> verifyAndRun(action), true);
    } finally {
      previous.install(true);
    }
    if (failure[0] != null) {
      throw (X) failure[0];
    }
    return (T) result[0];
  }

  private void install(boolean threadReused) {
    Thread thread = Thread.currentThread();
    if (thread.getContextClassLoader() != classLoader) {
      thread.setContextClassLoader(classLoader);
    }
    if (mdc != null) {
      MDC.setContextMap(mdc);
    } else if (threadReused && MDC.getCopyOfContextMap() != null) { // Cheaper than clearing.
      MDC.clear();
    }
  }

  private void verifyAndRun(Runnable action) {
    snapshots.forEach(ContextBridge.Snapshot::verify);
    action.run();
  }

  private void runWithSnapshots(int index, Runnable action, boolean onCallerThread) {
    if (index == snapshots.size()) {
      action.run();
      return;
    }
    Runnable inner = () -> runWithSnapshots(index + 1, action, onCallerThread);
    if (onCallerThread) {
      snapshots.get(index).runOnCallerThread(inner);
    } else {
      snapshots.get(index).run(inner);
    }
  }
}
