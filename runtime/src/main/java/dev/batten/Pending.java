package dev.batten;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.NonNull;
import org.jspecify.annotations.Nullable;

/**
 * A result that may not be available yet: that of {@link Loader#defer} or {@link BatchScope#fork}.
 *
 * @param <T> the result
 */
public interface Pending<T extends @Nullable Object> {

  /**
   * Parks until the result is available. Whatever produced it happens-before this returns. An
   * unchecked failure is rethrown itself.
   *
   * <p>In a transaction that began inside a parallel scope, a key that is not yet fetched is loaded
   * immediately, in that transaction, and the value is not cached.
   *
   * @return the result
   * @throws MissingKeyException if a deferred key is absent
   * @throws LoadException around a checked failure
   * @throws BatchTimeoutException if the loader's timeout, counted from this call, expires
   * @throws CancellationException if the thread is interrupted; its interrupt status stays set
   * @throws IllegalStateException if the scope ended before a deferred key was fetched, or if the
   *     scope is serial and this thread is not one of its own or has begun another transaction
   */
  T get();

  /**
   * As {@link #get()}, with a timeout. The work continues after the timeout, so the call may be
   * repeated. A call that has started in a serial scope or a transaction is always waited for.
   *
   * @param timeout the longest wait
   * @return the result
   * @throws BatchTimeoutException if the timeout expires
   * @throws IllegalArgumentException if {@code timeout} is negative
   */
  T get(Duration timeout);

  /**
   * As {@link #get()}, for a result that may be absent.
   *
   * @return the result, or empty if a deferred key is absent or a task returned null
   */
  Optional<@NonNull T> find();

  /**
   * Checks for the result. Polling a queued key starts the scope's window, so a polling loop ends.
   * In a serial scope nothing changes until the thread yields, so a second poll waits for the
   * result.
   *
   * @return whether {@link #get} would return or throw without waiting
   * @throws IllegalStateException if that wait is one that {@link #get} would reject
   */
  boolean isDone();
}
