package dev.batten;

/**
 * Is notified of the events that {@link LoaderStats} counts. Methods are called concurrently, never
 * under a lock, and should be quick. What they throw is logged and affects no load.
 */
public interface BatchListener {

  /**
   * Called on a thread that has requested keys.
   *
   * @param loader the loader's name
   * @param keys the number of keys
   * @param hits how many of them were already cached, queued or in flight
   * @param scopeless whether the thread had no scope
   */
  default void onLoad(String loader, int keys, int hits, boolean scopeless) {}

  /**
   * Called on the thread that is about to run a batch function, under the function's context.
   *
   * @param call the call
   */
  default void onCallStart(BatchEvent call) {}

  /**
   * Called on the same thread when the function has returned or thrown. Its waiters are released
   * afterwards, except those that {@link BatchFunction#perKey} has completed already.
   *
   * @param call the call, with its duration and any failure
   */
  default void onCallEnd(BatchEvent call) {}

  /**
   * Called, while a trace is being recorded, on a thread whose SQL statement has ended.
   *
   * @param statement a statement that {@code batten-jdbc} sent
   */
  default void onStatement(StatementEvent statement) {}
}
