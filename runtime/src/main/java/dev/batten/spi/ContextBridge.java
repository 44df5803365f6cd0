package dev.batten.spi;

import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/**
 * Propagates one kind of thread-bound state to tasks and batch calls. Implementations are found by
 * {@link ServiceLoader}, through Batten's class loader and the context class loader, or are passed
 * to {@code BatchScope.Options.propagate}. They must be thread-safe.
 */
public interface ContextBridge {

  /** How Batten treats the state. */
  enum Role {
    /** Propagated, and otherwise ignored: a trace span, a logging context. */
    AMBIENT,
    /** Propagated, and partitions queues and caches by {@link #current()}: a user, a tenant. */
    IDENTITY,
    /**
     * Usable by one thread at a time: a transaction. A scope opened while {@link #current()} is not
     * null is serial, and the state is propagated in such scopes only.
     */
    EXCLUSIVE
  }

  /** State captured from one thread, under which any number of others can run. */
  @FunctionalInterface
  interface Snapshot {
    /**
     * Installs the state on the current thread, runs the action, then restores the thread's
     * previous state, even if the action changed it or threw.
     *
     * @param action the work to run
     */
    void run(Runnable action);

    /**
     * As {@link #run}, on a thread that Batten did not start and that has state of its own, such as
     * one in {@link ScopeHandle#call}. Override it if {@code run} cannot restore that state.
     *
     * @param action the work to run
     */
    default void runOnCallerThread(Runnable action) {
      run(action);
    }

    /**
     * Checks the current thread once every snapshot is installed, before a task or a call runs. An
     * exception fails that task or call.
     */
    default void verify() {}
  }

  /** {@return how Batten treats the state, which must not change} */
  Role role();

  /**
   * Reads the current thread's identity or exclusive resource. It is called at every load, so it
   * must be cheap. It is never called on an ambient bridge.
   *
   * @return an immutable value that is compared by {@code equals}, or null if the thread has none
   */
  default @Nullable Object current() {
    return null;
  }

  /**
   * Captures the current thread's state, which may be that there is none. An exception, such as one
   * for a resource that cannot be propagated, reaches the caller of {@code map}, {@code fork} or
   * {@code load}.
   *
   * @return the state
   */
  Snapshot capture();

  /**
   * Notifies an exclusive bridge that the current thread is about to yield in a serial scope, so
   * that it can publish the thread's changes to the resource.
   */
  default void beforeWait() {}

  /** Notifies an exclusive bridge that the current thread has resumed, after each beforeWait. */
  default void afterWait() {}

  /**
   * Identifies code in which a task of a serial scope must not yield to its siblings. Beneath such
   * a frame, loads, {@code map} and {@code fork} run directly. A map's {@code compute} methods,
   * static initialisers, Hibernate and MyBatis are always identified.
   *
   * @param frame a frame of the task's stack
   * @return whether the frame's method is not re-entrant
   */
  default boolean isNonReentrant(StackWalker.StackFrame frame) {
    return false;
  }
}
