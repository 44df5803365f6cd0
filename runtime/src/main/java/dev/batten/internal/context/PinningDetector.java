package dev.batten.internal.context;

import dev.batten.internal.util.StackFrames;

/**
 * Detects threads that must not wait for other threads: one that runs a static initialiser, since
 * no other thread can execute that class's code, and a virtual thread that a native frame pins to a
 * carrier that the others may need. Such a thread runs its batch functions and tasks itself.
 *
 * <p>Only a stack walk detects this, which takes microseconds. So a thread is checked when it uses
 * a loader or a task class that no unpinned thread has used yet, and when the watchdog finds that
 * it has been parked for about a second.
 */
public final class PinningDetector {
  private static final ClassValue<PinningDetector> BY_FUNCTION_CLASS =
      new ClassValue<>() {
        @Override
        protected PinningDetector computeValue(Class<?> type) {
          return new PinningDetector();
        }
      };

  private volatile boolean usedByUnpinnedThread;

  /** Creates the detector for one loader. */
  public PinningDetector() {}

  /** Returns the detector for the class of a task's function. */
  public static PinningDetector forFunction(Object function) {
    return BY_FUNCTION_CLASS.get(function.getClass());
  }

  /** As {@link #isPinned}, but false without a stack walk once any caller was found unpinned. */
  public boolean isPinnedOnFirstUse() {
    if (!usedByUnpinnedThread && !isPinned()) {
      usedByUnpinnedThread = true;
    }
    return !usedByUnpinnedThread;
  }

  /** Walks the current thread's stack. */
  public static boolean isPinned() {
    boolean virtual = Thread.currentThread().isVirtual();
    return StackFrames.walk(frames ->
        frames.anyMatch(frame ->
            frame.getMethodName().equals("<clinit>")
                || (virtual && frame.isNativeMethod() && StackFrames.isApplicationFrame(frame))));
  }
}
