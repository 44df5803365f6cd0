package dev.batten.internal.util;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import org.jspecify.annotations.Nullable;

/**
 * Confines an interrupt to one section of a thread's work, and clears the interrupt status when the
 * section ends.
 */
public final class InterruptGuard {
  @GuardedBy("this")
  private @Nullable Thread target;

  @GuardedBy("this")
  private boolean requested;

  /** Creates a guard whose section has not begun. */
  public InterruptGuard() {}

  /** Begins the section on the current thread, unless {@link #interrupt} was already called. */
  public synchronized boolean tryEnter() {
    target = requested ? null : Thread.currentThread();
    return !requested;
  }

  /** Interrupts the thread that is in the section, and makes later {@link #tryEnter} calls fail. */
  public synchronized void interrupt() {
    if (!requested && target != null) {
      target.interrupt();
    }
    requested = true;
  }

  /** Ends the section, on the thread that began it. Returns whether an interrupt was requested. */
  public synchronized boolean exit() {
    if (requested && target != null) {
      Thread.interrupted();
    }
    target = null;
    return requested;
  }
}
