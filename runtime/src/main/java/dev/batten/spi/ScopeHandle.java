package dev.batten.spi;

import dev.batten.BatchScope;
import dev.batten.Loader;
import dev.batten.internal.scope.CurrentParticipant;
import java.util.concurrent.CancellationException;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A scope with no body, for a framework that owns the control flow. {@link
 * BatchScope.Options#open()} creates one. Any thread may call any method. Tasks, bodies and loads
 * run under the context that was declared when the scope was opened, whichever thread starts them.
 *
 * <p>Such a scope is never serial, because Batten does not schedule the framework's threads. In a
 * transaction its forks and loads therefore run immediately, on the caller's thread.
 */
public interface ScopeHandle extends AutoCloseable {
  /**
   * {@return whether the current thread is running a batch function, or a task that one started}
   * Such code is meant to finish even if its scope is cancelled.
   */
  static boolean isInBatchFunction() {
    return CurrentParticipant.getCallChain(CurrentParticipant.get()) != null;
  }

  /** Delays the flush as a runnable thread would: until closed, or until the window expires. */
  interface Hold extends AutoCloseable {
    /** Releases the hold. Any thread may do so, more than once. */
    @Override
    void close();
  }

  /**
   * How far a task has come through its loads. A batch is held while sibling tasks with a shorter
   * history are still waiting for a loader that its own tasks have used. Immutable and opaque.
   */
  interface LoadHistory {}

  /**
   * Starts a task of this scope, which delays the flush from now until it parks or ends, and
   * continues the current thread's load history. It runs even if the scope has been cancelled, and
   * should check {@link #isCancelled}. An exception that it throws is logged. It may reuse the
   * thread of an earlier task, so it should reset any thread-local that it sets.
   *
   * @param task the work
   * @throws IllegalStateException if the scope has ended
   */
  void fork(Runnable task);

  /**
   * Runs the body on the current thread as part of this scope, so that loaders and {@link
   * BatchScope#fork} use it.
   *
   * @param <T> the result
   * @param <X> the body's checked exception
   * @param body the work
   * @return the body's result
   * @throws X if the body throws it
   * @throws IllegalStateException if the scope has ended
   */
  <T extends @Nullable Object, X extends Exception> T call(BatchScope.Task<T, X> body) throws X;

  /**
   * Loads a key with no thread waiting for it. For a cache hit the callback runs before this
   * returns. Otherwise it runs in a task of the scope, after the earlier callbacks of its batch.
   * Take a {@link #hold()} around loads that belong together.
   *
   * @param <K> the key
   * @param <V> the value
   * @param loader the loader
   * @param key the key
   * @param callback runs once, with the value (null if absent) or the failure
   * @throws IllegalStateException if the scope has ended
   */
  <K, V> void load(
      Loader<K, V> loader, K key, BiConsumer<@Nullable V, @Nullable Throwable> callback);

  /**
   * Opens a separate scope with this one's options and context, even after this one has ended.
   *
   * @return its handle, which the caller must close
   */
  ScopeHandle openAnother();

  /**
   * Delays the flush. It has no effect once the scope has ended.
   *
   * @return the hold, which the caller must close
   */
  Hold hold();

  /** {@return the current thread's load history, which is empty if it is not in this scope} */
  LoadHistory getLoadHistory();

  /**
   * Replaces the current thread's load history, for a framework whose tasks do not run on the
   * thread of their predecessor. It has no effect on a thread that is not in this scope.
   *
   * @param history a result of this scope's {@link #getLoadHistory}
   * @throws IllegalArgumentException if {@code history} is any other object
   */
  void setLoadHistory(LoadHistory history);

  /** Dispatches every queued key now. */
  void flush();

  /** Empties the cache of every loader in this scope. */
  void invalidateAll();

  /**
   * As {@link #invalidateAll}, but keeps the values that were primed outside batch functions. After
   * a write, those are what the writer knows to be current.
   */
  void invalidateFetched();

  /**
   * Fails present and future loads with {@link CancellationException}. Calls that have started run
   * to their end without being awaited. A task is interrupted if it is still running a second
   * later.
   */
  void cancel();

  /** {@return whether this handle or its scope has been cancelled, or has timed out} */
  boolean isCancelled();

  /** Returns immediately. The scope ends when its tasks and callbacks have. */
  @Override
  void close();
}
