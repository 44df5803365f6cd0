package dev.batten.internal.batch;

import dev.batten.internal.call.Batch;
import dev.batten.internal.call.LoadEntry;
import dev.batten.internal.call.LoaderState;
import dev.batten.internal.context.CycleDetector;
import dev.batten.internal.scope.ScopeConfig;
import org.jspecify.annotations.Nullable;

/** A batch whose function runs on the thread that loads. It belongs to no scope's queue. */
final class DirectBatch extends Batch {
  private final @Nullable Object identity;
  private final @Nullable String cause;

  DirectBatch(
      LoaderState<?, ?> loader,
      ScopeConfig config,
      @Nullable StackTraceElement callSite,
      @Nullable Object identity,
      @Nullable String cause) {
    super(loader, config, callSite);
    this.identity = identity;
    this.cause = cause;
  }

  @Override
  protected synchronized void submit(Runnable action) {
    action.run();
  }

  @Override
  protected @Nullable Object getIdentity() {
    return identity;
  }

  @Override
  protected CycleDetector getCycleDetector() {
    return new CycleDetector();
  }

  @Override
  protected @Nullable String getDirectCause() {
    return cause;
  }

  @Override
  public <V> LoadEntry<V> awaitDeferred(LoadEntry<V> entry, long timeoutNanos) {
    return entry; // It is complete before the caller receives it.
  }

  @Override
  public void onPoll(LoadEntry<?> entry) {}
}
