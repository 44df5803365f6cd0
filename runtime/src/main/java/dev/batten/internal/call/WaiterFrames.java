package dev.batten.internal.call;

import dev.batten.internal.scope.Failure;
import org.jspecify.annotations.Nullable;

/**
 * The stack of a load that waited for a failed call, suppressed in the call's exception. That is
 * thrown on the call's thread, so its own stack shows none of the callers.
 */
final class WaiterFrames extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The failure for which the frames were last filled in. */
  private transient @Nullable Failure failure;

  private WaiterFrames() {
    super("A load waited for this failure here");
  }

  /** Records the current stack, unless another waiter of the same failure has recorded its own. */
  static void attach(Failure failure) {
    Throwable exception = failure.cause();
    if (!(exception instanceof RuntimeException || exception instanceof Error)) {
      return; // Each waiter wraps a checked exception in a new one.
    }
    synchronized (exception) {
      for (Throwable suppressed : exception.getSuppressed()) {
        if (suppressed instanceof WaiterFrames frames) { // The exception has been thrown before.
          if (frames.failure != failure) {
            frames.failure = failure;
            frames.fillInStackTrace();
          }
          return;
        }
      }
      var frames = new WaiterFrames();
      frames.failure = failure;
      exception.addSuppressed(frames);
    }
  }
}
