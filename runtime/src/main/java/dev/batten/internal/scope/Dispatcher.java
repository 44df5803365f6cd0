package dev.batten.internal.scope;

import dev.batten.FlushReason;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a scope needs from the layer that owns its batches. Called under the scope's lock. */
public interface Dispatcher {
  /** Returns whether a flush would have anything to dispatch. */
  boolean hasQueuedKeys();

  /**
   * Dispatches the queued batches.
   *
   * @param blockingThread for {@link FlushReason#WINDOW}, the thread that delayed the flush
   * @param mayHold whether a batch may be held for siblings that have yet to reach it
   * @return whether a batch was held
   */
  boolean flush(FlushReason reason, @Nullable String blockingThread, boolean mayHold);

  /** Fails every pending load with the supplied exception, and cancels the calls. */
  void failAll(Supplier<Throwable> cause);

  /** Returns whether a dispatched batch is still incomplete. */
  boolean hasCallInFlight();

  /**
   * Called periodically while a thread is parked: reports long waits, and asks their threads to
   * check for pinning. Returns whether an awaited call has not started although it was dispatched.
   */
  boolean inspectStalls(long nowNanos);

  /** Starts platform threads for calls that run outside the scope and have no carrier. */
  void startFallbackThreads();

  /** Returns the number of batches dispatched so far. */
  int getDispatchedBatchCount();
}
