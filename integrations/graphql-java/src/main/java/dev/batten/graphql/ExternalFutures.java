package dev.batten.graphql;

import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Flow;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.FlowAdapters;
import org.reactivestreams.Publisher;

/**
 * Transfers the results of the futures and publishers that fetchers return to threads of the scope,
 * whichever thread produces them. No thread waits for such a future.
 */
@SuppressWarnings("UndefinedEquals") // A FieldFuture is compared by identity.
final class ExternalFutures implements Executor {
  /** Bound in the scope's tasks that may complete a fetcher's future. */
  private static final ScopedValue<ExternalFutures> INTERNAL = ScopedValue.newInstance();

  private final OperationState operation;
  private final FetchScope scope;
  private final ExternalCompletionTracker tracker = new ExternalCompletionTracker(this);

  /** The outcomes that a cancellation has to supply, because their source may never complete. */
  private final Set<FieldFuture> cancellable = ConcurrentHashMap.newKeySet();

  ExternalFutures(OperationState operation, FetchScope scope) {
    this.operation = operation;
    this.scope = scope;
  }

  /** Starts a task of the scope. */
  @Override
  public void execute(Runnable task) {
    scope.getHandle().fork(() -> runAsInternal(task));
  }

  /** Runs an action, on a thread of the scope, that may complete fetchers' futures directly. */
  void runAsInternal(Runnable action) {
    if (isInternal()) {
      action.run();
    } else {
      ScopedValue.where(INTERNAL, this).run(action);
    }
  }

  private boolean isInternal() {
    return INTERNAL.isBound() && INTERNAL.get().equals(this);
  }

  /** Returns a {@link FieldFuture} if the engine would wait for the value, and else the value. */
  @SuppressWarnings("FutureReturnValueIgnored") // The engine detects futures by type.
  @Nullable Object wrap(@Nullable Object value, Runnable onCompleted) {
    if (value instanceof FieldFuture || !isAsynchronous(value)) {
      return value;
    }
    var result = new FieldFuture();
    forward(value, result, onCompleted);
    return result;
  }

  /** Returns whether the engine would wait for the value. */
  boolean isAsynchronous(@Nullable Object value) {
    return value instanceof CompletionStage
        || ((value instanceof Publisher || value instanceof Flow.Publisher)
            && !operation.isSubscription());
  }

  /**
   * Completes {@code result}, on a thread of the scope, with the outcome of an asynchronous value.
   *
   * @param onCompleted runs first, on the thread that completes the value
   */
  void forward(@Nullable Object value, FieldFuture result, Runnable onCompleted) {
    var outcome = new FieldFuture();
    var _ = toStage(value).whenComplete(outcome::completeField);
    // While java-dataloader has queued keys, the future presumably waits for their dispatch.
    CheckpointRegistry dataLoaders = operation.getDataLoaders();
    boolean counted = !outcome.isDone() && (dataLoaders == null || !dataLoaders.hasQueuedKeys());
    if (counted) {
      addPending();
    }
    boolean isCancellable = operation.forksFetchers() && !outcome.isDone();
    if (isCancellable) {
      cancellable.add(outcome);
    }
    runAsInternal(() -> {
      var _ =
          outcome.whenComplete((item, failure) -> {
            if (isCancellable) {
              cancellable.remove(outcome);
            }
            onCompleted.run();
            resume(() -> result.completeField(item, failure), counted);
          });
    });
    if (isCancellable && scope.getHandle().isCancelled()) {
      cancelAll();
    }
  }

  private static CompletionStage<?> toStage(@Nullable Object value) {
    return switch (value) {
      case CompletionStage<?> stage -> stage;
      case Publisher<?> publisher ->
          FirstItemSubscriber.subscribeTo(FlowAdapters.toFlowPublisher(publisher));
      case Flow.Publisher<?> publisher -> FirstItemSubscriber.subscribeTo(publisher);
      case null, default -> CompletableFuture.<@Nullable Object>completedFuture(value);
    };
  }

  /**
   * Completes a field on the current thread if that belongs to the scope, which saves a task and
   * preserves the order that the engine's dispatch of java-dataloader expects.
   */
  private void resume(Runnable completion, boolean counted) {
    boolean internal = isInternal() || scope.isTraversedByCurrentThread();
    if (!internal) {
      runOrFallBack(handler -> tracker.handleEvent(handler, counted), completion);
    }
    if (counted) {
      removePending();
    }
    if (internal) {
      // This also restores the operation's context, which the completing task may have changed.
      runOrFallBack(scope::runInScope, () -> runAsInternal(completion));
    }
  }

  /** Runs the handler in a task of the scope, and starts a grace period for further events. */
  void handleExternalEvent(Runnable handler) {
    runOrFallBack(action -> tracker.handleEvent(action, false), handler);
  }

  private static void runOrFallBack(Executor executor, Runnable action) {
    try {
      executor.execute(action);
    } catch (IllegalStateException scopeEnded) {
      action.run(); // The response has been sent without this field, but it may have listeners.
    }
  }

  /** Starts an operation whose completion may complete many fields, and counts it until then. */
  void track(Supplier<CompletableFuture<?>> start) {
    addPending();
    runAsInternal(() -> {
      var _ = start.get().whenComplete((_, _) -> removePending());
    });
  }

  private void addPending() {
    tracker.addPending();
    CheckpointRegistry dataLoaders = operation.getDataLoaders();
    if (dataLoaders != null) {
      dataLoaders.beginActivity();
    }
  }

  private void removePending() {
    CheckpointRegistry dataLoaders = operation.getDataLoaders();
    if (dataLoaders != null) {
      dataLoaders.endActivity();
    }
    tracker.removePending();
  }

  /** Fails the fields that are waiting for a future. The futures themselves are not cancelled. */
  void cancelAll() {
    tracker.close();
    for (FieldFuture outcome : cancellable) {
      outcome.completeExceptionally(
          new CancellationException("The field's scope was cancelled or has timed out"));
    }
  }

  void close() {
    tracker.close();
  }
}
